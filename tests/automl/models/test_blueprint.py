import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import automl
from automl.learners.catalogue import SINGLES
from splr.errors import InputError

rng = np.random.default_rng(0)
X = pd.DataFrame({"a": rng.uniform(1, 3, 40), "b": rng.normal(size=40), "kind": rng.choice(["p", "q"], 40)})
y = X["a"] ** 2 + rng.normal(0, 0.2, 40)
FIT = {"sample_weight": rng.integers(0, 4, 40), "groups": np.arange(40) // 2}


@pytest.fixture(scope="module")
def search():
    settings = {"SVR": {"C": [0.3, 10]}, "neural network": {"n_hidden": np.int64(2), "max_iter": 8}}
    options = {"preparation": automl.Preparation(target="log"), "validation": automl.Validation("grouped", 3)}
    return automl.AutoMLRegressor(learners=[*SINGLES, "piecewise"], settings=settings, **options).fit(X, y, **FIT)


def test_every_row_is_rebuilt_from_json_to_the_same_predictions(search):
    assert {"voting", "stacking", "blend"} < set(search.leaderboard_["family"])
    for name in search.leaderboard_["model"]:
        rebuilt = automl.build(json.loads(json.dumps(search.blueprint(name)))).fit(X, y, **FIT)
        np.testing.assert_allclose(rebuilt.predict(X), search.refit(name).predict(X), rtol=1e-9, err_msg=name)


def test_a_fitted_search_can_be_pickled(search):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"learner": "os:system"}, "no learner"),
        ({"learner": "LightGBM", "settings": {"machines": "elsewhere"}}, "no setting 'machines'"),
        ({"learner": "extra trees", "settings": {"n_jobs": 99}}, "no setting 'n_jobs'"),
        ({"learner": "extra trees", "settings": {"n_estimators": 10**9}}, "limit"),
        ({"settings": {"alpha": "strong"}}, "cannot be fitted"),
        ({"preparation": {"fill": "zero"}}, "damaged"),
        ({"surprise": 1}, "damaged"),
    ],
)
def test_an_edited_blueprint_is_refused(search, change, message):
    blueprint = search.blueprint("ridge")
    blueprint["members"][0] |= change
    with pytest.raises(InputError, match=message):
        automl.build(blueprint).fit(X, y)


class RemembersTargets(BaseEstimator):
    """Adds each row's own target if it has seen the row: a perfect input, unless it is refitted in each fold."""

    def fit_transform(self, frame, target, groups=None):
        self.seen_ = pd.Series(target, frame.index)
        return self.transform(frame)

    def transform(self, frame):
        return frame.assign(remembered=self.seen_.reindex(frame.index))


def test_derived_columns_are_fitted_inside_each_fold():
    search = automl.AutoMLRegressor(learners=["straight line"], derive=RemembersTargets()).fit(X, y)
    line = search.leaderboard_.set_index("model").loc["straight line"]
    assert line["train_r2"] == pytest.approx(1)
    assert line["r2"] < 0.05
    rebuilt = automl.build(search.blueprint("straight line"), RemembersTargets()).fit(X, y)
    np.testing.assert_allclose(rebuilt.predict(X), y)


def test_a_long_table_is_predicted_in_batches_with_the_same_result():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(25_000, 2))
    model = automl.learner("ridge").fit(X[:50], X[:50, 0] + rng.normal(size=50))
    np.testing.assert_allclose(model.predict(X)[::1000], model.predict(X[::1000]))

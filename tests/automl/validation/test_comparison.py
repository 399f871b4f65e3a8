import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from automl.progress import Stopped
from automl.validation import Validation, compare, fit_estimator
from splr.errors import InputError

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(60, 2)), columns=["f'c [MPa]", "a.b"], index=rng.permutation(60) + 100)
y = (10 + 2 * X["f'c [MPa]"] + rng.normal(size=60)).rename("ρ, %")
weight = rng.uniform(0.1, 10, 60)


def test_held_out_predictions_and_scores_match_scikit_learn():
    result = compare({"mean": DummyRegressor(), "line": LinearRegression()}, X, y, sample_weight=weight)
    oracle = cross_val_predict(LinearRegression(), X, y, cv=result.folds.splits, params={"sample_weight": weight})
    pd.testing.assert_series_equal(result.held_out["line"], pd.Series(oracle, X.index, name="line"))
    top = result.leaderboard.iloc[0]
    assert top["r2"] == pytest.approx(r2_score(y, oracle, sample_weight=weight))
    assert top["train_r2"] == pytest.approx(result.models["line"].score(X, y, weight))
    assert list(result.leaderboard["family"]) == ["single", "baseline"]


def test_one_and_two_workers_agree():
    one, two = (compare({"a": Ridge(), "b": KNeighborsRegressor()}, X, y, n_jobs=n).leaderboard for n in (1, 2))
    pd.testing.assert_frame_equal(one, two)


def test_a_model_that_raises_keeps_its_row_unless_all_do():
    result = compare({"bad": Ridge(alpha=-1), "good": Ridge()}, X, y)
    assert "alpha" in result.leaderboard["note"].iloc[-1]
    assert list(result.errors) == ["bad"]
    with pytest.raises(ValueError, match="alpha"):
        compare({"bad": Ridge(alpha=-1)}, X, y)


def test_groups_reach_the_model():
    seen = []

    class Grouped(DummyRegressor):
        def fit(self, X, y, groups):
            seen.append(pd.Series(groups).groupby(X["lab"].to_numpy()).nunique().max())
            return super().fit(X, y)

    labs = X.assign(lab=np.arange(60) // 6)
    compare({"m": make_pipeline(Grouped())}, labs, y, groups=labs["lab"])
    assert seen == [1] * 6


def test_weights_reach_a_wrapped_regressor():
    wrapped = TransformedTargetRegressor(make_pipeline(StandardScaler(), LinearRegression()))
    np.testing.assert_allclose(
        fit_estimator(wrapped, X, y, weight).predict(X), LinearRegression().fit(X, y, weight).predict(X)
    )


def test_a_design_code_is_scored_on_the_same_rows():
    code = (y * 1.1).rename("EC2")
    result = compare({"line": LinearRegression()}, X, y, Validation("split"), baseline=code)
    row = result.leaderboard.set_index("model").loc["EC2"]
    assert (row["family"], row["unconservative"]) == ("baseline", 1)
    assert result.held_out.notna().sum().tolist() == [12, 12]
    patchy = compare({"line": LinearRegression()}, X, y, baseline=code.where(code > code.min()))
    assert "without a number in 1 of" in patchy.leaderboard["note"].iloc[-1]


def test_a_stop_keeps_what_has_finished():
    stop = threading.Event()

    def progress(state):
        if state.done == 7:
            stop.set()

    result = compare({"first": Ridge(), "second": Ridge()}, X, y, n_jobs=1, progress=progress, stop=stop)
    assert result.leaderboard["rmse"].notna().tolist() == [True, False]
    with pytest.raises(Stopped):
        compare({"first": Ridge()}, X, y, stop=stop)


@pytest.mark.parametrize(
    ("target", "weights", "message"),
    [(y.where(y > y.min()), None, "in 1 of its rows"), (y * 0, None, "nothing to predict"), (y, -weight, "negative")],
)
def test_unusable_targets_and_weights_are_named(target, weights, message):
    with pytest.raises(InputError, match=message):
        compare({"line": Ridge()}, X, target, sample_weight=weights)

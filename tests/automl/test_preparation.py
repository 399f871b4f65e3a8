import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import automl
from automl import Preparation
from automl.models.quiet import quiet_single_threaded
from automl.models.rows import Rows
from automl.preparation import CHOICES, InputSteps, TargetSteps
from splr.errors import InputError


@pytest.mark.parametrize(
    ("preparation", "steps"),
    [
        (Preparation(), [StandardScaler()]),
        (Preparation(scaling="minmax"), [MinMaxScaler()]),
        (Preparation(selection="pca", keep=2), [StandardScaler(), PCA(2)]),
        (Preparation(selection="correlation", keep=0.5), [StandardScaler(), SelectKBest(f_regression, k=2)]),
    ],
)
def test_it_matches_scikit_learn_fitted_on_the_learning_rows(preparation, steps):
    rng = np.random.default_rng(0)
    frame, y = pd.DataFrame(rng.lognormal(size=(40, 4))), rng.normal(size=30)
    frame.iloc[[3, 35], 1] = np.nan
    ours = Rows(frame[:30], y).prepared(preparation)[0]
    oracle = make_pipeline(SimpleImputer(), *steps).fit(frame[:30], y)
    np.testing.assert_allclose(np.abs(ours.transform(frame[30:])), np.abs(oracle.transform(frame[30:])))


def test_neighbours_fill_a_blank_whatever_the_units_of_other_inputs():
    x = np.arange(40.0)
    frame = pd.DataFrame({"x": x / 1e3, "twin": x, "same": x * 1e6})
    steps = InputSteps(Preparation(fill="neighbours", scaling="none"))
    steps.fit_transform(frame, x)
    assert steps.transform(frame.iloc[[30]].assign(twin=np.nan))[0, 1] == pytest.approx(30)


@pytest.mark.parametrize(("coding", "expected"), [("onehot", [[0, 1], [0, 0]]), ("ordinal", [[1], [0.25]])])
def test_an_unseen_level_counts_as_a_blank(coding, expected):
    steps = InputSteps(Preparation(coding=coding, scaling="none"))
    steps.fit_transform(pd.DataFrame({"shape": ["a", "a", "a", "b"]}), np.arange(4.0))
    np.testing.assert_allclose(steps.transform(pd.DataFrame({"shape": ["b", "new"]})), expected)


@pytest.mark.parametrize("many_dummies", [False, True])
@pytest.mark.parametrize(("rows", "levels"), [(900, 120), (40_000, 400)])
def test_no_level_of_a_large_category_is_lost(rows, levels, many_dummies):
    rng = np.random.default_rng(0)
    code, effects = rng.integers(levels, size=rows), rng.normal(size=levels)
    frame, y = pd.DataFrame({"lab": code.astype(str)}), effects[code] + rng.normal(0, 0.1, rows)
    steps = InputSteps(Preparation(), many_dummies)
    X = steps.fit_transform(frame[200:], y[200:])
    predicted = Ridge().fit(X, y[200:]).predict(steps.transform(frame[:200]))
    assert np.median(np.abs(predicted - effects[code[:200]])) < 0.05
    assert X.size < 3_100_000


@pytest.mark.parametrize("name", ["SVR", "kNN", "extra trees", "straight line", "Gaussian process"])
def test_a_large_category_with_no_effect_costs_little(name):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(size=(800, 2))).assign(lab=rng.integers(100, size=800).astype(str))
    y = 3 * frame[0] + frame[1] ** 2 + rng.normal(0, 0.2, 800)
    with_it, without = (
        automl.learner(name).fit(X[:400], y[:400]).score(X[400:], y[400:]) for X in (frame, frame[[0, 1]])
    )
    assert with_it > without - 0.02


@pytest.mark.parametrize(
    ("name", "scaling"), [("straight line", "standard"), ("Theil-Sen", "standard"), ("Gaussian process", "yeo-johnson")]
)
def test_a_learner_that_hundreds_of_dummies_would_slow_or_break_gets_one_column(name, scaling):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(size=200), "lab": (np.arange(200) // 2).astype(str)})
    model = automl.learner(name, preparation=Preparation(scaling=scaling)).fit(frame, rng.normal(size=200))
    assert model.members_[0].estimator.n_features_in_ == 2


def test_a_learning_row_does_not_see_its_own_target_in_its_levels_mean():
    rng = np.random.default_rng(0)
    frame, noise = pd.DataFrame({"pair": (np.arange(4000) // 2).astype(str)}), rng.normal(size=4000)
    X = InputSteps(Preparation()).fit_transform(frame, noise)
    assert abs(np.corrcoef(X[:, 0], noise)[0, 1]) < 0.1


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.builds(Preparation, **{name: st.sampled_from(one) for name, one in CHOICES.items()}), st.integers(2, 20))
def test_any_preparation_gives_finite_numbers_and_the_target_back(preparation, rows):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame({"x": 1e9 + rng.random(rows), "flat": 0.1, "empty": np.nan, "z": rng.lognormal(size=rows)})
    frame["kind"] = rng.choice(["a", "b"], rows)
    frame.loc[0, ["z", "flat"]] = np.nan
    y = rng.lognormal(size=rows)
    with quiet_single_threaded():
        steps, X = Rows(frame, y).prepared(preparation)
    assert np.isfinite(X).all()
    np.testing.assert_allclose(steps.transform(frame), X, atol=1e-9)
    target = TargetSteps(preparation.target, True, y)
    np.testing.assert_allclose(target.back(target.forward(y)), y, rtol=1e-6)
    assert np.isfinite(target.back(np.array([-1e6, 1e6]))).all()


@pytest.mark.parametrize("wrong", [{"fill": "median"}, {"keep": 0}, {"keep": 2.5}, {"keep": "all"}])
def test_a_wrong_choice_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Preparation(**wrong)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as oracle

from automl.metrics import METRICS, score, score_table, synthesis_index
from splr.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.integers(0, 10**6), st.integers(3, 60), st.sampled_from([10.0, 1e9]))
def test_measures_equal_scikit_learns_under_very_uneven_weights_and_a_large_mean(seed, rows, mean):
    rng = np.random.default_rng(seed)
    actual = mean + rng.normal(size=rows)
    predicted = actual + rng.normal(size=rows)
    weight = 10 ** rng.uniform(-4, 4, rows)
    found = score(actual, predicted, weight)
    covariance = np.cov(actual - mean, predicted - mean, aweights=weight)
    assert found["rmse"] == pytest.approx(oracle.root_mean_squared_error(actual, predicted, sample_weight=weight))
    assert found["mae"] == pytest.approx(oracle.mean_absolute_error(actual, predicted, sample_weight=weight))
    assert found["r2"] == pytest.approx(oracle.r2_score(actual, predicted, sample_weight=weight), rel=1e-5)
    assert found["r"] == pytest.approx(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1]))
    assert found["mape"] == pytest.approx(
        100 * oracle.mean_absolute_percentage_error(actual, predicted, sample_weight=weight)
    )


def test_structural_measures_by_hand():
    actual, predicted = np.array([8.0, 12, 13, 10]), np.array([10.0, 10, 10, 10])
    found = score(actual, predicted)
    assert found["a20"] == 0.75
    assert found["ter"] == pytest.approx(3 / 43)
    assert found["ratio_mean"] == pytest.approx(1.075)
    assert found["ratio_cov"] == pytest.approx(np.std(actual) / np.mean(actual))
    assert found["unconservative"] == 0.25
    assert score(actual, predicted, unsafe="under")["unconservative"] == 0.5
    assert np.isnan(found["r"])


@pytest.mark.parametrize("actual", [[0.0, 2, 3], [-1.0, 2, 3], [-1.0, -2, -3]])
def test_mape_is_undefined_unless_every_target_is_positive(actual):
    found = score(actual, [1, 2, 4])
    assert np.isnan(found["mape"])
    assert found["ter"] >= 0


def test_a_row_of_weight_zero_plays_no_part():
    assert score([0, 2, 3, 5], [np.nan, 2, 4, 4], [0, 1, 1, 1]) == score([2, 3, 5], [2, 4, 4])


def test_a_model_with_a_blank_prediction_has_no_score_and_spoils_no_other():
    table = score_table([1, 2, 3], pd.DataFrame({"good": [1, 2, 4], "bad": [1, np.inf, 3]}))
    assert table.loc["bad"].isna().all()
    assert table.loc["good"].notna().all()
    assert list(table) == list(METRICS)


def test_synthesis_index_leaves_out_undefined_and_equal_measures():
    frame = pd.DataFrame(
        {"rmse": [1, 2, 3, np.nan], "mae": [2, 1, 3, np.nan], "mape": np.nan, "r": [0.9, 0.7, np.nan, np.nan]}
    ).assign(ter=[0.1, 0.1, 0.1, np.nan])
    np.testing.assert_allclose(synthesis_index(frame), [0.5 / 3, 1.5 / 3, 1, np.nan])


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="unsafe side"):
        score([1, 2], [1, 2], unsafe="left")
    with pytest.raises(InputError, match="3 predictions against 2"):
        score([1, 2], [1, 2, 3])


@pytest.mark.parametrize("seed", range(5))
def test_the_mean_scores_zero_and_not_rounding_noise(seed):
    actual = np.random.default_rng(seed).lognormal(size=101)
    scores = score(actual, np.full(101, actual.mean()))
    assert scores["r2"] == scores["ter"] == 0

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from automl import Validation
from automl.models.ensembles import Average, _on_simplex, blend_weights, cross_fit, fit_second_stage
from automl.models.rows import Table


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 1000), st.integers(2, 6))
def test_simplex_weights_match_a_general_optimiser(seed, members):
    rng = np.random.default_rng(seed)
    errors = rng.normal(size=(30, members)) * rng.uniform(0.3, 3, members) + rng.normal(size=(30, 1))
    gram = errors.T @ errors / 30
    gram += 0.1 * np.diag(gram.diagonal())
    whole = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: w @ gram @ w, np.ones(members), bounds=[(0, 1)] * members, constraints=whole, tol=1e-12)
    np.testing.assert_allclose(_on_simplex(errors, np.ones(30), 0.1), best.x, atol=1e-4)


def test_repeated_folds_average_the_blends_of_their_draws():
    rng = np.random.default_rng(0)
    y, validation = rng.normal(size=40), Validation("repeated")
    frame = pd.DataFrame({"x": np.arange(40.0)})
    table = Table(frame, y, None, validation.split(frame, y), validation)
    members = pd.DataFrame(y[table.folds.tested, None] + rng.normal(size=(120, 3)), index=table.folds.tested)
    each = [blend_weights(members.iloc[k : k + 40].sort_index().to_numpy(), y) for k in (0, 40, 80)]
    np.testing.assert_allclose(fit_second_stage(None, members, table, 0).weights, np.mean(each, axis=0))


@pytest.mark.parametrize("error", [0, 1e-13])
def test_an_exact_member_takes_all_the_weight(error):
    rng = np.random.default_rng(0)
    y = rng.normal(size=50)
    predicted = y[:, None] + rng.normal(size=(50, 3)) * [1, error, 0.1]
    np.testing.assert_array_equal(blend_weights(predicted, y), [0, 1, 0])


@pytest.mark.parametrize(
    "validation",
    [Validation(scheme) for scheme in ("kfold", "split", "repeated", "leave_p_out", "rolling")]
    + [Validation("split", shuffle=False, test_share=0.4)],
    ids=lambda one: f"{one.scheme}-{one.shuffle}",
)
def test_a_second_stage_never_learns_from_the_group_or_the_future_that_it_predicts(validation):
    y, groups = np.arange(80.0), np.arange(80) // 2
    frame = pd.DataFrame({"x": y})
    table = Table(frame, y, None, validation.split(frame, y, groups), validation)
    pairs = []

    def fit(known):
        class Spy(Average):
            def predict(self, members):
                pairs.append((known.index, members.index))
                return super().predict(members)

        return Spy(np.ones(1))

    members = frame.iloc[table.folds.tested]
    np.testing.assert_array_equal(cross_fit(fit, members, table, 0), members["x"])
    assert len(pairs) >= 4
    for learnt, predicted in pairs:
        assert not set(groups[learnt]) & set(groups[predicted])
        assert not validation.ordered or learnt.max() < predicted.min()

from itertools import combinations

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from splr import SPLRegressor
from splr.errors import InputError


def error_at(x, y, w, knots):
    design = np.column_stack([np.ones(len(x)), x, np.maximum(x[:, None] - knots, 0)])
    return w @ (y - design @ np.linalg.lstsq(design * w[:, None] ** 0.5, y * w**0.5)[0]) ** 2


@given(st.integers(0, 10_000), st.sampled_from([1, 2]))
@example(seed=5000, count=2)
@settings(derandomize=True, max_examples=12, deadline=None)
def test_one_input_is_never_worse_than_an_exhaustive_grid(seed, count):
    random = np.random.default_rng(seed)
    x, w = np.sort(random.uniform(0, 10, 16)), random.uniform(0.5, 2, 16)
    y = np.sin(x) + random.normal(0, 0.5, 16)
    model = SPLRegressor(n_knots=count).fit(x[:, None], y, w)
    grid = np.interp(np.arange(1.1, 14, 1 / 3), np.arange(16), x)
    legal = [knots for knots in combinations(grid, count) if (np.diff(x.searchsorted(knots)) >= 2).all()]
    assert len(model.knots_["x0"]) == count
    assert w @ (y - model.predict(x[:, None])) ** 2 <= min(error_at(x, y, w, np.array(k)) for k in legal) + 1e-9


def test_a_segment_needs_only_two_rows():
    x = np.arange(20.0)
    model = SPLRegressor(n_knots=1).fit(x[:, None], x + 9 * np.maximum(x - 17.4, 0))
    assert model.knots_["x0"] == pytest.approx([17.4])


def test_too_many_knots_are_refused_with_the_number_that_fits():
    x = np.array([0, 1, 2, 3, 4, 5, 100, 101, 102, 103, 104, 105.0])
    with pytest.raises(InputError, match="at most 5"):
        SPLRegressor(n_knots=8).fit(x[:, None], np.sin(x))
    knots = SPLRegressor(n_knots=5).fit(x[:, None], np.sin(x)).knots_["x0"]
    assert len(knots) == 5
    assert all(((low <= x) & (x <= high)).sum() >= 2 for low, high in zip([0, *knots], [*knots, 105], strict=True))


def test_knots_are_shared_among_inputs():
    X = np.random.default_rng(0).uniform(0, 10, (150, 3))
    y = np.abs(X[:, 0] - 3.3) + 2 * np.maximum(X[:, 2] - 2, 0) - 3 * np.maximum(X[:, 2] - 7.1, 0)
    knots = SPLRegressor(n_knots=3).fit(X, y).knots_
    assert knots == {"x0": pytest.approx([3.3]), "x1": [], "x2": pytest.approx([2, 7.1])}

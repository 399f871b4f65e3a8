"""Is there any break at all? A test that allows for the knot having been searched.

Under a straight line the knot does not exist, so the usual F test of the best knot rejects far too often. Here the
best knot's gain is held against the best gains found by the same search on data that truly are straight: the straight
fit's residuals with random signs (a wild bootstrap), which also keeps any unequal scatter.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from splr.terms import Equation, Factor
from splr.understanding.inference import column_space
from splr.understanding.sample import Sample

if TYPE_CHECKING:
    from splr import SPLRegressor

ANY_INPUT = "(any input)"
CANDIDATES = np.linspace(0.05, 0.95, 31)  # Quantiles of each input that are tried as its knot.
MAX_ROWS = 4000
DRAWS = 999
# Webb's six multipliers, with mean 0 and variance 1: signs alone have too few patterns when groups are few.
MULTIPLIERS = np.outer([-1, 1], np.sqrt([0.5, 1, 1.5])).ravel()


def break_test(
    model: "SPLRegressor",
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Columns input, gain (the share of the squared error that the best knot removes) and p_value.

    The first row, "(any input)", tests a model that is straight in every input against a bend in any. With several
    inputs a row follows for each, which tests that input's bend with the equation's other terms in place. Straight
    means on the model's own scale: for a power law, in logs. A long table is tested on 4,000 random rows.
    """
    equation = model.equation_
    sample = Sample.of(model, X, y, sample_weight, groups).at_most(MAX_ROWS, random_state)
    roots = np.sqrt(sample.error_weights(model))[:, None]
    axes, indicators = _straight_columns(equation, sample.frame)
    straight = np.column_stack([np.ones(len(roots)), *axes.values(), *indicators]) * roots
    bendable = {name: axis for name, axis in axes.items() if len(np.unique(axis)) > 2}

    units = sample.units
    draws = np.random.default_rng(random_state).choice(MULTIPLIERS, (units.max() + 1, DRAWS))[units]
    response = (sample.response - sample.response.mean()) * roots[:, 0]

    def test(null: np.ndarray, names: list[str]) -> tuple[float, float]:
        hinges = [np.maximum(0, axes[name][:, None] - np.quantile(axes[name], CANDIDATES)) * roots for name in names]
        return _best_knot_test(column_space(null), hinges, response, draws)

    rows = [(ANY_INPUT, *test(straight, list(bendable)))]
    if len(equation.inputs) > 1:
        terms = equation.basis(sample.frame) * roots
        for name in bendable:
            elsewhere = [len(term.factors) > 1 or term.factors[0].variable != name for term in equation.terms]
            rows.append((name, *test(np.c_[straight, terms[:, elsewhere]], [name])))
    return pd.DataFrame(rows, columns=["input", "gain", "p_value"])


def _straight_columns(equation: Equation, frame: pd.DataFrame) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
    """Each numeric input, centred and on the model's scale; and the indicators of levels and blanks."""
    cells, axes, indicators = equation.cells(frame), {}, []
    logged = {factor.column for term in equation.terms for factor in term.factors if factor.log}
    for name, known in equation.inputs_by_name.items():
        if known.levels is None:
            axis = cells.values(Factor(name, "linear", knot=float(name in logged), log=name in logged))
            axes[name] = axis - np.median(axis)
        else:
            counts = frame[name].value_counts().head(len(frame) // 10 + 2)  # Not a column for each row of a name.
            indicators += [cells.values(Factor(name, "level", level=level)) for level in counts.index]
        indicators.append(cells.values(Factor(name, "blank")))
    return axes, indicators


def _best_knot_test(
    null: np.ndarray, hinges: list[np.ndarray], response: np.ndarray, draws: np.ndarray
) -> tuple[float, float]:
    """The best hinge's gain and its p-value; NaN where the rows leave no room for a knot."""
    if not hinges or len(response) < null.shape[1] + 3:
        return np.nan, np.nan
    residuals = response - null @ (null.T @ response)
    if residuals @ residuals <= 1e-20 * (response @ response):
        return 0.0, 1.0
    # Fitting shrinks a row's residual by its leverage; undo that before resampling.
    unshrunk = residuals / np.sqrt(np.maximum(1 - np.einsum("ij,ij->i", null, null), 1e-8))
    errors = np.c_[residuals, unshrunk[:, None] * draws]
    best = np.zeros(errors.shape[1])
    for candidates in hinges:
        new = candidates - null @ (null.T @ candidates)
        lengths = np.linalg.norm(new, axis=0)
        usable = lengths > 1e-8 * np.linalg.norm(candidates, axis=0)
        best = np.maximum(best, (((new[:, usable] / lengths[usable]).T @ errors) ** 2).max(axis=0, initial=0))
    gains = best / np.maximum((errors**2).sum(axis=0) - ((null.T @ errors) ** 2).sum(axis=0), 1e-300)
    return float(gains[0]), float(np.mean(gains >= gains[0]))

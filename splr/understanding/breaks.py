"""Is there any break at all? A test that allows for the knot having been searched.

Under a straight line the knot does not exist, so the usual F test of the best knot rejects far too often. Here the
best knot's gain is held against the best gains found by the same search on data that truly are straight: the straight
fit's residuals with random signs (a wild bootstrap), which also keeps any unequal scatter.
"""

from collections.abc import Iterable
from functools import lru_cache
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
MULTIPLIERS = np.outer([-1, 1], np.sqrt([0.5, 1, 1.5])).ravel().astype(np.float32)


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
    draws = MULTIPLIERS[
        np.random.default_rng(random_state).integers(len(MULTIPLIERS), size=(units.max() + 1, DRAWS), dtype=np.uint8)[
            units
        ]
    ]
    squares, response = draws**2, (sample.response - sample.response.mean()) * roots[:, 0]
    terms = equation.basis(sample.frame) * roots

    @lru_cache(maxsize=2)  # Inputs that have no term are all tested against the same equation.
    def null(places: tuple[int, ...]) -> _Null:
        return _Null(column_space(np.c_[straight, terms[:, list(places)]]), response, draws, squares)

    def hinges(name: str) -> np.ndarray:
        return np.maximum(0, axes[name][:, None] - np.quantile(axes[name], CANDIDATES)) * roots

    rows = [(ANY_INPUT, *null(()).test(map(hinges, bendable)))]
    alone = [term.factors[0].variable if len(term.factors) == 1 else None for term in equation.terms]
    for name in bendable if len(equation.inputs) > 1 else ():
        elsewhere = tuple(place for place, variable in enumerate(alone) if variable != name)
        rows.append((name, *null(elsewhere).test([hinges(name)])))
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


class _Null:
    """A fit without the bend in question, to the data and to each draw of its residuals."""

    def __init__(self, basis: np.ndarray, response: np.ndarray, draws: np.ndarray, squares: np.ndarray) -> None:
        self.basis, self.draws = basis, draws
        self.residuals = response - basis @ (basis.T @ response)
        self.error = self.residuals @ self.residuals
        self.is_exact = self.error <= 1e-20 * (response @ response)
        # Fitting shrinks a row's residual by its leverage; undo that before resampling.
        leverage = np.einsum("ij,ij->i", basis, basis)
        self.unshrunk = self.residuals / np.sqrt(np.maximum(1 - leverage, 1e-8) * (self.error or 1.0))
        totals = (self.unshrunk**2).astype(draws.dtype) @ squares
        self.drawn_errors = np.maximum(totals - self._drawn_gains(basis).sum(axis=0), 1e-30)

    def _drawn_gains(self, columns: np.ndarray) -> np.ndarray:
        """Columns x draws, for columns of unit length."""
        return ((columns.T * self.unshrunk).astype(self.draws.dtype) @ self.draws) ** 2

    def test(self, hinges: Iterable[np.ndarray]) -> tuple[float, float]:
        """The best hinge's gain and its p-value; NaN where the rows leave no room for a knot."""
        gains, drawn = [], np.zeros(DRAWS)
        for candidates in hinges:
            new = candidates - self.basis @ (self.basis.T @ candidates)
            lengths = np.linalg.norm(new, axis=0)
            usable = lengths > 1e-8 * np.linalg.norm(candidates, axis=0)
            new = new[:, usable] / lengths[usable]
            gains.append(((self.residuals @ new) ** 2).max(initial=0))
            drawn = np.maximum(drawn, self._drawn_gains(new).max(axis=0, initial=0))
        if not gains or len(self.basis) < self.basis.shape[1] + 3:
            return np.nan, np.nan
        if self.is_exact:
            return 0.0, 1.0
        gain = float(max(gains) / self.error)
        return gain, (1 + np.count_nonzero(drawn / self.drawn_errors >= gain)) / (1 + DRAWS)

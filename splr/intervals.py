"""Prediction intervals from held-out errors, for any regressor.

An error is `spread(prediction) * z`. The spread is a broken line through the mean absolute errors of a few groups of
predictions, or a constant when the groups do not clearly differ. The quantiles of z are empirical, at the positions
i / (n + 1) of split conformal prediction, so no distribution is assumed within the reach of the data.
"""

from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import chdtri, ndtr, ndtri, stdtrit

from splr.errors import InputError
from splr.records import read_record

Floats = NDArray[np.float64]

MAX_ROWS = 50_000  # Enough to place a 5 % quantile within 0.1 points.
MAX_QUANTILES = 101
MAX_GROUPS = 10
MIN_GROUP_ROWS = 10
ROUNDING = 1e-9  # Of the predictions' standard deviation.


@dataclass(frozen=True)
class ErrorBand:
    """How far the truth lies from a prediction, summarised in at most a few hundred numbers."""

    rows: float  # Effective number of held-out errors.
    centres: tuple[float, ...]  # Predictions at which the spread is known, ascending.
    spreads: tuple[float, ...]
    levels: tuple[float, ...]  # Probabilities, ascending...
    quantiles: tuple[float, ...]  # ...and the quantiles of (actual - predicted) / spread at them.
    deviation: float  # Standard deviation of that ratio, which extends the tails past the last quantile.

    def __post_init__(self) -> None:
        if len(self.centres) != len(self.spreads) or len(self.levels) != len(self.quantiles):
            raise ValueError("the error band's lists differ in length")
        ascending = all(list(values) == sorted(values) for values in (self.levels, self.quantiles))
        ascending &= list(self.centres) == sorted(set(self.centres))
        in_range = min(self.spreads, default=0) > 0 and self.deviation >= 0 and all(0 < p < 1 for p in self.levels)
        if not (ascending and in_range):
            raise ValueError("the error band's numbers are out of order or out of range")

    @classmethod
    def fit(cls, actual: ArrayLike, predicted: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Summarise held-out predictions. Rows with a blank or a zero weight are left out."""
        errors, centres, weights = _usable(actual, predicted, sample_weight)
        if len(errors) < 2:
            return cls(float(len(errors)), (0.0,), (1.0,), (), (), 0.0)
        # The errors of an exact fit are rounding, which falls differently on new rows, on either side.
        least = ROUNDING * centres.std()
        exact = np.flatnonzero(np.abs(errors) < least)
        errors[exact] = np.where(exact % 2, least, -least)
        rows = weights.sum() ** 2 / (weights @ weights)
        anchors, spreads, optimism = _fit_spread(np.abs(errors), centres, weights, rows)
        ratios = errors / _spread_at(centres, anchors, spreads) * optimism
        levels, quantiles = _quantiles(ratios, weights, rows)
        variance = np.average((ratios - np.average(ratios, weights=weights)) ** 2, weights=weights)
        deviation = np.sqrt(variance * (rows + 1) / max(rows - 1, 1))
        lists = (tuple(values.tolist()) for values in (anchors, spreads, levels, quantiles))
        return cls(float(rows), next(lists), next(lists), next(lists), next(lists), float(deviation))

    def interval(self, predicted: ArrayLike, coverage: float = 0.9) -> Floats:
        """Lower and upper limits, shape (rows, 2), with an equal chance of a miss on either side."""
        check_share("coverage", coverage, "0.9 for a 90 % interval")
        tail = (1 - coverage) / 2
        return np.column_stack([self.bound(predicted, tail), self.bound(predicted, 1 - tail)])

    def bound(self, predicted: ArrayLike, level: float = 0.05) -> Floats:
        """The value that a share `level` of new results fall below: 0.05 gives the characteristic value."""
        check_share("level", level, "0.05 for the 5 % characteristic value")
        if not self.levels:
            raise InputError("Too few rows were held out to give an interval. Fit the model on more rows.")
        centres = np.asarray(predicted, dtype=float).ravel()
        return centres + self._quantile(level) * _spread_at(centres, np.array(self.centres), np.array(self.spreads))

    def _quantile(self, level: float) -> float:
        # On Student's scale normal errors lie on a straight line, which also carries the tails past the data.
        freedom = max(self.rows - 1, 1)
        scores, wanted = stdtrit(freedom, self.levels), stdtrit(freedom, level)
        beyond = wanted - np.clip(wanted, scores[0], scores[-1])
        return float(np.interp(wanted, scores, self.quantiles) + self.deviation * beyond)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: object) -> Self:
        return read_record(cls, data, "error band")


def check_share(name: str, value: object, example: str) -> None:
    """Refuse a probability that is not strictly between 0 and 1, such as a percentage."""
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise InputError(f"{name} must lie between 0 and 1, such as {example}; got {value!r}.")


def _usable(actual: ArrayLike, predicted: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Floats, Floats, Floats]:
    truth, centres = np.asarray(actual, dtype=float).ravel(), np.asarray(predicted, dtype=float).ravel()
    weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight, dtype=float).ravel()
    if not len(truth) == len(centres) == len(weights):
        raise InputError("The actual values, the predictions and the weights must be of the same length.")
    kept = np.flatnonzero(np.isfinite(truth) & np.isfinite(centres) & (weights > 0))
    if len(kept) > MAX_ROWS:
        kept = kept[np.random.default_rng(0).integers(len(kept), size=MAX_ROWS)]
    return truth[kept] - centres[kept], centres[kept], weights[kept] / weights[kept].max(initial=0)


def _fit_spread(sizes: Floats, centres: Floats, weights: Floats, rows: float) -> tuple[Floats, Floats, float]:
    """Anchors of the spread's broken line, and how much fitting them has flattered the errors."""
    constant = np.zeros(1), np.ones(1), 1.0
    wanted = int(min(rows // MIN_GROUP_ROWS, round(rows ** (1 / 3) / 1.3), MAX_GROUPS))
    if wanted < 2 or not sizes.any():
        return constant
    # Cut by value, so that equal predictions share a group and the order of the rows does not matter.
    ordered = np.sort(centres)
    cuts = np.unique(ordered[np.arange(1, wanted) * len(ordered) // wanted])
    group = np.searchsorted(cuts[cuts > ordered[0]], centres, side="right")
    totals = np.bincount(group, weights)
    anchors = np.bincount(group, weights * centres) / totals
    if len(totals) < 2 or np.any(np.diff(anchors) <= 0):
        return constant
    spreads = np.maximum(np.bincount(group, weights * sizes) / totals, 1e-6 * sizes.max())

    # The log of a group's mean has variance scatter / count, which gives a chi-square test of equal spreads.
    counts = totals**2 / np.bincount(group, weights**2)
    scatter = max(np.average((sizes / spreads[group] - 1) ** 2, weights=weights), 0.5)  # Normal errors give 0.57.
    logs = np.log(spreads)
    pooled = np.average(logs, weights=counts)
    evidence, freedom = counts @ (logs - pooled) ** 2 / scatter, len(totals) - 1
    if evidence < chdtri(freedom, 0.05):
        return constant
    shrunk = pooled + (logs - pooled) * (1 - freedom / evidence)
    return anchors, np.exp(shrunk), 1 + freedom / rows


def _spread_at(predicted: Floats, anchors: Floats, spreads: Floats) -> Floats:
    within = np.interp(predicted, anchors, spreads)
    if len(anchors) == 1:
        return within
    # Past the outer anchors follow the overall trend, but never narrow by more than half.
    slope = (spreads[-1] - spreads[0]) / (anchors[-1] - anchors[0])
    return np.maximum(within + slope * (predicted - np.clip(predicted, anchors[0], anchors[-1])), within / 2)


def _quantiles(ratios: Floats, weights: Floats, rows: float) -> tuple[Floats, Floats]:
    order = np.argsort(ratios)
    ratios, weights = ratios[order], weights[order]
    # With equal weights this is i / (n + 1): the chance that a new error falls below the i-th smallest.
    levels = ((np.cumsum(weights) - weights / 2) / weights.sum() * rows + 0.5) / (rows + 1)
    levels = np.maximum.accumulate(levels)
    if len(ratios) <= MAX_QUANTILES:
        return levels, ratios
    grid = ndtr(np.linspace(ndtri(levels[0]), ndtri(levels[-1]), MAX_QUANTILES))
    return grid, np.maximum.accumulate(np.interp(grid, levels, ratios))

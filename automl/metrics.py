"""The measures of fit, for learning and held-out rows alike.

Every measure is arithmetic on weighted means over the rows. Written that way once, it scores one model or two
hundred, on the rows as they are or on hundreds of resamples, with a few matrix products.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from splr.errors import InputError

SI_MEASURES = ("rmse", "mae", "mape", "r", "ter")
_ROUNDING = 1e-12
_CELLS_AT_ONCE = 2_000_000

Averager = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Outcomes:
    """What a measure is computed from: `actual` is (rows, 1) and `predicted` is (rows, models).

    `mean` turns any (rows, k) array into its weighted means, one row of them for each resample.
    """

    actual: np.ndarray
    predicted: np.ndarray
    mean: Averager
    unsafe: str

    @cached_property
    def error(self) -> np.ndarray:
        return self.predicted - self.actual

    @cached_property
    def ratio(self) -> np.ndarray:
        """Test over predicted; blank where a sign makes it meaningless."""
        return np.where((self.predicted > 0) & (self.actual >= 0), self.actual / self.predicted, np.nan)

    def covariance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        # Centring first keeps the digits of a target such as 1e9 + noise.
        first, second = first - self.mean(first)[0], second - self.mean(second)[0]
        return self.mean(first * second) - self.mean(first) * self.mean(second)

    def variance(self, values: np.ndarray) -> np.ndarray:
        """The variance, or NaN where the values differ by rounding alone: it is wanted as a divisor."""
        variance = self.covariance(values, values)
        return np.where(variance > (1e-14 * self.mean(values)) ** 2, variance, np.nan)


@dataclass(frozen=True)
class Metric:
    """A measure: its name for people, its definition, its formula, and whether low, high or one is best."""

    label: str
    help: str
    compute: Callable[[Outcomes], np.ndarray]
    best: Literal["low", "high", "one"]

    def loss(self, values: np.ndarray) -> np.ndarray:
        """The values turned so that lower is better."""
        if self.best == "one":
            return np.abs(values - 1)
        return values if self.best == "low" else -values


def _mape(o: Outcomes) -> np.ndarray:
    return 100 * o.mean(np.abs(o.error) / np.where(o.actual > 0, o.actual, np.nan))


def _pearson(o: Outcomes) -> np.ndarray:
    spreads = np.sqrt(o.variance(o.actual)) * np.sqrt(o.variance(o.predicted))
    return np.clip(o.covariance(o.actual, o.predicted) / spreads, -1, 1)


def _zeroed(share: np.ndarray) -> np.ndarray:
    """So that a table shows 0 and not 4e-17."""
    return np.where(np.abs(share) < _ROUNDING, 0.0, share)


def _total_error_rate(o: Outcomes) -> np.ndarray:
    total = np.abs(o.mean(o.actual))
    return _zeroed(np.abs(o.mean(o.error)) / np.where(total > _ROUNDING * o.mean(np.abs(o.actual)), total, np.nan))


def _ratio_cov(o: Outcomes) -> np.ndarray:
    return np.sqrt(np.maximum(o.covariance(o.ratio, o.ratio), 0)) / o.mean(o.ratio)


def _a20(o: Outcomes) -> np.ndarray:
    return o.mean(np.abs(o.error) <= (0.2 + _ROUNDING) * np.abs(o.predicted))


def _unconservative(o: Outcomes) -> np.ndarray:
    return o.mean(o.error > 0 if o.unsafe == "over" else o.error < 0)


METRICS: dict[str, Metric] = {
    "rmse": Metric(
        "RMSE", "Root mean squared error, in the target's units.", lambda o: np.sqrt(o.mean(o.error**2)), "low"
    ),
    "mae": Metric("MAE", "Mean absolute error, in the target's units.", lambda o: o.mean(np.abs(o.error)), "low"),
    "mape": Metric(
        "MAPE (%)", "Mean absolute percentage error. Undefined unless every target is above zero.", _mape, "low"
    ),
    "r": Metric("R", "Pearson's correlation between actual and predicted.", _pearson, "high"),
    "r2": Metric(
        "R²",
        "Share of the target's variance explained: 1 is perfect, 0 is no better than the mean.",
        lambda o: _zeroed(1 - o.mean(o.error**2) / o.variance(o.actual)),
        "high",
    ),
    "ter": Metric(
        "TER", "Total error rate: |sum of predicted - sum of actual| / |sum of actual|.", _total_error_rate, "low"
    ),
    "ratio_mean": Metric(
        "Mean test/predicted",
        "Mean of actual / predicted: 1 is unbiased. Undefined if a target is negative or a prediction is not positive.",
        lambda o: o.mean(o.ratio),
        "one",
    ),
    "ratio_cov": Metric(
        "CoV test/predicted", "Standard deviation of actual / predicted over its mean.", _ratio_cov, "low"
    ),
    "a20": Metric("a20", "Share of rows whose actual / predicted lies between 0.8 and 1.2.", _a20, "high"),
    "unconservative": Metric(
        "Unconservative", "Share of rows whose prediction errs on the unsafe side.", _unconservative, "low"
    ),
}


def measure(
    actual: np.ndarray, predicted: np.ndarray, mean: Averager, unsafe: str, names: Iterable[str]
) -> dict[str, np.ndarray]:
    """The named measures of each column of `predicted`, as (resamples, models) arrays; NaN where undefined."""
    if unsafe not in ("over", "under"):
        raise InputError(f'The unsafe side is "over" (predicting too much) or "under", not {unsafe!r}.')
    parts: dict[str, list[np.ndarray]] = {name: [] for name in names}
    width = max(1, _CELLS_AT_ONCE // len(actual))
    with np.errstate(all="ignore"):
        for start in range(0, max(1, predicted.shape[1]), width):
            outcomes = Outcomes(actual[:, None], predicted[:, start : start + width], mean, unsafe)
            usable = np.isfinite(outcomes.predicted).all(axis=0)
            for name, found in parts.items():
                values = METRICS[name].compute(outcomes)
                found.append(np.where(usable & np.isfinite(values), values, np.nan))
    return {name: np.hstack(found) for name, found in parts.items()}


def score_table(
    actual: ArrayLike, predicted: pd.DataFrame, sample_weight: ArrayLike | None = None, unsafe: str = "over"
) -> pd.DataFrame:
    """Every measure for each column of `predicted`: a row a model. Rows of weight zero play no part."""
    target, values = np.asarray(actual, dtype=float).ravel(), predicted.to_numpy(dtype=float)
    weight = np.ones(len(target)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    if not len(target) == len(values) == len(weight):
        raise InputError(
            f"Cannot score {len(values)} predictions against {len(target)} targets: give one for each row."
        )
    counted = weight > 0
    if not counted.any():
        return pd.DataFrame(np.nan, index=predicted.columns, columns=list(METRICS))
    if not counted.all():
        target, values, weight = target[counted], values[counted], weight[counted]
    total = weight.sum()
    scores = measure(target, values, lambda rows: weight[None, :] @ rows / total, unsafe, METRICS)
    return pd.DataFrame({name: found[0] for name, found in scores.items()}, index=predicted.columns)


def score(
    actual: ArrayLike, predicted: ArrayLike, sample_weight: ArrayLike | None = None, unsafe: str = "over"
) -> dict[str, float]:
    """Every measure for one model; NaN where it is undefined.

    >>> score([10, 20], [11, 18])["mape"]
    10.0
    """
    row = score_table(actual, pd.DataFrame(np.asarray(predicted, dtype=float).ravel()), sample_weight, unsafe).iloc[0]
    return {name: float(row[name]) for name in METRICS}


def synthesize(scores: Mapping[str, np.ndarray]) -> np.ndarray:
    """The synthesis index from arrays of measures whose last axis runs over the models."""
    losses = np.stack([METRICS[name].loss(scores[name]) for name in SI_MEASURES if name in scores])
    best = np.fmin.reduce(losses, axis=-1, keepdims=True, initial=np.inf)
    worst = np.fmax.reduce(losses, axis=-1, keepdims=True, initial=-np.inf)
    with np.errstate(all="ignore"):
        telling = worst - best > _ROUNDING * np.abs(worst)
        # A measure that only this model lacks, such as R for a constant prediction, counts as the worst.
        scaled = np.where(telling, np.nan_to_num((losses - best) / (worst - best), nan=1.0), 0.0)
    index = scaled.sum(axis=0) / np.maximum(telling.sum(axis=0), 1)
    return np.where(np.isnan(losses).all(axis=0), np.nan, index)


def synthesis_index(frame: pd.DataFrame) -> pd.Series:
    """The mean of RMSE, MAE, MAPE, 1 - R and TER, each scaled to 0..1 from the best row to the worst; 0 is best.

    A measure that is undefined or equal for all the models is left out (Chou, Truong and Tsai 2021).
    """
    measures = {name: frame[name].to_numpy(dtype=float) for name in SI_MEASURES if name in frame}
    return pd.Series(synthesize(measures), index=frame.index, name="si")

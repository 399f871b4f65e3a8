"""Forecast intervals from a model's own back-test errors."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from automl.forecasting.backtest import Backtest
from automl.forecasting.stage import Stage
from splr.intervals import ErrorBand

# Half-lives in periods: of an error's say in how unsettled the series is, and of that state into the future.
_MEMORY, _PERSISTENCE = 6, 24
_LEAST_UNREST = 0.1


def limits(backtest: Backtest, paths: np.ndarray, stage: Stage, coverage: float) -> tuple[np.ndarray, np.ndarray]:
    """Lower and upper limits for the stage's forecasts, from the errors known at its start; NaN if under two.

    Errors are measured on the stage's scale, so the limits widen with the level when the series' swings do. Each
    is taken relative to the unrest at its origin, so the limits follow calm and rough spells. Each step has its own
    spread; the shape of the errors is pooled over the steps.
    """
    scale, known = stage.scale, backtest.known_at(stage.origins[0])
    forecast = scale.forward(paths[backtest.rows(stage), : stage.steps])
    if known.sum() < 2:
        return np.full(forecast.shape, np.nan), np.full(forecast.shape, np.nan)
    seen = known.any(axis=0)
    errors = np.abs(scale.forward(backtest.actual) - scale.forward(paths[:, : backtest.reach]))
    age = np.maximum(stage.origins[0] - backtest.targets, 0)
    weights = (known * 0.5 ** (age / max(12, known[:, 0].sum() / 2)))[:, seen]
    sizes, steps = np.where(known, errors, 0)[:, seen], 1 + np.flatnonzero(seen)
    unrest = _unrest(errors[:, 0], usual=np.average(sizes[:, 0], weights=weights[:, 0]))
    sizes /= _fading(unrest, steps)
    spreads = np.maximum.accumulate(np.sqrt((weights * sizes**2).sum(axis=0) / weights.sum(axis=0))) + 1e-300

    band = ErrorBand.fit((sizes / spreads).ravel(), np.zeros(sizes.size), weights.ravel())
    count = weights[:, 0].sum() ** 2 / (weights[:, 0] ** 2).sum()
    ahead = np.arange(1, stage.steps + 1)
    growth = _carried_on(steps, spreads, ahead)
    # Errors that build up over the steps overlap from origin to origin, and so are worth fewer independent ones.
    independent = np.maximum(count / np.minimum((growth / spreads[0]) ** 2, ahead), 2)
    tail = (1 + coverage) / 2
    doubt = stdtrit(independent, tail) / stdtrit(max(band.rows, 2), tail)
    width = _fading(unrest[backtest.rows(stage)], ahead) * growth * band.bound([0.0], coverage)[0] * doubt
    lower = scale.back(forecast - width)
    if stage.past.min() >= 0:
        lower = np.maximum(lower, 0)
    centre = paths[backtest.rows(stage), : stage.steps]
    return np.minimum(lower, centre), np.maximum(scale.back(forecast + width), centre)


def _unrest(errors: np.ndarray, usual: float) -> np.ndarray:
    """At each origin, the size of the latest one-step errors known there, against their usual size."""
    latest = pd.Series(np.append(1, errors[:-1] / usual if usual else np.ones(len(errors) - 1)))
    recent = latest.ewm(halflife=_MEMORY, adjust=False, ignore_na=True).mean().to_numpy()
    return _LEAST_UNREST + (1 - _LEAST_UNREST) * recent


def _fading(unrest: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Origins by steps: a calm fortnight says little about next year."""
    return unrest[:, None] ** 0.5 ** ((steps - 1) / _PERSISTENCE)


def _carried_on(steps: np.ndarray, spreads: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """The spread at each step ahead. Past the last one tested, the variance goes on rising as it did up to there."""
    variance = spreads**2
    rise = (variance[-1] - variance[0]) / (steps[-1] - steps[0]) if len(steps) > 1 else variance[0]
    # A short back-test can show no rise by chance, yet no real level stays put for ever.
    rise = max(rise, variance[0] / (5 * steps[-1]))
    return np.sqrt(np.interp(ahead, steps, variance) + rise * np.maximum(ahead - steps[-1], 0)) + 1e-300

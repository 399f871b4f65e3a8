"""Intervals for knots and slopes, from repeating the whole search on resampled rows."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtrit

from splr.errors import InputError
from splr.intervals import check_share
from splr.terms import Equation
from splr.understanding.profile import Profile, profiles
from splr.understanding.sample import Sample
from splr.understanding.shapes import segment_table

if TYPE_CHECKING:
    from splr import SPLRegressor

MIDDLE = 0.6  # The part of a segment over which a refit's slope is read: clear of the knots, which move.
MIN_UNITS = 5
MIN_RESAMPLES = 20
MAX_RESAMPLES = 10_000


@dataclass(frozen=True)
class Bootstrap:
    knots: pd.DataFrame  # input, knot, low, high, frequency
    slopes: pd.DataFrame  # input, from, to, slope, low, high, slope_of
    resamples: int  # How many searches finished.
    coverage: float


def bootstrap(
    model: "SPLRegressor",
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    n_resamples: int = 200,
    coverage: float = 0.9,
    n_jobs: int | None = None,
    random_state: int | None = 0,
    progress: Callable[[int, int], None] | None = None,
    stop: threading.Event | None = None,
) -> Bootstrap:
    """Refit `model` with its own settings on rows (or whole `groups`) drawn with replacement.

    A knot counts as found in a refit that bends nearer to it than to its neighbours, and `frequency` is the share of
    such refits. A segment's slope is read across its middle. `progress(done, total)` is called after each refit; after
    `stop` is set, the refits that have finished are used.
    """
    from joblib import Parallel, delayed
    from sklearn.base import clone

    check_share("coverage", coverage, "0.9 for a 90 % interval")
    if not isinstance(n_resamples, Integral) or not MIN_RESAMPLES <= n_resamples <= MAX_RESAMPLES:
        raise InputError(f"n_resamples must be a whole number from {MIN_RESAMPLES} to {MAX_RESAMPLES:,}.")
    sample = Sample.of(model, X, y, sample_weight, groups)
    units = sample.units.max() + 1
    if units < MIN_UNITS:
        raise InputError(
            f"The bootstrap needs at least {MIN_UNITS} {'rows' if groups is None else 'groups'} to draw from."
        )
    tail = (1 - coverage) / 2
    if groups is not None:  # Resampling a few groups understates their scatter, so widen as Student's t would.
        tail = float(ndtr(np.sqrt(units / (units - 1)) * stdtrit(units - 1, tail)))
    original = profiles(model.equation_, sample.frame)
    table = segment_table(model.equation_, original)
    bends = table[table.duplicated("input")]
    shapes = [original[name] for name in table["input"].unique()]

    serial = clone(model).set_params(n_jobs=1)

    def attempt(seed: np.random.SeedSequence) -> np.ndarray | InputError | None:
        if stop is not None and stop.is_set():
            return None
        try:
            equation = _refit(serial, sample, np.random.default_rng(seed))
        except InputError as refusal:  # Such as too few distinct rows for the knots asked for.
            return refusal
        return _measure(equation, sample.frame, shapes, model.equation_.log_target)

    seeds = np.random.SeedSequence(random_state).spawn(n_resamples)
    outcomes = []
    for outcome in Parallel(n_jobs, prefer="threads", return_as="generator")(map(delayed(attempt), seeds)):
        outcomes.append(outcome)
        if progress is not None and outcome is not None:
            progress(len(outcomes), n_resamples)
    draws = _finished(outcomes)

    knots = pd.DataFrame({"input": bends["input"], "knot": bends["from"]}).reset_index(drop=True)
    knots[["low", "high"]] = _limits(draws[:, : len(knots)], tail)
    knots["frequency"] = np.isfinite(draws[:, : len(knots)]).mean(axis=0)
    table[["low", "high"]] = _limits(draws[:, len(knots) :], tail)
    slopes = table[["input", "from", "to", "slope", "low", "high", "slope_of"]]
    return Bootstrap(knots, slopes, len(draws), coverage)


def _refit(model: "SPLRegressor", sample: Sample, generator: np.random.Generator) -> Equation:
    units = sample.units
    counts = np.bincount(generator.integers(units.max() + 1, size=units.max() + 1), minlength=units.max() + 1)[units]
    # Counts as weights, not as copies: a copy in another inner fold would vouch for every spurious knot.
    drawn = sample.take(np.flatnonzero(counts))
    return model.equation_for(drawn.frame, drawn.target, drawn.weights * counts[counts > 0], drawn.groups)


def _measure(equation: Equation, frame: pd.DataFrame, shapes: list[Profile], log_target: bool) -> np.ndarray:
    """A refit's version of each original knot (NaN if it has none), then of each original slope."""
    refitted = profiles(equation, frame)
    knots: list[float] = []
    slopes: list[float] = []
    for shape in shapes:
        rival = refitted.get(shape.name, Profile(shape.name, shape.values, 1.0, ()))
        own, found = shape.edges[1:-1], rival.edges[1:-1]
        for position, knot in enumerate(own):
            claimed = found[np.abs(found[:, None] - own).argmin(axis=1) == position]
            knots.append(claimed[np.abs(claimed - knot).argmin()] if len(claimed) else np.nan)
        slopes.extend(_slopes(rival, equation.log_target, shape, log_target))
    return np.array(knots + slopes)


def _slopes(rival: Profile, rival_is_log: bool, shape: Profile, is_log: bool) -> np.ndarray:
    """The rival's slope in the middle of each of the original's segments, on the original's scale."""
    scale = np.log(shape.edges) if shape.logged else shape.edges
    middles, reach = (scale[:-1] + scale[1:]) / 2, np.diff(scale) * MIDDLE / 2
    points = np.array([middles - reach, middles, middles + reach])
    before, middle, after = np.exp(points) if shape.logged else points
    totals = np.array([rival.at(before, middle), rival.at(after, middle)])
    if rival_is_log != is_log:  # With form="auto" a refit may choose the other scale.
        totals = np.exp(totals) if rival_is_log else np.log(np.where(totals > 0, totals, np.nan))
    return (totals[1] - totals[0]) / (2 * reach)


def _finished(outcomes: list[np.ndarray | InputError | None]) -> np.ndarray:
    draws = [outcome for outcome in outcomes if isinstance(outcome, np.ndarray)]
    refusals = [outcome for outcome in outcomes if isinstance(outcome, InputError)]
    if len(refusals) > len(draws) or (refusals and len(draws) < MIN_RESAMPLES):
        raise InputError(f"Too many resamples of these rows cannot be fitted, so there is no interval. {refusals[0]}")
    if len(draws) < MIN_RESAMPLES:
        raise InputError(f"Stopped after {len(draws)} resamples, and an interval needs at least {MIN_RESAMPLES}.")
    return np.array(draws)


def _limits(draws: np.ndarray, tail: float) -> np.ndarray:
    tails = [tail, 1 - tail]
    columns = (column[np.isfinite(column)] for column in draws.T)
    limits = [np.quantile(column, tails, method="weibull") if len(column) > 1 else [np.nan] * 2 for column in columns]
    return np.array(limits).reshape(-1, 2)

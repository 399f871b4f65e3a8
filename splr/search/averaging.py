"""Average first, then fit one equation to the average.

A single greedy path is noisy on a small table. The average of the folds' paths and a smooth additive model is not,
and a search that follows that average, in place of the noisy target, keeps most of its accuracy in one equation.
The average is also asked about a few probes just outside the data, which keeps the equation's ends tame.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splr.search.candidates import Candidates, Prices
from splr.search.folds import CrossValidation
from splr.search.least_squares import Fit
from splr.search.paths import Path, Plan, find_path
from splr.search.problem import Problem
from splr.search.smoother import Smoother

#: Knots are cheap where the smoother beats the best path on held-out rows; otherwise only a clear bend gets one.
CURVED_PRICES = Prices(0.15, 0.2, 0.6)
SHARP_PRICES = Prices(0.15, 3.0, 1.0)
#: However many rows there are, a term must remove this share of the squared error to be worth a reader's time.
LEAST_SHARE = 0.0015
#: The average has no noise, so a segment that follows it needs few rows.
FOLLOWER_EDGE = 3
#: How far outside the data a probe lies, in standard deviations, and its weight beside a row's.
PROBE_REACH = 1.0
PROBE_WEIGHT = 0.2


def lead(errors: np.ndarray, rival_errors: np.ndarray) -> float:
    """By how many paired standard errors the first set of errors is the smaller."""
    differences = rival_errors - errors
    return float(differences.sum() / (differences.std() * np.sqrt(len(differences)) + 1e-300))


def _probes(problem: Problem) -> Problem:
    """The rows with each variable's smallest and largest value, moved further out in that variable alone."""
    rows = []
    for rule in problem.rules:
        if not rule.indicator:
            x = problem.z[rule.row]
            for row, value in (
                (x.argmin(), max(x.min() - PROBE_REACH, rule.lowest)),
                (x.argmax(), x.max() + PROBE_REACH),
            ):
                rows.append(problem.z[:, row].copy())
                rows[-1][rule.row] = value
    z = np.array(rows).reshape(len(rows), len(problem.z)).T.copy()
    return replace(problem, z=z, y=np.zeros(len(rows)), w=np.full(len(rows), PROBE_WEIGHT), anchored=False)


class Following(NamedTuple):
    """A path that follows an average, and the size at which its gains stop covering their prices."""

    path: Path
    plan: Plan
    size: int


@dataclass(frozen=True)
class Average:
    """Its predictions run over the problem's rows, preceded by the probes."""

    validation: CrossValidation
    #: For a search with products: the additive average on the same target and folds, whose smoother is shared.
    additive: "Average | None" = None

    @cached_property
    def _probes(self) -> Problem:
        return _probes(self.validation.problem)

    @cached_property
    def _probed(self) -> Problem:
        problem, probes = self.validation.problem, self._probes
        z, y, w = (np.hstack([getattr(probes, name), getattr(problem, name)]) for name in "zyw")
        return replace(problem, z=z, y=y, w=w)

    @cached_property
    def _candidates(self) -> Candidates:
        return Candidates(self._probed, self.validation.candidates.products, probes=len(self._probes.y))

    def _on_rows(self, predicted: np.ndarray) -> np.ndarray:
        return predicted[len(self._probes.y) :]

    @cached_property
    def _paths_by_fold(self) -> list[np.ndarray]:
        return [path.predict(self.validation.averaged(path), self._probed) for _, _, path in self.validation.folds]

    @cached_property
    def _smoother(self) -> Smoother:
        return Smoother.over(self.validation.candidates.ordered, self.validation.plan.edge)

    @cached_property
    def _smooth_fits(self) -> list[Fit]:
        folds = zip(self.validation.first_repeat, self._paths_by_fold, strict=False)
        return [self._smoother.fit(fold.path.problem, self._on_rows(pilot)) for fold, pilot in folds]

    @cached_property
    def _smooth_by_fold(self) -> list[np.ndarray]:
        return [fit.predict(self._probed) for fit in (self.additive or self)._smooth_fits]

    def _held_out(self, by_fold: list[np.ndarray]) -> np.ndarray:
        predictions = np.empty(len(self.validation.rows))
        for fold, predicted in zip(self.validation.first_repeat, by_fold, strict=False):
            predictions[fold.places] = self._on_rows(predicted)[fold.places]
        return predictions

    @cached_property
    def smooth_lead(self) -> float:
        """In standard errors: how clearly the smoother beats the best size of the paths on held-out rows."""
        if self.additive:
            return self.additive.smooth_lead
        paths = self.validation.squared_errors(self.validation.held_out[:, self.validation.best_size]).mean(axis=0)
        return lead(self.validation.squared_errors(self._held_out(self._smooth_by_fold)), paths)

    @cached_property
    def _smooth_share(self) -> float:
        # The smoother takes the rows of a group for independent evidence.
        if self.validation.grouped and self.smooth_lead <= 0:
            return 0.0
        smooth, paths = (
            self.validation.squared_errors(self._held_out(by_fold)).sum() + 1e-300
            for by_fold in (self._smooth_by_fold, self._paths_by_fold)
        )
        ratio = min(smooth / paths, 1e6)
        # Heavy tails make the ratio noisy, so between additive models only a large one moves the share from 2/3.
        return float(1 / (1 + ratio**3) if self.additive else 1 / (1 + 0.5 * max(ratio / 1.5, 1) ** 3))

    def _blend(self, smooth: np.ndarray, paths: np.ndarray) -> np.ndarray:
        return self._smooth_share * smooth + (1 - self._smooth_share) * paths

    @cached_property
    def held_out(self) -> np.ndarray:
        """The average's own held-out predictions."""
        return self._blend(self._held_out(self._smooth_by_fold), self._held_out(self._paths_by_fold))

    def _follow(self, w: np.ndarray, target: np.ndarray) -> Following:
        problem = self.validation.problem
        variance = float(w @ (self._on_rows(target) - problem.y) ** 2) / np.count_nonzero(w) + 1e-14
        listed = CURVED_PRICES if self.smooth_lead > 0 else SHARP_PRICES
        prices = Prices(*(max(price, LEAST_SHARE * problem.rows) for price in listed))
        plan = self.validation.plan
        plan = replace(plan, edge=min(FOLLOWER_EDGE, plan.edge), spaced=True, prices=prices, least_variance=variance)
        plan = replace(plan, weak_gain=prices.knot, patience=2.0)
        # Near twins can cancel within the data and part wildly at a probe, which is not to be followed.
        seen = problem.y[w > 0]
        target = target.clip(seen.min() - np.ptp(seen), seen.max() + np.ptp(seen))
        if problem.anchored:
            target = np.append(target[:-1], problem.y[-1])
        path = find_path(self._candidates, replace(self._probed, y=target, w=np.append(self._probes.w, w)), plan)
        by_piece = np.array([prices.of(piece) for piece in path.pieces])
        costs = [by_piece[path.members[size, :size]].sum() for size in range(path.longest + 1)]
        return Following(path, plan, path.forced + int((path.errors / variance + costs)[path.forced :].argmin()))

    def follow(self) -> Following:
        paths, source = np.mean(self._paths_by_fold, axis=0), self.additive or self
        smooth = source._smoother.fit(source.validation.problem, self._on_rows(paths))
        return self._follow(self.validation.problem.w, self._blend(smooth.predict(self._probed), paths))

    def followed_held_out(self) -> np.ndarray:
        """Held-out predictions of the whole procedure: each fold's own equation, following its own average."""
        by_fold = []
        folds = zip(self.validation.first_repeat, self._smooth_by_fold, self._paths_by_fold, strict=False)
        for fold, smooth, paths in folds:
            following = self._follow(fold.path.problem.w, self._blend(smooth, paths))
            by_fold.append(following.path.predict(following.path.coefficients[following.size], self._probed))
        return self._held_out(by_fold)

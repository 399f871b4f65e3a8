"""The inner folds, and what a search learns from them: the held-out error at every size."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splr.search.candidates import Candidates
from splr.search.least_squares import Fit
from splr.search.paths import Path, Plan, find_path
from splr.search.problem import Problem
from splr.threads import in_threads

#: Below this many rows one split is too noisy: five folds are drawn three times over. From it on, four folds do.
SMALL_TABLE = 500
#: Flattens the weights over sizes, which a likelihood alone would put on the one size that was luckiest.
TEMPERATURE = 3.0


class Fold(NamedTuple):
    repeat: int
    #: Its rows, as places among all that are held out.
    places: np.ndarray
    #: Found without them.
    path: Path


def draw_folds(y: np.ndarray, groups: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    """Repeats x rows: the fold that holds each row out. Every fold gets a like spread of the target."""
    folds, repeats = (5, 3) if len(y) < SMALL_TABLE else (4, 1)
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
        y = np.bincount(groups, y) / np.bincount(groups)
    if len(y) <= folds:
        folds, repeats = len(y), 1
    blocks = np.tile(np.arange(folds), (repeats, len(y) // folds + 1, 1))
    assigned = np.empty((repeats, len(y)), dtype=np.intp)
    # NumPy's default sort orders ties differently on different processors.
    assigned[:, y.argsort(kind="stable")] = random.permuted(blocks, axis=2).reshape(repeats, -1)[:, : len(y)]
    return assigned if groups is None else assigned[:, groups]


@dataclass(frozen=True)
class CrossValidation:
    """Each fold repeats the whole forward search, so no held-out row has helped to choose a knot."""

    candidates: Candidates
    plan: Plan
    #: Repeats x rows: the fold that holds each row out, or -1 if none does.
    assigned: np.ndarray
    grouped: bool
    #: By repeat and fold. Shared with the pilot, so that its one fold is searched once.
    searched: dict[tuple[int, int], Path] = field(default_factory=dict)

    @property
    def problem(self) -> Problem:
        return self.candidates.problem

    @cached_property
    def pilot(self) -> "CrossValidation | None":
        """The first fold alone, if it holds out enough independent rows to judge by."""
        if self.grouped or self.problem.rows < SMALL_TABLE:
            return None
        return replace(self, assigned=np.where(self.assigned[:1] == 0, 0, -1))

    def held_out_of(self, finish: Callable[[Path], Fit]) -> np.ndarray:
        """Held-out predictions of the fit that `finish` makes from each fold's path."""
        predictions = np.empty(len(self.rows))
        for _, places, path in self.first_repeat:
            predictions[places] = finish(path).predict(self.problem.take(self.rows[places]))
        return predictions

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows that are held out."""
        return np.flatnonzero(self.assigned[0] >= 0)

    @cached_property
    def folds(self) -> list[Fold]:
        def search(fold: tuple[int, int]) -> Fold:
            held = self.assigned[fold[0]] == fold[1]
            if fold not in self.searched:
                self.searched[fold] = find_path(
                    self.candidates, replace(self.problem, w=self.problem.w * ~held), self.plan
                )
            return Fold(fold[0], np.flatnonzero(held[self.rows]), self.searched[fold])

        folds = [(repeat, fold) for repeat in range(len(self.assigned)) for fold in range(self.assigned.max() + 1)]
        return in_threads(search, folds, self.problem.threads)

    @property
    def first_repeat(self) -> list[Fold]:
        return [fold for fold in self.folds if fold.repeat == 0]

    @cached_property
    def longest(self) -> int:
        return max(fold.path.longest for fold in self.folds)

    @cached_property
    def held_out(self) -> np.ndarray:
        """Repeats x sizes x held-out rows."""
        predictions = np.empty((len(self.assigned), self.longest + 1, len(self.rows)))
        for repeat, places, path in self.folds:
            own = path.predict(path.padded(self.longest), self.problem.take(self.rows[places]))
            predictions[repeat][:, places] = own
        return predictions

    def squared_errors(self, held_out: np.ndarray) -> np.ndarray:
        errors = held_out - self.problem.y[self.rows]
        errors *= errors
        errors *= self.problem.w[self.rows]
        return errors

    @cached_property
    def errors(self) -> np.ndarray:
        """The held-out mean squared error at each size; infinite for a size too small to hold the forced terms."""
        errors = self.squared_errors(self.held_out).mean(axis=(0, 2))
        errors[: max(fold.path.forced for fold in self.folds)] = np.inf
        return errors + 1e-14

    @property
    def best_size(self) -> int:
        return int(self.errors.argmin())

    @cached_property
    def size_weights(self) -> np.ndarray:
        weights = (self.errors.min() / self.errors) ** (self.problem.rows / 2 / TEMPERATURE)
        return weights / weights.sum()

    def averaged(self, path: Path) -> np.ndarray:
        """One fold's coefficients, averaged over the sizes that did well."""
        return self.size_weights @ path.padded(self.longest)

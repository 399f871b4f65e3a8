"""Carry out a plan: each learner once per fold and once on all the rows, then the ensembles from their predictions."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from automl.models.ensembles import (
    Average,
    SecondStage,
    cross_fit,
    fit_second_stage,
    inner_predictions,
    needs_nesting,
    nested_fit,
)
from automl.models.fitting import Fitted, fit_spec
from automl.models.rows import Table
from automl.models.spec import Spec
from automl.progress import Progress
from automl.search.lineups import Entrant
from automl.search.plan import Plan
from automl.search.workers import Failure, Halt, Runner
from automl.validation import Ranker, fit_keyword
from automl.validation.fitting import UNWEIGHTED_NOTE

_SECONDS_BETWEEN_STANDINGS = 1.0


@dataclass
class Results:
    """By model: its held-out and training predictions, its fit to all the rows, and what the leaderboard should add."""

    held_out: dict[str, np.ndarray] = field(default_factory=dict)
    training: dict[str, np.ndarray] = field(default_factory=dict)
    fitted: dict[str, Fitted] = field(default_factory=dict)
    second_stages: dict[str, tuple[tuple[str, ...], SecondStage]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    derived: Any = None


def _fit_fold(spec: Spec, own: Any, number: int | None, seed: int, table: Table) -> tuple[np.ndarray, Any]:
    rows, held = table.fold(number)
    fitted = fit_spec(spec, rows, seed, own)
    predicted = fitted.predict(held)
    if not np.isfinite(predicted).all():
        raise ValueError("some of its predictions are blank or infinite")
    return predicted, (fitted, rows.derived) if number is None else None


def _fit_ensemble(final: Spec | None, members: pd.DataFrame, seed: int, table: Table) -> tuple[np.ndarray, SecondStage]:
    fit = partial(fit_second_stage, final, table=table, seed=seed)
    return cross_fit(fit, members, table, seed), fit(members)


def _fit_nested(
    final: Spec | None, members: pd.DataFrame, inside: list[np.ndarray], seed: int, table: Table
) -> tuple[np.ndarray, SecondStage]:
    return nested_fit(final, members, inside, table, seed), fit_second_stage(final, members, table, seed)


class Run:
    def __init__(
        self, plan: Plan, table: Table, ranker: Ranker, seed: int, progress: Callable[[Progress], None] | None
    ) -> None:
        self.plan, self.table, self.ranker, self.seed, self.progress = plan, table, ranker, seed, progress
        self.results = Results()
        self.folds: list[int | None] = [None, *range(len(table.folds.splits))]
        self.learners = sorted(filter(self._takes_part, plan.learners), key=self._cost)
        self.ensembles = list(filter(self._takes_part, plan.ensembles))
        self.done, self.total = 0, len(self.learners) * len(self.folds) + len(self.ensembles)
        self.next_standing = 0.0

    def carry_out(self, runner: Runner, halt: Halt) -> Results:
        self._fit_learners(runner)
        self._fit_ensembles(runner)
        for name in self.plan.families.keys() - self.results.held_out.keys():
            self.results.notes.setdefault(name, f"{halt.reason or 'The search ended'} before it had finished.")
        return self.results

    def predictions(self, names: list[str] | tuple[str, ...], training: bool = False) -> pd.DataFrame:
        """Those of the named models that have finished, a column each, indexed by row position."""
        source = self.results.training if training else self.results.held_out
        index = self.table.shown if training else self.table.folds.tested
        return pd.DataFrame({name: source[name] for name in names if name in source}, index=index, copy=False)

    def _cost(self, entrant: Entrant) -> float:
        return self.plan.learner(entrant).cost * (1 + 2 * (entrant.spec.n_trials if entrant.spec else 0))

    def _takes_part(self, entrant: Entrant) -> bool:
        learner, (n_rows, n_inputs) = self.plan.learner(entrant), self.table.frame.shape
        for count, most, what in ((n_rows, learner.most_rows, "rows"), (n_inputs, learner.most_inputs, "inputs")):
            if most is not None and count > most:
                self.results.notes[entrant.name] = f"Sat out: too slow above {most:,} {what}."
                return False
        return True

    def _fit_learners(self, runner: Runner) -> None:
        jobs = [(one, number) for one in self.learners for number in self.folds]
        tasks = [
            partial(_fit_fold, one.spec, self.plan.extra.get(one.name), k, self.seed) for one, k in jobs if one.spec
        ]
        parts: dict[str, dict[int | None, Any]] = defaultdict(dict)
        for position, result in runner(tasks):
            entrant, number = jobs[position]
            parts[entrant.name][number] = result
            if len(parts[entrant.name]) == len(self.folds):
                found = parts.pop(entrant.name)
                self._keep_learner(entrant, [found[number] for number in self.folds])
            self._step(f"{entrant.name}: " + ("all rows" if number is None else f"fold {number + 1}"))

    def _keep_learner(self, entrant: Entrant, folds: list[Any]) -> None:
        name, results = entrant.name, self.results
        if failures := [result for result in folds if isinstance(result, Failure)]:
            results.notes[name] = str(failures[0])
            return
        results.training[name], (results.fitted[name], results.derived) = folds[0]
        results.held_out[name] = np.concatenate([predicted for predicted, _ in folds[1:]])
        learner, n_rows, remarks = self.plan.learner(entrant), len(self.table.y), []
        if learner.sample_rows is not None and n_rows > learner.sample_rows:
            remarks.append(f"Learnt from a sample of {learner.sample_rows:,} rows.")
        if learner.remark is not None and n_rows >= learner.remark[0]:
            remarks.append(learner.remark[1])
        if self.table.weight is not None and not fit_keyword(results.fitted[name].estimator, "sample_weight"):
            remarks.append(UNWEIGHTED_NOTE)
        results.notes[name] = " ".join(remarks)

    def _fit_ensembles(self, runner: Runner) -> None:
        """Votes and the blend take no time, so they are made here, and even after a halt."""
        finished = tuple(one.name for one in self.plan.learners if one.name in self.results.held_out)
        stacks = []
        for one in self.ensembles:
            members = finished if one.family == "blend" else one.members
            if lacking := [name for name in members if name not in finished]:
                self.results.notes[one.name] = f"Needs {lacking[0]}, which has no result."
                self._step(one.name)
            elif one.family == "voting":
                vote = Average(np.full(len(members), 1 / len(members)))
                self._keep_ensemble(one, members, (vote.predict(self.predictions(members)), vote))
            elif one.family == "stacking":
                stacks.append(one)
            elif members:
                self._keep_ensemble(one, members, _fit_ensemble(None, self._members(members), self.seed, self.table))
        if needs_nesting(self.table):
            stacks, tasks = self._nested(stacks, runner)
        else:
            tasks = [partial(_fit_ensemble, one.spec, self._members(one.members), self.seed) for one in stacks]
        for position, result in runner(tasks):
            self._keep_ensemble(stacks[position], stacks[position].members, result)

    def _nested(self, stacks: list[Entrant], runner: Runner) -> tuple[list[Entrant], list[Any]]:
        """The stacks that can be scored and a task for each, once their members are cross-validated in every fold."""
        wanted, numbers = {name for one in stacks for name in one.members}, range(len(self.table.folds.splits))
        specs = {one.name: one.spec for one in self.plan.learners if one.spec and one.name in wanted}
        jobs = [(name, k) for name in specs for k in numbers]
        fits = [partial(inner_predictions, specs[name], self.plan.extra.get(name), k, self.seed) for name, k in jobs]
        found = {jobs[position]: result for position, result in runner(fits)}
        ready, tasks = [], []
        for one in stacks:
            parts: list[list[Any]] = [[found.get((name, k)) for name in one.members] for k in numbers]
            if failures := [part for fold in parts for part in fold if isinstance(part, Failure)]:
                self._keep_ensemble(one, one.members, failures[0])
            elif all(part is not None for fold in parts for part in fold):
                inside = [np.column_stack(fold) for fold in parts]
                ready.append(one)
                tasks.append(partial(_fit_nested, one.spec, self._members(one.members), inside, self.seed))
        return ready, tasks

    def _members(self, names: tuple[str, ...], training: bool = False) -> pd.DataFrame:
        """A second stage knows its members by position."""
        return self.predictions(names, training).set_axis(range(len(names)), axis=1)

    def _keep_ensemble(self, entrant: Entrant, members: tuple[str, ...], result: Any) -> None:
        if isinstance(result, Failure):
            self.results.notes[entrant.name] = str(result)
        else:
            self.results.held_out[entrant.name], second_stage = result
            self.results.training[entrant.name] = second_stage.predict(self._members(members, training=True))
            self.results.second_stages[entrant.name] = members, second_stage
        self._step(entrant.name)

    def _step(self, label: str) -> None:
        self.done += 1
        if self.progress is None:
            return
        standing, now = None, time.monotonic()
        families = {name: family for name, family in self.plan.families.items() if name in self.results.held_out}
        if families and now >= self.next_standing:
            standing = self.ranker.leaderboard(self.predictions(list(families)), families, notes=self.results.notes)
            self.next_standing = now + max(_SECONDS_BETWEEN_STANDINGS, 20 * (time.monotonic() - now))
        self.progress(Progress(self.done, self.total, label, standing))

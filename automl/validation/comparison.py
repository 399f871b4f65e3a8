"""Validate any estimators on shared folds."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from automl.progress import Progress, Stopped
from automl.validation.fitting import UNWEIGHTED_NOTE, checked_target, failure_note, fit_estimator, fit_keyword, take
from automl.validation.plan import Folds, Validation
from automl.validation.ranking import Ranker
from splr.errors import InputError
from splr.inputs import weight_values

BASELINES = ("mean", "straight line")


@dataclass(frozen=True, eq=False)
class Comparison:
    """`held_out` and `training` have a column a model, on the index of the inputs.

    `models` were fitted on all the rows. `errors` holds what each failed model raised.
    """

    leaderboard: pd.DataFrame
    held_out: pd.DataFrame
    training: pd.DataFrame
    folds: Folds
    models: dict[str, Any]
    errors: dict[str, Exception]


@dataclass(frozen=True, eq=False)
class _Table:
    X: Any
    y: Any
    weight: np.ndarray | None
    folds: Folds

    def fit_and_predict(self, estimator: Any, train: np.ndarray, test: np.ndarray) -> tuple[Any, np.ndarray]:
        X, y, weight = take(self.X, train), take(self.y, train), take(self.weight, train)
        fitted = fit_estimator(estimator, X, y, weight, self.folds.groups_for(train))
        return fitted, np.asarray(fitted.predict(take(self.X, test)), dtype=float).reshape(len(test))


def compare(
    estimators: Mapping[str, Any],
    X: Any,
    y: Any,
    validation: Validation | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    baseline: pd.Series | None = None,
    unsafe: str = "over",
    rank_by: str = "rmse",
    n_jobs: int | None = -1,
    random_state: int | None = 0,
    progress: Callable[[Progress], None] | None = None,
    stop: threading.Event | None = None,
) -> Comparison:
    """Fit each estimator on every fold and on all the rows, and rank them by their held-out predictions.

    `baseline` is a named column of ready predictions, such as a design code's. A model that raises stays on the
    leaderboard with its reason, unless all do. A stop keeps the models that have finished.
    """
    target = checked_target(y, len(X))
    weight = weight_values(sample_weight, len(X))
    folds = (validation or Validation()).split(X, target, groups, random_state)
    folds.check_fits(len(estimators))
    ranker = Ranker(target, folds.units, weight, unsafe, rank_by, random_state)
    table = _Table(X, y if isinstance(y, pd.Series) else target, weight, folds)
    models, parts, errors = _fit_all(estimators, table, n_jobs, progress, stop)

    finished = [name for name in estimators if len(parts[name]) == 1 + len(folds.splits)]
    if not finished:
        raise next(iter(errors.values()), Stopped("Stopped before any model had finished."))
    held_out = pd.DataFrame({name: np.concatenate(parts[name][1:]) for name in finished}, index=folds.tested)
    training = pd.DataFrame({name: parts[name][0] for name in models}, index=pd.RangeIndex(len(target)))
    families = {name: "baseline" if name in BASELINES else "single" for name in estimators}
    notes = {name: "Stopped before it finished." for name in estimators if name not in finished}
    notes |= {name: failure_note(error) for name, error in errors.items()}
    if weight is not None:
        unweighted = [name for name in finished if not fit_keyword(estimators[name], "sample_weight")]
        notes |= dict.fromkeys(unweighted, UNWEIGHTED_NOTE)
    if baseline is not None:
        name, values, notes[name] = given_predictions(baseline, len(target), families)
        families[name], held_out[name], training[name] = "baseline", values[folds.tested], values
    index = X.index if isinstance(X, pd.DataFrame) else training.index
    board = ranker.leaderboard(held_out, families, training, notes)
    return Comparison(board, folds.per_row(held_out, index), training.set_axis(index), folds, models, errors)


def given_predictions(column: Any, n_rows: int, taken: Mapping[str, str]) -> tuple[str, np.ndarray, str]:
    """A column of ready predictions as a leaderboard entry: a name that no model has, its values, and its note."""
    series = pd.Series(column)
    if len(series) != n_rows:
        raise InputError(f"The baseline has {len(series)} predictions for {n_rows} rows: give one for each row.")
    name = "design code" if series.name is None else str(series.name)
    values = pd.to_numeric(series, errors="coerce").to_numpy(dtype=float)
    note = "Given, not fitted."
    if lacking := int((~np.isfinite(values)).sum()):
        note = f"Given, but without a number in {lacking:,} of the rows. Fill or leave out those rows to compare it."
    return f"{name} (given)" if name in taken else name, values, note


def _fit_all(
    estimators: Mapping[str, Any],
    table: _Table,
    n_jobs: int | None,
    progress: Callable[[Progress], None] | None,
    stop: threading.Event | None,
) -> tuple[dict[str, Any], dict[str, list[np.ndarray]], dict[str, Exception]]:
    """Each model fitted on all rows; its predictions of those, then of each fold; and the first error of each."""
    everything = np.arange(len(table.y))
    splits = [(everything, everything), *table.folds.splits]
    tasks = [(name, number) for name in estimators for number in range(len(splits))]
    models: dict[str, Any] = {}
    parts: dict[str, list[np.ndarray]] = {name: [] for name in estimators}
    errors: dict[str, Exception] = {}

    def attempt(name: str, number: int) -> tuple[Any, np.ndarray] | Exception | None:
        if name in errors or (stop is not None and stop.is_set()):
            return None
        try:
            return table.fit_and_predict(estimators[name], *splits[number])
        except Exception as error:  # Whatever one learner raises, the others must finish.
            return error

    # Threads start at once and share the table; the piecewise kernels and most learners release the GIL.
    pool = Parallel(n_jobs, require="sharedmem", return_as="generator", batch_size=1)
    results = pool(delayed(attempt)(*task) for task in tasks)
    for done, (result, (name, number)) in enumerate(zip(results, tasks, strict=True), start=1):
        if isinstance(result, Exception):
            errors.setdefault(name, result)
        elif result is not None and len(parts[name]) == number:
            parts[name].append(result[1])
            models.setdefault(name, result[0])
        if progress is not None:
            progress(Progress(done, len(tasks), f"{name}: " + (f"fold {number}" if number else "all rows")))
    return models, parts, errors

"""Second stages, as functions of the members' held-out predictions, and how to score them without a leak."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from automl.models.fitting import Fitted, fit_spec
from automl.models.rows import Rows, Table
from automl.models.spec import Spec

_SMALLEST_WEIGHT = 0.01
_MOST_DRAWS = 10
_MOST_SPLITS_REUSED = 30
_SAFE_UNITS_IN_A_FOLD = 50


def blend_weights(predicted: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """Weights for the columns of `predicted`, none negative and summing to one, that give a small squared error.

    Least squares alone would let a few wild rows, and luck, decide. So rows on which the members err or disagree
    far more than usual count for less, and a penalty spreads the weight over members that do about equally well.
    Both guards fade as the rows grow in number.
    """
    errors = predicted - y[:, None]
    weight = np.ones(len(y)) if weight is None else weight
    n_rows = weight.sum() ** 2 / (weight @ weight)
    first = _on_simplex(errors, weight, 0.3)
    centre = errors @ first
    wildness = np.abs(centre) + errors.std(axis=1)
    usual = np.median(wildness[weight > 0]) * max(2, n_rows**0.5 / 15)
    calm = np.divide(usual, wildness, out=np.ones(len(y)), where=(wildness > usual) & (usual > 0))
    shares = _on_simplex(errors, weight * calm**2, 3 / n_rows**0.5)
    shares[shares < min(_SMALLEST_WEIGHT, shares.max())] = 0
    return shares / shares.sum()


def _on_simplex(errors: np.ndarray, weight: np.ndarray, penalty: float) -> np.ndarray:
    """Minimise w'Gw + penalty * sum(w² diag G) over the simplex, where G holds the errors' mean products."""
    gram = (errors.T * weight) @ errors
    sizes = np.sqrt(gram.diagonal())
    if sizes.min() == 0:
        return np.eye(len(sizes))[sizes.argmin()]
    # With v = w * sizes this is the least |Lv| on a plane, and rescaling a non-negative solution puts it on the plane.
    root = np.linalg.cholesky(gram / np.outer(sizes, sizes) + penalty * np.eye(len(sizes))).T
    solution = nnls(np.vstack([root, sizes.min() / sizes]), np.append(np.zeros(len(sizes)), 1.0))[0] / sizes
    return solution / solution.sum()


@dataclass(frozen=True, eq=False)
class Average:
    weights: np.ndarray

    def predict(self, members: pd.DataFrame) -> np.ndarray:
        return members.to_numpy() @ self.weights


SecondStage = Average | Fitted


def fit_second_stage(final: Spec | None, members: pd.DataFrame, table: Table, seed: int) -> SecondStage:
    """Fit the learner `final`, or else the blend, to held-out predictions whose index gives the table's rows."""
    if table.weight is not None:
        members = members[table.weight[members.index] > 0]
    if final is not None:
        return fit_spec(final, _as_rows(members[~members.index.duplicated()], table), seed)
    # The weights owe something to the luck of the folds, so where those are drawn several times they are averaged.
    draw = members.groupby(level=0).cumcount().to_numpy()
    draws = [_as_rows(members[draw == number], table) for number in range(min(draw.max() + 1, _MOST_DRAWS))]
    return Average(np.mean([blend_weights(one.frame.to_numpy(), one.y, one.weight) for one in draws], axis=0))


def _as_rows(members: pd.DataFrame, table: Table) -> Rows:
    members = members.sort_index()
    rows = members.index.to_numpy()
    weight = None if table.weight is None else table.weight[rows] / table.weight[rows].mean()
    return Rows(members, table.y[rows], weight, table.folds.units[rows], None, table.validation)


def cross_fit(fit: Callable[[pd.DataFrame], SecondStage], members: pd.DataFrame, table: Table, seed: int) -> np.ndarray:
    """A second stage's prediction of each held-out row, from a fit that never saw that row or its group.

    Where nothing was held out before, as in the first step of a rolling origin, the members' median stands in.
    """
    predicted = np.median(members.to_numpy(), axis=1)
    counted = np.ones(len(members), dtype=bool) if table.weight is None else table.weight[members.index] > 0
    for learning, places in _second_splits(table, seed):
        known = members[np.isin(members.index, learning) & counted]
        if len(known) > 1:
            predicted[places] = fit(known).predict(members.iloc[places])
    return predicted


def needs_nesting(table: Table) -> bool:
    """Whether a stack scored by `cross_fit` could read the held-out targets back from its members.

    A member that has not seen a fold moves away from that fold's targets, by the same rule in every fold, and a stack
    can learn the rule. A fold of many units averages the effect away, and in time order there is none.
    """
    folds = table.folds
    if folds.ordered or len(folds.splits) == 1:
        return False
    per_split = np.mean([len(np.unique(folds.units[test])) for _, test in folds.splits])
    return bool(per_split < _SAFE_UNITS_IN_A_FOLD)


def inner_predictions(spec: Spec, own: Any, number: int, seed: int, table: Table) -> np.ndarray:
    """A member's held-out predictions within one fold's learning rows; empty if those cannot be split."""
    inner = table.fold(number)[0].inner(seed)
    if inner is None:
        return np.empty(0)
    folds = map(inner.fold, range(len(inner.folds.splits)))
    return np.concatenate([fit_spec(spec, rows, seed, own).predict(held) for rows, held in folds])


def nested_fit(
    final: Spec | None, members: pd.DataFrame, inside: list[np.ndarray], table: Table, seed: int
) -> np.ndarray:
    """A stack's prediction of each fold, learnt from `inside`: its members' `inner_predictions` for that fold."""
    predicted, end = np.median(members.to_numpy(), axis=1), 0
    for number, (_, test) in enumerate(table.folds.splits):
        start, end = end, end + len(test)
        if (inner := table.fold(number)[0].inner(seed)) is not None:
            stage = fit_second_stage(final, pd.DataFrame(inside[number], index=inner.folds.tested), inner, seed)
            predicted[start:end] = stage.predict(members.iloc[start:end])
    return predicted


def _second_splits(table: Table, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from, and the places to predict among all the held-out predictions laid end to end."""
    folds, tested = table.folds, table.folds.tested
    if 1 < len(folds.splits) <= _MOST_SPLITS_REUSED:
        ends = np.cumsum([len(test) for _, test in folds.splits])
        return [(train, np.arange(end - len(test), end)) for (train, test), end in zip(folds.splits, ends, strict=True)]
    # One held-out part, or very many: the held-out rows get five folds of their own.
    rows = np.unique(tested)
    if not np.ptp(folds.units[rows]):
        return []
    inner = table.validation.inner(5).split(rows, table.y[rows], folds.units[rows], seed)
    return [(rows[train], np.flatnonzero(np.isin(tested, rows[test]))) for train, test in inner.splits]

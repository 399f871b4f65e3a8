"""Fit one learner to some rows: tune it inside them if it has values to try, prepare them, and fit."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import gen_batches

from automl.halting import checkpoint, map_in_threads
from automl.learners import LEARNERS, Learner
from automl.learners.interruptible import fit_interruptibly
from automl.models.rows import Rows, Table
from automl.models.spec import WRAPPED, Spec, make_estimator
from automl.models.tuning import run_trials
from automl.preparation import InputSteps, Selection, TargetSteps
from automl.validation import fit_keyword, take

#: How a regressor that the user brings is treated: prepared inputs, and the target in its own units.
USERS_OWN = Learner("single", "", cost=50)
_BATCH = 10_000


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fitted learner. `spec` has the settings that tuning chose, and `trials` all that it tried, with their RMSE."""

    spec: Spec
    estimator: Any
    inputs: InputSteps | Selection | None = None
    target: TargetSteps | None = None
    trials: list[tuple[dict[str, Any], float]] = field(default_factory=list)

    def predict(self, frame: pd.DataFrame, n_jobs: int | None = None) -> np.ndarray:
        """In batches, because the prepared rows can be hundreds of columns wider than the frame."""
        if len(frame) > _BATCH:
            batches = [frame.iloc[rows] for rows in gen_batches(len(frame), _BATCH)]
            return np.concatenate(map_in_threads(self.predict, batches, n_jobs))
        checkpoint()
        X = frame if self.inputs is None else self.inputs.transform(frame)
        predicted = np.asarray(self.estimator.predict(X), dtype=float).reshape(len(frame))
        return predicted if self.target is None else self.target.back(predicted)


def fit_spec(spec: Spec, rows: Rows, seed: int, own: Any = None) -> Fitted:
    """`own` is the user's regressor, when the spec names one and not a learner of the catalogue."""
    trials = _trials(spec, rows, seed, own) if spec.choices else []
    first = {name: values[0] for name, values in spec.choices.items()}
    chosen = min(trials, key=lambda trial: trial[1])[0] if trials else first
    return replace(_fit_settled(spec.settled(chosen), rows, seed, own), trials=trials)


def _fit_settled(spec: Spec, rows: Rows, seed: int, own: Any) -> Fitted:
    checkpoint()
    learner, preparation = LEARNERS[spec.learner] if own is None else USERS_OWN, spec.preparation
    if learner.takes == "own" and preparation.scaling != "yeo-johnson" and preparation.selection not in ("pca", "ica"):
        preparation = replace(preparation, scaling="none")
    inputs, target, X, y, weight, groups = None, None, rows.frame, rows.y, rows.weight, rows.groups
    if learner.takes != "frame":
        inputs, X = rows.prepared(preparation, learner.many_dummies)
        target, y = rows.target(preparation.target, learner.takes == "standard" and own is None)
    size = min(len(y), learner.sample_rows or len(y))
    if size < len(y):
        sample = np.sort(np.random.default_rng(seed).choice(len(y), size, replace=False))
        X, y, weight, groups = (take(part, sample) for part in (X, y, weight, groups))

    if own is None:
        estimator = make_estimator(spec.learner, *X.shape)
        in_order = {"validation": rows.validation.inner()} if rows.validation.ordered else {}
        _set_where_known(estimator, {"random_state": seed, "n_jobs": 1, **in_order})
    else:
        estimator, X = clone(own), X.copy()
        unseeded = [name for name, value in estimator.get_params().items() if value is None]
        estimator.set_params(**{name: seed for name in unseeded if name.endswith("random_state")})
    estimator.set_params(**spec.settings)
    given = {"sample_weight": weight, "groups": groups}
    extras = {key: part for name, part in given.items() if part is not None and (key := fit_keyword(estimator, name))}
    fit_interruptibly(estimator, X, y, extras)
    return Fitted(spec, estimator, inputs, target)


def _set_where_known(estimator: Any, settings: dict[str, Any]) -> None:
    known = estimator.get_params(deep=False)
    estimator.set_params(**{name: value for name, value in settings.items() if name in known})


def _trials(spec: Spec, rows: Rows, seed: int, own: Any) -> list[tuple[dict[str, Any], float]]:
    wraps = LEARNERS[spec.learner].wraps if own is None else None
    if wraps and all(name.startswith(WRAPPED) for name in spec.choices):
        # The wrapped learner is tuned alone, and so only once for itself and all that wrap it.
        alone = replace(spec, learner=wraps, settings=_unwrapped(spec.settings), choices=_unwrapped(spec.choices))
        found = _trials(alone, rows, seed, None)
        return [({WRAPPED + name: value for name, value in tried.items()}, rmse) for tried, rmse in found]
    inner = rows.inner(seed)
    if inner is None:
        return []
    if repr(spec) not in rows.shared:
        rows.shared[repr(spec)] = run_trials(
            spec.choices, spec.tuning, spec.n_trials, lambda tried: _rmse(spec.settled(tried), inner, seed, own), seed
        )
    return rows.shared[repr(spec)]


def _unwrapped(settings: dict[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(WRAPPED): value for name, value in settings.items() if name.startswith(WRAPPED)}


def _rmse(spec: Spec, table: Table, seed: int, own: Any) -> float:
    try:
        folds = map(table.fold, range(len(table.folds.splits)))
        predicted = np.concatenate([_fit_settled(spec, rows, seed, own).predict(held) for rows, held in folds])
    except Exception:  # One bad value must not end the tuning. If all are bad, the final fit raises the reason.
        return np.inf
    tested = table.folds.tested
    weight = None if table.weight is None else table.weight[tested]
    return float(np.nan_to_num(np.sqrt(np.average((predicted - table.y[tested]) ** 2, weights=weight)), nan=np.inf))

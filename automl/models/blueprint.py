"""A leaderboard row as plain data, and the scikit-learn regressor that such data describes."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from automl.halting import map_in_threads
from automl.learners import LEARNERS
from automl.models.ensembles import Average, SecondStage, fit_second_stage
from automl.models.fitting import Fitted, fit_spec
from automl.models.gate import Columns, checked_table, seed_from
from automl.models.quiet import quiet_single_threaded
from automl.models.rows import Rows, Table
from automl.models.spec import Spec, learner_named, split_settings
from automl.preparation import Preparation
from automl.validation import BASELINES, Folds, Validation, failure_note
from automl.validation.units import group_units
from splr.errors import InputError
from splr.inputs import training_frame
from splr.records import read_record


@dataclass(frozen=True)
class Blueprint:
    """Members that are averaged by `weights`, or stacked under `final` on the folds of `validation`."""

    members: tuple[Spec, ...]
    weights: tuple[float, ...] = (1.0,)
    final: Spec | None = None
    validation: Validation = field(default_factory=Validation)
    random_state: int = 0

    def __post_init__(self) -> None:
        if not self.members or len(self.weights) != (0 if self.final else len(self.members)):
            raise ValueError("it needs members, and either a weight for each or a second stage")

    def to_dict(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self), default=lambda number: number.item()))


class Model(RegressorMixin, BaseEstimator):
    """Any model of a leaderboard, ready for frames with text columns and blanks. `build` makes one.

    Once fitted, `members_` holds the fitted learners and `second_stage_` what combines them. It uses one thread
    unless `n_jobs` is set, since it is often fitted inside folds that already share the cores.
    """

    def __init__(
        self, blueprint: Blueprint, derive: Any = None, extra: Mapping[str, Any] | None = None, n_jobs: int | None = 1
    ) -> None:
        self.blueprint = blueprint
        self.derive = derive
        self.extra = extra
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        columns, frame, target, weight = checked_table(X, y, sample_weight)
        plan, table = self.blueprint, self._table(frame, target, weight, groups)
        with quiet_single_threaded():
            rows = table.fold(None)[0]
            members = self._fit_members(rows)
            second: SecondStage = Average(np.array(plan.weights))
            if plan.final is not None:
                second = fit_second_stage(plan.final, self._held_out(table), table, plan.random_state)
        return self.adopt(columns, rows.derived, members, second)

    def adopt(self, columns: Columns, derived: Any, members: list[Fitted], second_stage: SecondStage) -> Self:
        """Become fitted from parts that a search has already fitted."""
        self.columns_, self.derived_, self.members_, self.second_stage_ = columns, derived, members, second_stage
        self.n_features_in_ = len(columns.inputs)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        frame = self.columns_.frame(X)
        if not len(frame):
            return np.empty(0)
        if self.derived_ is not None:
            frame = training_frame(self.derived_.transform(frame))
        with quiet_single_threaded():
            members = np.column_stack([member.predict(frame, self.n_jobs) for member in self.members_])
            return self.second_stage_.predict(pd.DataFrame(members))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_members(self, rows: Rows) -> list[Fitted]:
        def fit(spec: Spec) -> Fitted:
            try:
                return fit_spec(spec, rows, self.blueprint.random_state, (self.extra or {}).get(spec.learner))
            except InputError:
                raise
            except Exception as error:  # Each library has its own way to refuse a setting.
                raise InputError(f"{spec.learner} cannot be fitted like this. {failure_note(error)}") from error

        return map_in_threads(fit, self.blueprint.members, self.n_jobs)

    def _table(self, frame: pd.DataFrame, y: np.ndarray, weight: np.ndarray | None, groups: Any) -> Table:
        """With the search's own folds, so that the same rows give the same model."""
        validation = self.blueprint.validation
        if groups is not None and not group_units(groups, len(y)).any():
            groups = None
        if groups is None and "group" in validation.scheme:
            validation = replace(validation, scheme="kfold")
        plan, folds = self.blueprint, Folds([], "", np.arange(len(y)))
        never_splits = all(spec.learner in BASELINES and not spec.choices for spec in plan.members)
        if len(y) > 1 and not (never_splits and plan.final is None and self.derive is None):
            folds = validation.split(frame, y, groups, plan.random_state)
        return Table(frame, y, weight, folds, validation, self.derive)

    def _held_out(self, table: Table) -> pd.DataFrame:
        parts = []
        for rows, held in map(table.fold, range(len(table.folds.splits))):
            parts.append(np.column_stack([member.predict(held) for member in self._fit_members(rows)]))
        return pd.DataFrame(np.vstack(parts), index=table.folds.tested)


def build(blueprint: Mapping[str, Any], derive: Any = None) -> Model:
    """The unfitted model that `AutoMLRegressor.blueprint` described. Only catalogue learners can come of it."""
    plan = read_record(Blueprint, blueprint, "model blueprint")
    for spec in filter(None, [*plan.members, plan.final]):
        spec.check()
    if not 0 <= plan.random_state < 2**31:
        raise InputError(f"The saved model blueprint has the seed {plan.random_state}, which no search gives.")
    return Model(plan, derive)


def learner(
    name: str,
    settings: Mapping[str, Any] | None = None,
    preparation: Preparation | None = None,
    validation: Validation | None = None,
    random_state: int | None = 0,
) -> Model:
    """One learner of the catalogue, unfitted. Lists of values are tried on inner splits that follow `validation`."""
    name = learner_named(name)
    spec = Spec(name, *split_settings(LEARNERS[name], settings or {}), preparation=preparation or Preparation())
    spec.check()
    return Model(Blueprint((spec,), validation=validation or Validation(), random_state=seed_from(random_state)))


def baselines(derive: Any = None) -> dict[str, Model]:
    """The mean and the straight line, which any model must beat."""
    return {name: learner(name).set_params(derive=derive) for name in BASELINES}

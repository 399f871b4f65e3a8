"""Choose the target, the inputs and the rows of a fit, refusing a choice that would leak or cannot work."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from automl.columns import LearnedColumns
from knotwise.preparing.formulas import is_text, require_columns
from knotwise.preparing.steps import Prepared, in_order
from knotwise.settings import ModelColumn, RegressionSettings
from splr.errors import InputError

MIN_ROWS = 6


@dataclass(frozen=True, eq=False)
class Problem:
    prepared: Prepared
    rows: pd.DataFrame
    settings: RegressionSettings
    target: str
    inputs: list[str]
    given: list[str]
    """The columns handed to the estimator: the inputs, with learnt ones replaced by what they are learnt from."""
    derive: LearnedColumns | None
    notes: list[str]

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.rows[self.given]

    @cached_property
    def y(self) -> pd.Series:
        return self.rows[self.target].astype(float)

    @property
    def weights(self) -> pd.Series | None:
        return self._column(self.settings.weights)

    @property
    def groups(self) -> pd.Series | None:
        return self._column(self.settings.groups)

    @property
    def design_code(self) -> pd.Series | None:
        return self._column(self.settings.design_code)

    def _column(self, name: str | None) -> pd.Series | None:
        return None if name is None else self.rows[name]


def choose_target(prepared: Prepared, target: str | None, other_than: tuple[str, ...] = ()) -> str:
    """The named target, or the file's last column of numbers."""
    table = prepared.table
    if target is None:
        numbers = [name for name in prepared.source.table.select_dtypes("number") if name not in other_than]
        if not numbers:
            raise InputError("The table has no column of numbers to predict. Check how the file was read.")
        target = numbers[-1]
    require_columns([target], table.columns)
    _require_numbers(table[target], "The target")
    return target


def not_inputs(prepared: Prepared, settings: RegressionSettings) -> dict[str, str]:
    """Each column that is no input by default, with the reason. The targets are not listed."""
    targets = [choose_target(prepared, settings.target, settings.set_aside), *settings.other_targets]
    reasons = giveaways(prepared, targets) | prepared.unusable
    roles = {
        settings.groups: "names the validation groups",
        settings.weights: "holds the weights",
        settings.order: "orders the rows",
        settings.design_code: "is the design code's prediction",
    } | dict.fromkeys(settings.leave_out, "was not wanted")
    reasons |= {name: f"'{name}' {reason}." for name, reason in roles.items() if name is not None}
    return {name: reasons[name] for name in prepared.table.columns if name in reasons and name not in targets}


def giveaways(prepared: Prepared, targets: list[str]) -> dict[str, str]:
    """The columns that would hand a model its answer, with the reason."""
    outcomes = {outcome for target in targets for outcome in _outcomes(prepared, target)}
    holding = [name for name in prepared.table.columns if outcomes.intersection(prepared.made_from([name]))]
    return {name: f"'{name}' holds what the target is made from." for name in holding} | _forbidden(prepared, targets)


def _outcomes(prepared: Prepared, target: str) -> list[str]:
    """The measured column behind a computed target: the one that its formula starts with, or the last in the file."""
    first = target
    while first in prepared.formulas and prepared.formulas[first].columns:
        first = prepared.formulas[first].columns[0]
    if isinstance(column := prepared.added.get(first), ModelColumn):
        return [column.target, *_outcomes(prepared, column.target)]
    return [first, *[name for name in prepared.made_from([target]) if name not in prepared.added][-1:]]


def pose(prepared: Prepared, settings: RegressionSettings) -> Problem:
    table = prepared.table
    require_columns([*(settings.inputs or ()), *settings.set_aside], table.columns)
    target = choose_target(prepared, settings.target, settings.set_aside)
    if target == settings.design_code:
        raise InputError(f"“{target}” is the target, so it cannot be the design code's prediction too.")
    targets = [target, *(choose_target(prepared, other) for other in settings.other_targets)]
    for role, name in (("The weights column", settings.weights), ("The design-code column", settings.design_code)):
        if name is not None:
            _require_numbers(table[name], role)
    notes = [*prepared.source.notes, *prepared.notes]
    rows = _usable_rows(table, targets, settings.order, notes)
    inputs = _choose_inputs(prepared, settings, targets, notes)
    for name in inputs:
        if pd.api.types.is_float_dtype(rows[name]):
            _refuse_rows(np.isinf(rows[name]), f"“{name}” is infinite")
    if settings.weights is not None:
        weights = rows[settings.weights]
        _refuse_rows(~np.isfinite(weights) | (weights < 0), f"The weight “{settings.weights}” is blank or negative")
    given, derive = prepared.learnt(inputs, target)
    resolved = settings.changed(target=target, inputs=inputs, leave_out=())
    return Problem(prepared, rows, resolved, target, inputs, given, derive, notes)


def _require_numbers(column: pd.Series, role: str) -> None:
    if not pd.api.types.is_numeric_dtype(column):
        holds = "text" if is_text(column) else "dates"
        example = "".join(f", such as “{value}”" for value in column.dropna().head(1))
        raise InputError(f"{role} “{column.name}” holds {holds}{example}. Choose a column of numbers.")


def _refuse_rows(faulty: pd.Series, fault: str) -> None:
    if faulty.any():
        first = ", ".join(map(str, faulty[faulty].index[:5]))
        raise InputError(f"{fault} in {faulty.sum():,} row(s), starting with {first}. Correct or filter them out.")


def _forbidden(prepared: Prepared, targets: list[str]) -> dict[str, str]:
    errors = {name for name, column in prepared.added.items() if column.kind == "error"}
    reasons = {}
    for name in prepared.added:
        parts = prepared.made_from([name])
        learnt_from = [column.target for part in parts if isinstance(column := prepared.added.get(part), ModelColumn)]
        if errors.intersection([*parts, *learnt_from]):
            reasons[name] = f"'{name}' comes from a model's error, which contains the row's own target."
        elif held := [target for target in targets if target in parts]:
            reasons[name] = f"'{name}' is computed from the target, {held[0]}."
    return reasons


def _choose_inputs(prepared: Prepared, settings: RegressionSettings, targets: list[str], notes: list[str]) -> list[str]:
    table = prepared.table
    if settings.inputs is None:
        left_out = not_inputs(prepared, settings)
        notes += [f"Not an input: {reason}" for reason in left_out.values()]
        inputs = [name for name in table.columns if name not in left_out and name not in targets]
    else:
        inputs = [name for name in dict.fromkeys(settings.inputs) if name not in settings.leave_out]
    forbidden = _forbidden(prepared, targets) | {name: f"'{name}' is the target." for name in targets}
    for name in inputs:
        if pd.api.types.is_datetime64_any_dtype(table[name]):
            forbidden[name] = f"'{name}' is a date; a formula column of it counts in days."
        if name in forbidden:
            raise InputError(f"{forbidden[name]} Leave it out of the inputs.")
    if not inputs:
        reasons = " ".join(list(not_inputs(prepared, settings).values())[:5])
        raise InputError(f"No column is left to predict “{targets[0]}” from. Choose at least one input. {reasons}")
    return inputs


def _usable_rows(table: pd.DataFrame, targets: list[str], order: str | None, notes: list[str]) -> pd.DataFrame:
    known = np.isfinite(table[targets].to_numpy(dtype=float, na_value=np.nan)).all(axis=1)
    rows = table if known.all() else table[known]
    if not known.all():
        first = ", ".join(map(str, table.index[~known][:10]))
        notes.append(f"{(~known).sum():,} row(s) with a blank or infinite target were left out, starting with {first}.")
    if len(rows) < MIN_ROWS:
        raise InputError(
            f"Too few rows: only {len(rows)} have a value of “{targets[0]}”, and fitting and checking a model takes "
            f"at least {MIN_ROWS}."
        )
    if rows[targets[0]].nunique() == 1:
        raise InputError(
            f"The target “{targets[0]}” is constant ({rows[targets[0]].iloc[0]:g} in every row), so there is nothing "
            "to predict. Choose another."
        )
    if order is not None:
        _refuse_rows(rows[order].isna(), f"“{order}” orders the rows but is blank")
    return in_order(rows, order)

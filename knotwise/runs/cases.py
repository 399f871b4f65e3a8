"""Read the new rows that a model is to predict."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from knotwise.preparing.formulas import is_text
from knotwise.reading import Ambiguous, Reading, ReadOptions, read
from knotwise.runs.result import Result
from knotwise.settings import RegressionSettings
from knotwise.source import Source, loosely
from splr import SPLRegressor
from splr.errors import InputError


def needed_columns(model: Result | SPLRegressor) -> dict[str, str]:
    """The file's columns that new rows must have, each with its type: number, text or date."""
    if isinstance(model, SPLRegressor):
        return {known.name: "number" if known.levels is None else "text" for known in model.equation_.inputs}
    regression_settings(model)
    table = model.source.table
    return {name: _type_of(table[name]) for name in model.drawn["inputs"] if name in table}


def read_cases(file: str | Path | bytes, types: dict[str, str], options: ReadOptions | None = None) -> Reading:
    """Read new rows with the column types that the model learnt from, so that a category of digits stays text."""
    options = replace(options or ReadOptions(), keep_empty_columns=True)
    try:
        reading = read(file, options)
    except Ambiguous as question:
        # The doubt may lie only in columns that the model does not use. Those are then kept as they were written.
        answer: dict[str, Any] = {question.option: next(iter(question.choices.values()))}
        names = list(read(file, replace(options, **answer)).table)
        spare = set(names) - set(_matched(names, types))
        reading = read(file, options := replace(options, types=dict.fromkeys(spare, "text") | options.types))
    found = dict(zip(reading.columns["column"], reading.columns["type"], strict=True))
    matched = _matched(found, types)
    if differing := {theirs: types[ours] for theirs, ours in matched.items() if found[theirs] != types[ours]}:
        reading = read(file, replace(options, types=differing | options.types))
    return replace(
        reading,
        table=reading.table.rename(columns=matched),
        units={matched.get(name, name): unit for name, unit in reading.units.items()},
        notes=[*reading.notes, *(f"Took “{a}” for “{b}”." for a, b in matched.items() if a != b)],
    )


def cases_for(model: Result | SPLRegressor, file: str | Path | bytes, name: str, options: ReadOptions) -> Source:
    """A file of new rows, read for this model."""
    types = needed_columns(model)
    cases = Source.of_reading(read_cases(file, types, options), name, options)
    cases.require_units(model.source.units if isinstance(model, Result) else {}, types)
    return cases


def regression_settings(result: Result) -> RegressionSettings:
    if not isinstance(result.settings, RegressionSettings):
        raise InputError("Only a piecewise run or a search predicts new rows. This result's own tables are its answer.")
    return result.settings


def _matched(columns: Collection[str], needed: Collection[str]) -> dict[str, str]:
    """{the file's name: the model's}, allowing for case and spaces where that leaves no doubt."""
    matched = {name: name for name in needed if name in columns}
    for name in (name for name in needed if name not in columns):
        alike = [[other for other in side if loosely(other) == loosely(name)] for side in (columns, needed)]
        if len(alike[0]) == len(alike[1]) == 1:
            matched[alike[0][0]] = name
    return matched


def _type_of(column: pd.Series) -> str:
    return "text" if is_text(column) else "number" if pd.api.types.is_numeric_dtype(column) else "date"

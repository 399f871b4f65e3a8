"""Types a body's columns and puts them together as a reading."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from knotwise.reading.cells import Selection, each, mask, matches
from knotwise.reading.options import ReadOptions
from knotwise.reading.result import Reading
from knotwise.reading.spellings import BLANK
from knotwise.reading.stages import Body, Column
from knotwise.reading.units import unit_in
from knotwise.reading.values.conventions import Conventions
from knotwise.reading.values.dates import Dates, from_serials, read_dates
from knotwise.reading.values.labels import read_labels, tidy, unique_names
from knotwise.reading.values.numbers import Numbers, floats, read_numbers, rough_numbers
from knotwise.reading.values.types import types_of
from splr.errors import InputError

_LARGEST_EXACT = 2**53


class _Values(NamedTuple):
    values: np.ndarray | pd.Series
    unread: np.ndarray  # positions of the strays
    notes: tuple[str, ...] = ()


def typed(body: Body, options: ReadOptions) -> Reading:
    columns = _named_columns(body, options)
    types = _types(columns, options)
    dates = {column.name: _dates(column, body) for column in columns if types[column.name] == "date"}
    numeric = [column for column in columns if types[column.name] == "number"]
    conventions = Conventions(body, options, numeric, list(dates.values()))
    body.layout["decimal mark"] = "point" if conventions.decimal == "." else "comma"

    # Every question is asked before the long work starts.
    marks = {column.name: conventions.decimal_in(column) for column in numeric}
    stamps = {
        column.name: conventions.dates_in(column, dates[column.name]) for column in columns if column.name in dates
    }

    def values_of(column: Column) -> _Values:
        column.unit = tidy(column.unit) or unit_in(column.name)
        if column.name in marks:
            return _numbers(column, marks[column.name])
        if column.name in stamps:
            return _stamps(column, stamps[column.name])
        return _labels(column, as_written=column.name in options.types or bool(column.declared))

    data, strays = {}, []
    for column, values in zip(columns, each(values_of, columns, len(body.rows)), strict=True):
        data[column.name] = values.values
        body.notes += values.notes
        if len(values.unread):
            rows, texts = body.rows[values.unread].tolist(), column.cells.take(values.unread).to_pylist()
            strays += [(row, column.name, text) for row, text in zip(rows, texts, strict=True)]
    units = {column.name: column.unit for column in columns if column.unit}
    table = pd.DataFrame(data, copy=False)
    table.attrs["units"] = units
    blanks = dict(
        zip(data, each(lambda values: np.count_nonzero(pd.isna(values)), data.values(), len(table)), strict=True)
    )
    summary = [(name, types[name], units.get(name, ""), int(blanks[name])) for name in data]
    return Reading(
        table=table,
        units=units,
        source_rows=body.rows,
        layout=body.layout,
        sheets=body.sheets,
        columns=pd.DataFrame(summary, columns=["column", "type", "unit", "blanks"]),
        left_out=pd.DataFrame(sorted(body.left_out.items()), columns=["row", "reason"]),
        strays=pd.DataFrame(sorted(strays, key=lambda stray: stray[0]), columns=["row", "column", "text"]),
        notes=body.notes,
    )


def _named_columns(body: Body, options: ReadOptions) -> list[Column]:
    columns, empty = [], []
    for column in body.columns:
        wanted = column.name and (options.keep_empty_columns or tidy(column.name) in options.types)
        if wanted or column.cells.null_count < len(column.cells):
            columns.append(column)
        elif column.name:
            empty.append(f"'{tidy(column.name)}'")
    if not columns:
        raise InputError("No column holds any values.")
    if empty:
        body.notes.append(f"Columns with no values were left out: {', '.join(empty)}.")
    for column, name in zip(columns, unique_names([column.name for column in columns]), strict=True):
        column.name = name
    names = [column.name for column in columns]
    for name in options.types:
        if name not in names:
            raise InputError(f"A type is given for '{name}', but the columns are: {', '.join(names)}.")
    return columns


def _types(columns: list[Column], options: ReadOptions) -> dict[str, str]:
    found = types_of([column for column in columns if not column.declared and column.name not in options.types])
    when_blank = "number" if options.keep_empty_columns else "text"
    types = {}
    for column in columns:
        types[column.name] = options.types.get(column.name) or column.declared or found[column.name] or when_blank
        if types[column.name] != "number":
            column.cells = column.cells.cast(pa.string())
    return types


def _numbers(column: Column, mark: str) -> _Values:
    if pa.types.is_string(column.cells.type):
        numbers = read_numbers(column.cells, mark, column.stored, column.unit)
    else:
        numbers = Numbers(floats(column.cells), np.empty(0, int))
    column.unit, values = numbers.unit or column.unit, numbers.values
    whole = all((part == np.trunc(part)).all() for part in (values[:100], values))
    whole = whole and max(values.max(), -values.min()) < _LARGEST_EXACT
    return _Values(values.astype(np.int64) if whole else values, numbers.unread)


def _stamps(column: Column, stamps: np.ndarray) -> _Values:
    unread = np.flatnonzero(np.isnat(stamps) & mask(column.cells.is_valid()))
    return _Values(stamps.copy(), unread[~matches(Selection(unread).of(column.cells), BLANK)])


def _labels(column: Column, as_written: bool) -> _Values:
    labels, slips = read_labels(column.cells, as_written)
    notes = [f"In '{column.name}', '{slip}' was read as '{level}'." for slip, level in slips.items()]
    return _Values(labels, np.empty(0, int), tuple(notes[:5]))


def _dates(column: Column, body: Body) -> Dates:
    dates = read_dates(column.cells)
    if dates.count() < len(column.cells) - column.cells.null_count:
        serials = from_serials(rough_numbers(column.cells))
        if not np.isnat(serials).all():
            body.notes.append(f"Numbers in '{column.name}' were read as a spreadsheet's dates.")
            return Dates(*(np.where(np.isnat(read), serials, read) for read in (dates.day_first, dates.month_first)))
    return dates

"""A user's table as the workbench holds it."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd

from knotwise.reading import Reading, ReadOptions, read
from splr.errors import InputError

_STRAYS_NAMED = 5


@dataclass(frozen=True, eq=False)
class Source:
    """`table` is indexed by the file's row numbers, so that every result can name a row as the user sees it."""

    name: str
    table: pd.DataFrame
    units: dict[str, str] = field(default_factory=dict)
    options: ReadOptions = field(default_factory=ReadOptions)
    notes: tuple[str, ...] = ()

    @property
    def spelling(self) -> ReadOptions:
        """The options that carry over to a sister file: how it spells text, numbers and dates, not what lies where."""
        options = self.options
        return ReadOptions(encoding=options.encoding, decimal=options.decimal, day_first=options.day_first)

    def require_units(self, units: Mapping[str, str], columns: Iterable[str]) -> None:
        """Refuse a column that states another unit than the one a model learnt from."""
        for name in columns:
            stated = (self.units.get(name), units.get(name))
            if all(stated) and len({_unit_key(str(unit)) for unit in stated}) > 1:
                raise InputError(
                    f"“{name}” is in {stated[0]} in {self.name}, but the model learnt it in {stated[1]}. "
                    f"Convert it if need be, and write {stated[1]} as its unit."
                )

    @classmethod
    def of_reading(cls, reading: Reading, name: str, options: ReadOptions) -> Self:
        notes = list(reading.notes)
        if len(reading.strays):
            cells = reading.strays.head(_STRAYS_NAMED).itertuples(index=False)
            named = "; ".join(f"“{text}” in {column}, row {row}" for row, column, text in cells)
            notes.append(f"{len(reading.strays):,} cell(s) did not fit their column and count as blanks: {named}.")
        if len(reading.left_out):
            counts = reading.left_out["reason"].value_counts().head(_STRAYS_NAMED)
            named = "; ".join(f"{reason} ({count:,})" for reason, count in counts.items())
            notes.append(f"Rows of the file that are not data: {named}.")
        table = reading.table.set_axis(pd.Index(reading.source_rows, name="row"))
        table.attrs = {}
        return cls(name, table, dict(reading.units), options, tuple(notes))

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, name: str = "table", units: dict[str, str] | None = None) -> Self:
        """Rows are numbered from 1."""
        table = frame.rename(columns=str).set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
        if table.columns.has_duplicates:
            raise InputError(f"Two columns are called “{table.columns[table.columns.duplicated()][0]}”. Rename one.")
        return cls(name, table, dict(units or frame.attrs.get("units", {})))


def loosely(name: str) -> str:
    """Without the differences that typing makes. A lone letter keeps its case: d and D are different lengths."""
    plain = "".join(unicodedata.normalize("NFKC", name).split())
    return plain.lower() if len(plain) > 1 else plain


def _unit_key(unit: str) -> str:
    return loosely(unit).replace("^", "").replace("n/mm2", "mpa").replace("kn/m2", "kpa")


def load(path: str | Path, options: ReadOptions | None = None) -> Source:
    """Read a file for `run`."""
    options = options or ReadOptions()
    return Source.of_reading(read(path, options), Path(path).name, options)

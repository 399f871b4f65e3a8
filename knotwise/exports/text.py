"""Tables as CSV, and titles as file names."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterable

import pandas as pd
import pyarrow
import pyarrow.csv

_FORMULA_STARTS = tuple("=+-@\t\r")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8 CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = [pyarrow.array(_writable(column), from_pandas=True) for _, column in table.items()]
    buffer = io.BytesIO()
    # Ten times as fast as pandas' own writer.
    pyarrow.csv.write_csv(pyarrow.table(columns, names=[_defused(str(name)) for name in table]), buffer)
    content = buffer.getvalue()
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII is better without.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _writable(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iuf":
        return column
    if isinstance(column.dtype, pd.StringDtype):
        return column.mask(column.str.startswith(_FORMULA_STARTS), "'" + column)
    return (column.astype(object).map(_defused) if column.dtype.kind == "O" else column).astype("str")


def _defused(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def file_stem(title: str) -> str:
    letters = unicodedata.normalize("NFKC", title).lower()
    return re.sub(r"[\W_]+", "_", letters)[:60].strip("_") or "untitled"


def file_stems(titles: Iterable[str]) -> list[str]:
    """A different stem for each title, even on a file system that ignores case."""
    stems: list[str] = []
    for title in titles:
        stem, copy = file_stem(title), 1
        while stem in stems:
            copy += 1
            stem = f"{file_stem(title)}_{copy}"
        stems.append(stem)
    return stems

"""Chooses the separator that cuts a text into the most table-like rows."""

import csv
import io
import re
from collections import Counter
from functools import lru_cache

from knotwise.reading.formats.aligned import cells_in
from knotwise.reading.spellings import NUMBER, QUANTITY, VALUE

# Of two that do equally well, the one less likely to stand inside a cell wins. "" is a single column.
_PREFERENCE = {"\t": 1.0, ";": 0.98, "|": 0.96, ",": 0.9, "": 0.85, " ": 0.7}
_LINES = 200
_FIELDS = 60
_REMARK = re.compile(r"# |#\w+ ?=")
_GLUE = re.compile(r"[;| \t]+")
_VALUE = re.compile(VALUE, re.IGNORECASE)
_NUMBER = re.compile(NUMBER, re.IGNORECASE)
_QUANTITY = re.compile(QUANTITY, re.IGNORECASE)


def find_separator(sample: str) -> str:
    lines = [line for line in io.StringIO(sample, newline=None) if line.strip()]
    lines = [line for line in lines if not _REMARK.match(line)] or lines
    if len(lines) > _LINES:  # both ends, in case a long preamble fills the start
        lines = lines[: _LINES // 2] + lines[-_LINES // 2 :]
    text = "".join(lines)
    present = [separator for separator in _PREFERENCE if separator in text or (separator == " " and "\t" in text)]
    return max(present, key=lambda separator: _PREFERENCE[separator] * _score(_rows(lines, separator), separator))


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    if separator == " ":
        return [cells_in(line) for line in lines]
    try:
        rows = csv.reader(lines, delimiter=separator or "\x1f", skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error:
        return []


def _score(rows: list[list[str]], separator: str) -> float:
    """High when rows of one width hold values under a header of that width, and no cell is several values."""
    split = [row for row in rows if len(row) > 1 or not separator]
    with_values = [row for row in split if _holds_values(row, separator)]
    if not split:
        return 0.0
    width, fitting = Counter(map(len, with_values or split)).most_common(1)[0]
    if not with_values:  # a table of words alone: only its evenness speaks for it
        return 1e-3 * fitting / len(rows) * (1 if separator.strip(" ") else 0.6)
    if separator == "\t" and _is_padded(rows, with_values):
        return 0.0
    glued = sum(any(map(_is_glued, row[:_FIELDS])) for row in with_values if _GLUE.search("".join(row)))
    headed = any(len(row) == width and _is_header(row) for row in rows)
    return ((fitting + len(with_values)) / 2 - 0.8 * glued) / len(rows) * (1.5 if headed else 1.0)


def _is_padded(rows: list[list[str]], with_values: list[list[str]]) -> bool:
    """Whether extra tabs only line the columns up: the rows differ in length, but not in how many cells they fill."""
    filled = {sum(map(bool, row)) for row in with_values}
    places = {tuple(at for at, cell in enumerate(row) if cell) for row in with_values}
    header_fits = all(sum(map(bool, row)) <= min(filled) for row in rows)
    return len(filled) == 1 and header_fits and len(places) > 1 and len(set(map(len, with_values))) > 1


def _holds_values(row: list[str], separator: str) -> bool:
    cells = row[-_FIELDS:]
    if separator == " ":  # a sentence with a number in it is no row
        return 3 * sum(map(_is_value, cells)) >= len(cells)
    return any(_is_value(cell) or _QUANTITY.fullmatch(cell) for cell in cells)


def _is_header(row: list[str]) -> bool:
    cells = [cell for cell in row[:_FIELDS] if cell]
    several = len(row) == 1 and re.search(r"[;\t|]|\S,\S", row[0])
    return bool(cells) and not several and not any(_is_value(cell) or _is_glued(cell) for cell in cells)


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    return len(cell) < 50 and _VALUE.fullmatch(cell) is not None


def _is_glued(cell: str) -> bool:
    """Whether a cell is numbers that another separator would have parted."""
    parts = _GLUE.split(cell, 8)
    if len(parts) == 1 or _is_value(cell):
        return False
    if "   " in cell and (cell[0].isdigit() or cell[-1].isdigit()):  # padding, up to a decimal comma
        return True
    return sum(len(part) < 50 and _NUMBER.fullmatch(part) is not None for part in parts) > 1

"""Finds the rows under the header that are not data: repeated headers, headings, notes and broken lines."""

import numpy as np

from knotwise.reading.cells import Selection, matches
from knotwise.reading.layout.header import Header
from knotwise.reading.layout.page import FIGURE, WORD, Page
from splr.errors import InputError

BROKEN = "does not have one value for each column"
_COMMENT = r"(?s)(?:#|//)(?:[ #]\D.*)?"
_COMMENT_AMONG_NUMBERS = r"(?s)(?:#|//|!|%).*"


def intruders(page: Page, rows: np.ndarray, header: Header) -> dict[int, str]:
    """{row: why it is not data}."""
    found = dict.fromkeys(_comments(page, rows), "a comment")
    if not page.numeric.any():
        return found
    heading_rows = header.name_rows + ([] if header.units_row is None else [header.units_row])
    headings = [page.grid.row(row) for row in heading_rows]
    wordy = rows[(page.misplaced > 0)[rows]]
    for heading, cells in zip(heading_rows, headings, strict=True):
        alike = wordy[(page.kinds[wordy] == page.kinds[heading]).all(axis=1)]
        found |= {int(row): "repeats the header" for row in alike if page.grid.row(row) == cells}
    narrow = 2 * page.filled <= page.dense.sum() + 1
    suspects = rows[((page.figures == 0) | ((page.words > 0) & ~page.typical & narrow))[rows]]
    # Symbols or a logger's remarks may follow the units.
    for row in rows[: min(np.argmax(page.figures[rows] > 0), 3)]:
        if page.misplaced[row] > 1 and page.words[row] >= page.dense.sum() and not page.is_familiar(row):
            found.setdefault(int(row), "a further row of the header")
    last_typical = np.max(rows, where=page.typical[rows], initial=-1)
    for row in map(int, suspects):
        if row not in found and (reason := _why_not_data(page, row, below_the_data=row > last_typical)):
            found[row] = reason
    return found


def _comments(page: Page, rows: np.ndarray) -> list[int]:
    rows = rows[page.kinds[rows, 0] == WORD]
    if not len(rows) or page.grid.stored is not None:
        return []
    pattern = _COMMENT_AMONG_NUMBERS if page.numeric[0] else _COMMENT
    marked = matches(Selection(rows).of(page.grid.columns[0]), pattern)
    return rows[marked].tolist()


def _why_not_data(page: Page, row: int, below_the_data: bool) -> str | None:
    if not page.words[row]:
        return "holds no values"
    if page.is_familiar(row):
        return None
    column, text = page.first_text(row)
    if page.kinds[row, column] == FIGURE:
        return None
    note = "a note under the table" if below_the_data else "a heading or a note"
    if page.dense.sum() == 1:  # in a single column, a word amid the numbers is a reading that failed
        return note if below_the_data and (page.filled[row - 1] == 0 or len(text.split()) > 2) else None
    if page.numeric[column] and not page.typical[row] and 2 * page.filled[row] <= page.dense.sum() + 1:
        return note
    if page.filled[row] == 1 or text.endswith((":", "=")):
        return note
    set_apart = not page.filled[row - 1] or not (page.typical[row - 1] or page.measured[row])
    lacks_labels = page.filled[row] < page.dense.sum() or page.numeric[column] or len(text.split()) > 2
    return note if below_the_data and lacks_labels and (set_apart or page.misplaced[row]) else None


def broken_lines(page: Page, rows: np.ndarray, header: Header) -> dict[int, str]:
    """Lines of a text file whose values may be in the wrong columns. Many of them, or a torn last one, are an error."""
    grid = page.grid
    broken = rows[grid.unplaced[rows]] if grid.unplaced is not None else _overlong(page, rows, header)
    _check_end(page, rows)
    if len(broken) > max(1, len(rows) // 10) or len(broken) == len(rows):
        raise InputError(
            f"Row {broken[0] + 1} and {len(broken) - 1} more do not have one value for each column. A cell may hold "
            "the separator without quotation marks, or a blank may be left unmarked. Save the file as xlsx or with "
            "semicolons, or set the separator."
        )
    return dict.fromkeys(broken.tolist(), BROKEN)


def _overlong(page: Page, rows: np.ndarray, header: Header) -> np.ndarray:
    fields = page.grid.fields
    if fields is None or fields.min() == len(page.grid.columns):
        return rows[:0]
    usual = int(np.bincount(fields[rows]).argmax())
    width = int(fields[header.name_rows[-1]]) if header.name_rows else usual
    beyond = page.kinds[rows, width:]
    if usual > width and not _has_split_numbers(page, rows):
        return rows[:0]  # the last columns have no names
    # A remark added after a whole row shifts nothing.
    out_of_place = (page.misplaced[rows] > 0) | (page.figures[rows] > page.measured[rows])
    shifted = (beyond == FIGURE).any(axis=1) | ((beyond == WORD).any(axis=1) & out_of_place)
    return rows[shifted]


def _has_split_numbers(page: Page, rows: np.ndarray) -> bool:
    """Whether no number has a decimal mark, as when decimal commas were taken for separators."""
    sample = Selection(rows[:200])
    columns = [sample.of(page.grid.columns[column]) for column in np.flatnonzero(page.numeric)]
    return not any(matches(cells, r"-?\d*[.,]\d+").any() for cells in columns)


def _check_end(page: Page, rows: np.ndarray) -> None:
    grid, last = page.grid, int(rows[-1])
    if not grid.ends_abruptly or last != len(grid) - 1 or len(rows) < 2:
        return
    if grid.fields is not None:
        torn = grid.fields[last] < grid.fields[rows[:-1]].min()
    else:
        torn = grid.unplaced is not None and grid.unplaced[last]
    if torn:
        raise InputError(
            f"The file stops in the middle of row {last + 1}, so it seems to be cut off. "
            "Save or download it again, or skip that row."
        )

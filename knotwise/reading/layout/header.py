"""Finds the rows that name the columns and give their units."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from knotwise.reading.layout.page import EMPTY, FIGURE, MARK, WORD, Page
from knotwise.reading.options import ReadOptions
from knotwise.reading.spellings import DATE_OR_TIME
from knotwise.reading.units import bare_unit, looks_like_unit
from knotwise.reading.values.types import is_id_name
from splr.errors import InputError

_TALLEST = 4
_FORMAT_CODE = re.compile(r"\d+[sdn]")  # the width and type under each name in the RDB files of stream gauges
_DATE = re.compile(rf"(?i)(?!\d+\.\d+$)(?:{DATE_OR_TIME})")
_NO_UNIT = re.compile(r"(?i)|1|(?:units?|einheit(?:en)?|unités?|unidad(?:es)?):?")
# These letters are units, but more often symbols: d for depth, t for thickness.
_SYMBOLS = set("dhtglLAVFKCWJS")
_CALENDAR_NAMES = {"year", "month", "week", "day", "hour"}


@dataclass
class Header:
    names: list[str]
    units: list[str]
    name_rows: list[int] = field(default_factory=list)
    units_row: int | None = None
    first_data_row: int = 0


def find_header(page: Page, rows: np.ndarray, options: ReadOptions) -> Header:
    """`rows` are the table's, from its title to its notes."""
    width = page.kinds.shape[1]
    header = Header([""] * width, [""] * width)
    anchor = int(rows[np.argmax(page.typical[rows])])
    if options.header_row is None:
        named = _name_row(page, rows, anchor, options)
    else:
        named = options.header_row - 1 if options.header_row else None
    if named is None:
        header.first_data_row = _start_without_header(page, rows, anchor)
    else:
        _read_names(page, rows, named, header, options)
    if options.units_row:
        header.units_row = options.units_row - 1
    if header.units_row is not None:
        header.units = [
            "" if _NO_UNIT.fullmatch(cell) else bare_unit(cell) for cell in _own_cells(page, header.units_row)
        ]
    return header


def _name_row(page: Page, rows: np.ndarray, anchor: int, options: ReadOptions) -> int | None:
    if not page.numeric.any():  # nothing sets a header apart from words, so it is the first full row
        return int(rows[np.argmax(2 * page.filled[rows] > page.dense.sum())])
    above = [row for row in rows[(rows < anchor) & page.wordy[rows]][-200:] if not _numbers_the_columns(page, row)]
    wide = [int(row) for row in above if row + 1 != options.units_row and _is_wide(page, row)]
    wide = [row for row in wide if not page.is_familiar(row)] or wide
    if page.dense.sum() == 1:  # a word that recurs in a single column is one of its readings
        words = {page.first_text(row)[1] for row in rows[(rows > anchor) & page.wordy[rows]][:200]}
        wide = [row for row in wide if page.first_text(row)[1] not in words] or wide
    is_whole = bool(wide) and (page.kinds[wide[-1], page.dense] != EMPTY).all()
    for row in () if is_whole else rows[rows <= anchor][-2:].tolist():
        if page.figures[row] and not page.wordy[row] and _is_header_with_numbers(page, rows, row):
            return row
    if not wide:
        return None
    # Under the names may come their units, and under those a logger's further remarks.
    for lower, upper in zip(wide[:-_TALLEST:-1], wide[-2::-1], strict=False):
        if lower - upper > 2:
            break
        if options.units_row != 0 and _holds_units(page, lower, upper):
            return upper
        if lower == upper + 1 and all(_FORMAT_CODE.fullmatch(cell) for cell in page.grid.row(lower)):
            return upper
    return wide[-1]


def _is_wide(page: Page, row: int) -> bool:
    """Whether a row of words spans the table, as a title or a key and its value do not."""
    covered = page.kinds[row, page.dense] != EMPTY
    key = page.first_text(row)[1]
    if page.filled[row] == 1:
        is_title = page.grid.unplaced is not None and page.grid.unplaced[row]
        return 0 < len(covered) <= 2 and bool(covered[-1]) and not is_title
    if page.filled[row] == 2 and key.endswith((":", "=")) and not page.grid.row(row)[-1].endswith(":"):
        return False
    return bool(2 * covered.sum() >= len(covered))


def _is_header_with_numbers(page: Page, rows: np.ndarray, row: int) -> bool:
    """Whether the first row of values is names such as "mix, 7, 14, 28" or "0, 1, 2"."""
    below = rows[(rows > row) & page.typical[rows]][:200]
    if not len(below) or (page.kinds[row, page.dense] == EMPTY)[1:].any():
        return False
    cells = page.grid.row(row)
    figures = np.flatnonzero(page.kinds[row] == FIGURE)
    words = page.numeric & (page.kinds[row] == WORD)
    if words.any():
        if (page.kinds[np.ix_(below, words)] == WORD).any():
            return False
        return bool(words.sum() > 1 or words[np.argmax(page.dense)] or all(cells[at].isdigit() for at in figures))
    numbers = [cells[column] for column in figures]
    under = [[page.grid.cell(other, column) for column in figures] for other in below[:20]]
    if numbers == [str(count) for count in range(len(numbers))]:
        return len(numbers) > 2 and not any(map(_are_in_order, under))
    label_column, label = page.first_text(row)
    labels = [page.grid.cell(other, label_column) for other in below[:20]]
    if page.kinds[row, label_column] != WORD or label in labels:
        return False
    if is_id_name(label) or (all(map(_DATE.fullmatch, numbers)) and not any(map(_DATE.fullmatch, under[0]))):
        return True
    # Ages, years or sieve sizes over measurements, beside a label that is unlike the labels below.
    unlike = not re.search(r"\d", label) and all(re.search(r"\d", other) for other in labels)
    whole = [all(cell.isdigit() for cell in cells) for cells in (numbers, *under)]
    stands_out = len(numbers) > 2 and len(below) > 1 and whole[0] and not any(whole[1:])
    return _are_in_order(numbers) and (stands_out or (unlike and (whole[0] or len(numbers) > 3)))


def _are_in_order(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]+([.,][0-9]+)?", cell) for cell in cells):
        return False
    steps = np.diff([float(cell.replace(",", ".")) for cell in cells])
    return bool((steps > 0).all() or (len(cells) > 3 and (steps < 0).all()))


def _numbers_the_columns(page: Page, row: int) -> bool:
    """Whether a row is the (1), (2), (3) that some journals and forms put under the names."""
    cells = [cell for cell in page.grid.row(row) if cell]
    counted = [cell.strip("()") for cell in cells] == [str(count + 1) for count in range(len(cells))]
    if not counted or len(cells) < 3 or row + 1 == len(page.kinds):
        return False
    unlike_the_data = not all(cell.isdigit() for cell in page.grid.row(row + 1) if cell)
    return cells[0] == "(1)" or (len(cells) > 4 and unlike_the_data)


def _own_cells(page: Page, row: int) -> list[str]:
    """A row without the cells that were merged down into it."""
    cells = page.grid.row(row)
    above = page.grid.row(row - 1) if row else [""] * len(cells)
    return ["" if cell == upper else cell for cell, upper in zip(cells, above, strict=True)]


def _holds_units(page: Page, row: int, names: int) -> bool:
    cells = _own_cells(page, row)
    given = [at for at, cell in enumerate(cells) if not _NO_UNIT.fullmatch(cell) and page.kinds[row, at] != MARK]
    units = [cells[column] for column in given if looks_like_unit(cells[column])]
    unnamed = sum(page.kinds[names, column] == EMPTY for column in given if not looks_like_unit(cells[column]))
    if any(page.kinds[row, column] == FIGURE for column in given) or unnamed > 1:
        return False
    if not given:  # A 1 beside real units means none, but with none beside it, it is a value.
        marks_only = all(len(cell) <= 1 and cell not in ("?", "1") for cell in cells)
        return any(cells) and page.filled[row] > 1 and marks_only
    symbols = set(units) <= _SYMBOLS and "-" not in cells
    calendar = {unit.lower() for unit in units} <= _CALENDAR_NAMES and len(units) < len(given) == page.filled[names]
    return 5 * len(units) >= 2 * len(given) and not (symbols or calendar) and page.misplaced[row] > 0


def _read_names(page: Page, rows: np.ndarray, named: int, header: Header, options: ReadOptions) -> None:
    if named >= len(page.kinds) or not page.filled[named]:
        raise InputError(f"Row {named + 1} is empty, so it cannot be the header.")
    below = [int(row) for row in rows[rows > named][:_TALLEST] if row + 1 not in options.keep_rows]
    upper = named - 1 if named and _is_group_row(page, named - 1) else None
    if below and not _holds_units(page, below[0], named) and _is_second_row(page, below[0], named):
        upper, named = named, below.pop(0)
    header.name_rows = [named]
    header.names = page.grid.row(named)
    header.first_data_row = named + 1
    # Rules and column numbers may come between the names and the units, or after both.
    numbering = [row for row in below[:2] if _numbers_the_columns(page, row)][:1]
    below = [row for row in below if row not in numbering and not _is_rule(page, row)]
    if options.units_row is None:
        if below and _holds_units(page, below[0], named):
            header.units_row = below[0]
        elif upper is not None and page.misplaced[upper] > 1 and _holds_units(page, upper, named):
            header.units_row, upper = upper, None
    if numbering and (not below or numbering[0] < below[0] or below[0] == header.units_row):
        header.first_data_row = numbering[0] + 1
    if upper is not None and _is_wrapped(page.grid.row(upper), header.names):
        header.names = [" ".join(parts).strip() for parts in zip(page.grid.row(upper), header.names, strict=True)]
        header.name_rows = [upper, named]
    elif upper is not None:
        grouped = _with_groups(page.grid.row(upper), header.names, page.kinds[named] == FIGURE)
        if grouped != header.names:
            header.names, header.name_rows = grouped, [upper, named]
    first = next(column for column, name in enumerate(header.names) if name)
    if header.names[first].startswith("# ") and not header.names[first].startswith("# of"):
        header.names[first] = header.names[first][2:].strip()


def _is_rule(page: Page, row: int) -> bool:
    return not page.words[row] + page.figures[row] and all(len(cell) != 1 for cell in page.grid.row(row))


def _is_wrapped(upper: list[str], lower: list[str]) -> bool:
    """Whether each name runs over two rows, as "Coarse" above "aggregate" does."""
    starts = [start for start, end in zip(upper, lower, strict=True) if end]
    ends = [end for end in lower if end]
    capitals = len(set(starts)) == len(starts) > 2 and all(start[:1].isupper() for start in starts)
    return capitals and not any(end[0].isupper() for end in ends) and 2 * sum(len(end) > 2 for end in ends) > len(ends)


def _is_group_row(page: Page, row: int) -> bool:
    """Whether the row above the names could group them: a lone cell at the left is a title."""
    if not page.words[row]:
        return False
    column, text = page.first_text(row)
    lone_title = page.filled[row] == 1 and column <= np.argmax(page.dense)
    return not lone_title and not text.endswith(":") and not text.startswith("#")


def _is_second_row(page: Page, row: int, named: int) -> bool:
    """Whether a row names the columns that a merged heading spans, and leaves the others empty."""
    own = np.array([bool(cell) for cell in _own_cells(page, row)])
    gaps = page.dense & (page.kinds[named] == EMPTY)
    gaps[: np.argmax(page.kinds[named] != EMPTY)] = False
    if not gaps.any() or not own[gaps].all():
        return False
    return bool(page.wordy[row] or not own[np.argmax(page.dense)])


def _with_groups(groups: list[str], names: list[str], numbers: np.ndarray) -> list[str]:
    """Adds the heading above to each name that is missing, repeated or a bare number."""
    counts, group, result = Counter(names), "", []
    for heading, name, is_number in zip(groups, names, numbers, strict=True):
        group = heading or group
        needs_group = name and group != name and (counts[name] > 1 or is_number)
        result.append(f"{group} {name}".strip() if needs_group else name or heading)
    return result


def _start_without_header(page: Page, rows: np.ndarray, anchor: int) -> int:
    """The first typical row, or the first of the sparse rows of values that lead up to it."""
    start = anchor
    for row in rows[rows < anchor][::-1]:
        labelled = page.words[row] and not page.is_familiar(row)
        if row != start - 1 or not page.measured[row] or labelled:
            break
        start = int(row)
    return start

"""Picks the table out of a grid, and accounts for every row that is not in it."""

import numpy as np
import pyarrow.compute as pc

from knotwise.reading.cells import Selection
from knotwise.reading.layout.blocks import tables_on
from knotwise.reading.layout.header import Header, find_header
from knotwise.reading.layout.intruders import broken_lines, intruders
from knotwise.reading.layout.page import EMPTY, WORD, Page, kinds_of
from knotwise.reading.layout.summaries import summary_rows
from knotwise.reading.options import ReadOptions
from knotwise.reading.stages import Body, Column, Grid
from splr.errors import InputError


def find_table(grid: Grid, options: ReadOptions) -> Body:
    if options.transpose:
        grid = grid.transposed()
    if all(column.null_count == len(column) for column in grid.columns):
        raise InputError("The file is empty: it has no filled cells.")
    for row in (options.header_row, options.units_row):
        if row and row > len(grid):
            raise InputError(f"There is no row {row}: the last is row {len(grid)}.")
    kinds = kinds_of(grid)
    page, rows, notes = _main_table(grid, kinds, options)
    header = find_header(page, rows, options)
    rows = rows[np.searchsorted(rows, header.first_data_row) :]
    if header.units_row is not None:
        rows = rows[rows != header.units_row]
    kept = np.array([row - 1 for row in options.keep_rows if 0 < row <= len(grid)], int)
    if len(rows):
        _shift_over_row_names(page, rows, header)
    rows, reasons = _data_rows(page, _without(rows, kept.tolist()), header)
    rows = np.union1d(rows, kept) if len(kept) else rows
    if not len(rows):
        raise InputError("There are no rows of data: only a header or a title was found.")

    body = Body(_columns(grid, rows, header), rows + 1, notes=notes)
    if options.fill_down:
        _fill_series_names(page, rows, body)
    body.left_out = _left_out(page, rows, header, reasons, options)
    body.layout = {
        "header row": " and ".join(str(row + 1) for row in header.name_rows) or "none",
        "units row": "none" if header.units_row is None else str(header.units_row + 1),
        "data rows": f"{rows[0] + 1} to {rows[-1] + 1}",
    }
    if not header.name_rows and options.header_row is None:
        body.notes.append("No header was found, so the columns are numbered.")
    if len(short := _short_rows(grid, rows)):
        body.notes.append(
            f"Rows with fewer values than the rest ({len(short):,}, first row {short[0] + 1}) were taken to be "
            "blank at the end."
        )
    body.weight = float(page.figures[rows].sum() + page.words[rows].sum() / (4 if page.numeric.any() else 100))
    return body


def _main_table(grid: Grid, kinds: np.ndarray, options: ReadOptions) -> tuple[Page, np.ndarray, list[str]]:
    live = kinds.max(axis=1) != EMPTY
    live[[row - 1 for row in options.skip_rows if 0 < row <= len(live)]] = False
    live[len(live) if options.last_row is None else options.last_row :] = False
    live[: max((options.header_row or 0) - 1, 0)] = False
    below_header = live.copy()
    below_header[: options.header_row or 0] = False
    if not below_header.any():
        raise InputError("There are no rows of data between the header row and the last row.")
    page = Page(grid, kinds, below_header)
    if options.header_row and options.last_row:
        return page, np.flatnonzero(live), []
    tables = tables_on(page, live)
    if len(tables) == 1:
        return page, tables[0], []
    main = tables[0] if options.header_row else max(tables, key=lambda rows: page.measured[rows].sum())
    others = [rows for rows in tables if rows is not main and page.typical[rows].sum() > 2]
    notes = [
        f"Rows {rows[0] + 1} to {rows[-1] + 1} hold another table. Set the header row to read it." for rows in others
    ]
    among = np.zeros(len(live), bool)
    among[main] = True
    return Page(grid, kinds, among & below_header), main, notes[:10]


def _data_rows(page: Page, rows: np.ndarray, header: Header) -> tuple[np.ndarray, dict[int, str]]:
    reasons = dict.fromkeys(summary_rows(page, rows), "a total or another summary of the rows above")
    for finder in (intruders, broken_lines):
        rows = _without(rows, list(reasons))
        if len(rows):
            reasons |= finder(page, rows, header)
    return _without(rows, list(reasons)), reasons


def _without(rows: np.ndarray, unwanted: list[int]) -> np.ndarray:
    return rows[~np.isin(rows, unwanted)] if unwanted else rows


def _shift_over_row_names(page: Page, rows: np.ndarray, header: Header) -> None:
    """R writes no name over its row labels, so its header is one field short."""
    fields = page.grid.fields
    if fields is None or not header.name_rows or (fields[rows] != fields[header.name_rows[-1]] + 1).any():
        return
    labels = Selection(rows[:1000]).of(page.grid.columns[0]).to_pylist()
    counted = labels == [str(count + 1) for count in range(len(labels))]
    if counted and page.dense[fields[rows[0]] - 1] and len(rows) > 2:
        header.names = ["", *header.names[:-1]]
        fields[header.name_rows[-1]] += 1


def _short_rows(grid: Grid, rows: np.ndarray) -> np.ndarray:
    if grid.fields is None or not np.ptp(fields := grid.fields[rows]):
        return rows[:0]
    return rows[fields < np.median(fields)]


def _columns(grid: Grid, rows: np.ndarray, header: Header) -> list[Column]:
    data = Selection(rows)
    return [
        Column(name, data.of(cells), unit, None if grid.stored is None else grid.stored[position][rows])
        for position, (name, unit, cells) in enumerate(zip(header.names, header.units, grid.columns, strict=True))
    ]


def _fill_series_names(page: Page, rows: np.ndarray, body: Body) -> None:
    """Merged cells saved as text leave each series' name on its first row only, in the leading columns."""
    for position, column in enumerate(body.columns):
        kinds = page.kinds[:, position][rows]
        starts = np.flatnonzero(kinds != EMPTY)
        if not len(starts) or (position == 0 and len(starts) == len(rows) and page.numeric[0]):
            continue
        if starts[0] or not 2 <= len(starts) <= len(rows) / 2 or (kinds[starts] == WORD).mean() < 0.8:
            return
        labels = column.cells.drop_null()
        if pc.any(pc.equal(labels[1:], labels[:-1])).as_py():  # a name given twice running is not one given once
            return
        column.cells = pc.fill_null_forward(column.cells)
        body.notes.append(
            f"Each name in '{column.name or 'the first column'}' was applied to the blank cells under it."
        )


def _left_out(
    page: Page, rows: np.ndarray, header: Header, reasons: dict[int, str], options: ReadOptions
) -> dict[int, str]:
    unused = np.ones(np.flatnonzero(page.filled)[-1] + 1, bool)
    unused[rows[rows < len(unused)]] = False
    unused[header.name_rows] = False
    top = min(header.name_rows, default=rows[0])
    left_out = {}
    places = np.flatnonzero(unused)
    for row, wanted in zip(places.tolist(), options.wants(places + 1), strict=True):
        if row == header.units_row:
            continue
        if not page.filled[row]:
            reason = "empty"
        elif not wanted:
            reason = "skipped as asked"
        else:
            reason = reasons.get(row, "above the table" if row < top else "outside the table")
        left_out[row + 1] = reason
    return left_out

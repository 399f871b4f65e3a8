"""Workbooks (xlsx, xls, ods): picks the sheet and turns its cells into a grid."""

import datetime
import io
from dataclasses import replace

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from knotwise.reading.cells import columns_of
from knotwise.reading.formats.markup import Markup, Package, damaged, xls_markup
from knotwise.reading.formats.text import separator_name, unpacked
from knotwise.reading.layout.table import find_table
from knotwise.reading.limits import check_sheet
from knotwise.reading.options import ReadOptions
from knotwise.reading.stages import Body, Grid
from splr.errors import InputError

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_PASSWORD = "The workbook is password-protected. Save a copy without the password."


def read_workbook(file: pa.Buffer, options: ReadOptions) -> Body:
    data = file.to_pybytes()
    package = Package(data) if data.startswith(b"PK") else None
    if package.encrypted if package else _ENCRYPTED in data:
        raise InputError(_PASSWORD)
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            kind, markups = (package.kind, package.markups) if package else ("xls", xls_markup(data))
            return _read(workbook, kind, markups, options)
    except calamine.PasswordError:
        raise InputError(_PASSWORD) from None
    except BaseException as error:
        # On some damaged files the Rust reader panics, and a panic is no Exception.
        if isinstance(error, calamine.CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise damaged() from None
        raise


def _read(workbook: calamine.CalamineWorkbook, kind: str, markups: dict[str, Markup], options: ReadOptions) -> Body:
    listed = [sheet for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    hidden = {sheet.name for sheet in listed if sheet.visible != calamine.SheetVisibleEnum.Visible}
    names = [sheet.name for sheet in listed]
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=kind != "ods") for name in names}
    filled = [name for name in names if sheets[name].start is not None]
    if not filled:
        raise InputError("The workbook is empty.")

    def table_in(name: str, options: ReadOptions) -> Body:
        sheet, markup = sheets[name], markups.get(name, Markup())
        grid = _grid(sheet, markup if kind == "ods" else replace(markup, merged=sheet.merged_cell_ranges or []))
        grid, separator = unpacked(grid) or (grid, "")
        body = find_table(grid, options)
        split = {"separator": separator_name(separator)} if separator else {}
        body.layout = {"format": kind, "sheet": name} | split | body.layout
        body.sheets = filled
        if markup.uncalculated:
            body.notes.append(
                "Some formulas have no saved result and were read as blanks. Open the workbook in a spreadsheet "
                "and save it."
            )
        return body

    if options.sheet is not None or len(filled) == 1:
        return table_in(filled[0] if options.sheet is None else _named(options.sheet, names), options)

    # Row numbers refer to the sheet that is chosen, so they must not sway the choice.
    plain = ReadOptions(transpose=options.transpose)
    area = {name: sheets[name].height * sheets[name].width for name in filled}
    ranked = sorted(filled, key=lambda name: (name in hidden, -area[name]))
    best: Body | None = None
    for name in ranked:
        if best and (area[name] < best.weight or name in hidden):
            break
        try:
            body = table_in(name, plain)
        except InputError:
            continue
        if best is None or body.weight > best.weight:
            best = body
    return best if best and options == plain else table_in(best.layout["sheet"] if best else ranked[0], options)


def _named(sheet: str | int, names: list[str]) -> str:
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return names[sheet]
    for name in sorted(names, key=lambda name: name != sheet):
        if name.strip().casefold() == str(sheet).strip().casefold():
            return name
    raise InputError(f"There is no sheet {sheet!r}. The sheets are: {', '.join(names)}.")


def _grid(sheet: calamine.CalamineSheet, markup: Markup) -> Grid:
    if sheet.end is None:
        raise InputError(f"The sheet '{sheet.name}' is empty.")
    check_sheet(sheet.end[0] + 1, sheet.end[1] + 1)
    rows: list[list] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    for row, column in markup.percentages:
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            rows[row][column] = _Percentage(rows[row][column])
    # A cell merged downwards applies to each of its rows. One merged sideways is a title or a group's name.
    for (top, left), (bottom, _) in markup.merged:
        for below in rows[top + 1 : bottom + 1]:
            if left < len(below):
                below[left] = rows[top][left]
    stored = np.array([[type(cell) in (float, int, _Percentage) for cell in row] for row in rows])
    for row_number, cells in enumerate(rows):
        rows[row_number] = [cell if type(cell) is str else _text(cell) for cell in cells]
    return Grid(columns_of(rows), stored=list(stored.T))


class _Percentage(float):
    """A fraction that the sheet shows as a percentage."""


def _text(cell: object) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    if isinstance(cell, _Percentage):
        return f"{100 * cell:.15g}%"
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, calamine.CellError):
        return "#N/A"
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)

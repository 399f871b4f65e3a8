"""The conventions that a whole file shares: its decimal mark, and the order of day and month."""

from collections import Counter
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotwise.reading.cells import bytes_of, spread
from knotwise.reading.options import Ambiguous, ReadOptions
from knotwise.reading.shapes import Shapes, shapes_of
from knotwise.reading.stages import Body, Column
from knotwise.reading.values.dates import Dates
from knotwise.reading.values.numbers import Marks, marks_in
from splr.errors import InputError

_POINTS = "Points were read as decimal marks. If they group thousands, set the decimal mark to a comma."


class Conventions:
    """A column's own cells decide; failing that the other columns do; failing that the user is asked."""

    def __init__(self, body: Body, options: ReadOptions, numeric: list[Column], dates: list[Dates]) -> None:
        self._body, self._options, self._dates = body, options, dates
        cells = {column.name: _typed_cells(column) for column in numeric}
        self._samples = dict(zip(cells, shapes_of([spread(column) for column in cells.values()]), strict=True))
        self._marks = {name: _marks_of(cells[name], sample) for name, sample in self._samples.items()}
        self._certain = sum((marks.certain for marks in self._marks.values()), Counter())

    @property
    def decimal(self) -> str:
        return self._options.decimal or max(".,", key=lambda mark: self._certain[mark])

    def decimal_in(self, column: Column) -> str:
        marks = self._marks[column.name]
        if self._options.decimal or not (marks.certain or marks.doubtful):
            return self.decimal
        if len(marks.certain) == 1 or (marks.certain and not marks.doubtful):
            return marks.certain.most_common(1)[0][0]
        cell = marks.doubtful.get(",") or marks.doubtful["."]
        separator = self._body.layout.get("separator")
        if len(self._certain) == 1 and not marks.certain and self.decimal not in marks.doubtful:
            self._body.notes.append(f"In '{column.name}', {cell} was read as thousands, given the other columns.")
            return self.decimal
        if separator != "comma" and _straddles_a_thousand(self._samples[column.name]) and self._may_group:
            raise self._ask_decimal(column, cell)
        if len(self._certain) == 1 and not marks.certain:
            return self.decimal
        # Semicolons come from the countries that group with points.
        if "," in marks.doubtful or ((separator == "semicolon" or self._certain[","]) and self._may_group):
            raise self._ask_decimal(column, cell)
        if not self._certain and _POINTS not in self._body.notes:
            self._body.notes.append(_POINTS)
        return "."

    @cached_property
    def _may_group(self) -> bool:
        """A file that writes 12345 does not group its thousands."""
        return not any(sample.match(r"-?\d{5,}").any() for sample in self._samples.values())

    def _ask_decimal(self, column: Column, cell: str) -> Ambiguous:
        row = self._body.rows[pc.index(column.cells, cell).as_py()]
        mark, other = ",." if "," in cell else ".,"
        small, large = cell.replace(mark, "."), cell.replace(mark, "")
        return Ambiguous(
            f"'{cell}' in row {row} of '{column.name}' could be {large} or {small}, and nothing else in the file "
            "settles it. Set the decimal mark to a point or a comma.",
            "decimal",
            {f"{cell} is {large} (thousands)": other, f"{cell} is {small} (decimals)": mark},
        )

    def dates_in(self, column: Column, dates: Dates) -> np.ndarray:
        differences = dates.differences()
        if not len(differences):
            return dates.day_first
        day_first = self._options.day_first
        if day_first is None:
            orders = dates.orders() or set().union(*(other.orders() for other in self._dates))
            if not orders and (orders := dates.monthly_orders()):
                self._body.notes.append(f"The dates in '{column.name}' were read so that they run month by month.")
            if len(orders) != 1:
                raise self._ask_order(column, dates, int(differences[0]))
            day_first = orders.pop()
        self._body.layout["dates"] = "day first" if day_first else "month first"
        return dates.day_first if day_first else dates.month_first

    def _ask_order(self, column: Column, dates: Dates, place: int) -> InputError:
        cell = f"'{column.cells[place].as_py()}' in row {self._body.rows[place]} of '{column.name}'"
        if dates.orders():
            problem = f"Some dates have the day first and some the month, starting with {cell}."
        else:
            one, other = (reading[place].item() for reading in (dates.day_first, dates.month_first))
            problem = f"{cell} could be {one.day} {one:%B} or {other.day} {other:%B}, and no other date settles it."
        return Ambiguous(
            f"{problem} Say whether the day comes first.", "day_first", {"Day first": True, "Month first": False}
        )


def _typed_cells(column: Column) -> pa.ChunkedArray:
    """The cells that hold text, rather than a number that the file stored as one."""
    if not pa.types.is_string(column.cells.type):
        return pa.chunked_array([], pa.string())
    return column.cells if column.stored is None else column.cells.filter(~column.stored)


def _straddles_a_thousand(cells: Shapes) -> bool:
    """Whether 987 stands beside 1.250, which is then likelier its neighbour than a thousand times smaller."""
    return bool(cells.match(r"\d\d\d").any() and cells.match(r"\d[.,]\d\d\d").any())


def _marks_of(cells: pa.ChunkedArray, sample: Shapes) -> Marks:
    marks = marks_in(sample)
    if marks.certain or len(sample) == len(cells) - cells.null_count:
        return marks
    # A sample that settles nothing is not the last word, but whole numbers need no second look.
    if not marks.doubtful and not any(_holds_mark(chunk) for chunk in cells.chunks):
        return marks
    return marks_in(*shapes_of([pa.chunked_array([cells.unique().drop_null()])]))


def _holds_mark(chunk: pa.Array) -> bool:
    data, starts = bytes_of(chunk)
    data = data[starts[0] : starts[-1]]
    return bool(((data == ord(".")) | (data == ord(","))).any())

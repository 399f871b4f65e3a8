"""A grid seen from a distance: each cell is only empty, a blank mark, a value or a word."""

import re
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from knotwise.reading.cells import Selection, bytes_of, each, mask
from knotwise.reading.shapes import Shapes, shapes_of
from knotwise.reading.spellings import BLANK, QUALIFIED, QUANTITY, VALUE
from knotwise.reading.stages import Grid

EMPTY, MARK, FIGURE, WORD = range(4)
_LABEL_SAMPLE = 2000


def kinds_of(grid: Grid) -> np.ndarray:
    """Rows by columns of EMPTY, MARK, FIGURE and WORD."""
    kinds = np.empty((len(grid.columns), len(grid)), np.uint8)

    def unsure_cells(at: int) -> tuple[np.ndarray, pa.ChunkedArray]:
        np.concatenate([_obvious_kinds(chunk) for chunk in grid.columns[at].chunks], out=kinds[at])
        rows = np.flatnonzero(kinds[at] == WORD)
        return rows, Selection(rows).of(grid.columns[at])

    places, cells = zip(*each(unsure_cells, range(len(kinds)), len(grid)), strict=True)
    for column, rows, shapes in zip(kinds, places, shapes_of(cells), strict=True):
        column[rows] = _kinds_by_pattern(shapes, int(np.count_nonzero(column)) - len(rows))
    return kinds.T


def _kinds_by_pattern(cells: Shapes, other_figures: int) -> np.ndarray:
    kinds = np.where(cells.match(BLANK), MARK, np.where(cells.match(VALUE), FIGURE, WORD))
    words = kinds == WORD
    figures = other_figures + np.count_nonzero(kinds == FIGURE)
    # "28 days" is a value among its like, and a name above bare numbers.
    quantities = words & cells.match(QUANTITY)
    if quantities.sum() > max(figures, words.sum() // 2 - 1):
        kinds[quantities] = FIGURE
    elif figures > words.sum():
        kinds[words & cells.match(QUALIFIED) & ~cells.match(r".*[a-z].*")] = FIGURE
    return kinds


def _obvious_kinds(chunk: pa.Array) -> np.ndarray:
    """Takes what starts and ends like a number for one, which spares the patterns nearly every cell."""
    data, starts = bytes_of(chunk)
    if not len(data):
        return np.full(len(chunk), EMPTY, np.uint8)
    # In ASCII the signs and the point come just before the digits, and unsigned bytes wrap around below zero.
    figure = data.take(np.subtract(starts[1:], 1, dtype=np.intp), mode="clip") - ord("0") <= 9
    text = data[starts[0] : starts[-1]]
    if len(text) and (text.min() < ord("+") or text.max() > ord("9")):
        figure &= data.take(starts[:-1], mode="clip") - ord("+") <= ord("9") - ord("+")
    kinds = WORD - figure.view(np.uint8)
    return kinds * mask(chunk.is_valid()) if chunk.null_count else kinds


class Page:
    """What the rows in `among` say about the columns, and how every row of the grid compares with that."""

    def __init__(self, grid: Grid, kinds: np.ndarray, among: np.ndarray) -> None:
        self.grid, self.kinds = grid, kinds
        counted = each(partial(_per_row, kinds.T), (FIGURE, WORD, EMPTY), len(kinds))
        self.figures, self.words, self.filled = counted[0], counted[1], kinds.shape[1] - counted[2]
        # The row that holds the median value stands for the table: a long preamble holds few values.
        counts = np.bincount(self.figures[among], minlength=1)
        held = np.cumsum(counts * np.arange(len(counts)))
        usual = np.searchsorted(held, held[-1] / 2)
        typical = among & (self.figures > usual / 2) if usual else among
        figures, words, empty = each(partial(_per_column, kinds, typical), (FIGURE, WORD, EMPTY), len(kinds))
        self.numeric, self.dense = figures > words, 2 * empty < np.count_nonzero(typical)
        labels = kinds.T[~self.numeric]
        self.misplaced = self.words - _per_row(labels, WORD)  # words where values belong
        self.measured = self.figures - _per_row(labels, FIGURE)
        self.wordy = self.misplaced > self.measured
        self.typical = typical & ~self.wordy

    def first_text(self, row: int) -> tuple[int, str]:
        """The first filled cell of a row: its column and its text."""
        column = int(np.argmax(self.kinds[row] != EMPTY))
        return column, self.grid.cell(row, column)

    def is_familiar(self, row: int) -> bool:
        """Whether a row has a label like those of the data: B7 among B1 and B2, or a category used before."""
        return any(
            self.kinds[row, column] == WORD and _stem(self.grid.cell(row, column)) in stems
            for column, stems in self._stems.items()
        )

    @cached_property
    def _stems(self) -> dict[int, set[str]]:
        rows = Selection(np.flatnonzero(self.typical)[:_LABEL_SAMPLE])
        return {
            int(column): {_stem(text) for text in rows.of(self.grid.columns[column]).drop_null().unique().to_pylist()}
            for column in np.flatnonzero(~self.numeric)[:5]
        }


def _per_row(columns: np.ndarray, kind: int) -> np.ndarray:
    counts = np.zeros(columns.shape[1], np.min_scalar_type(len(columns)))  # bytes add several times faster
    for column in columns:
        counts += (column == kind).view(np.uint8)
    return counts.astype(np.int16)


def _per_column(kinds: np.ndarray, rows: np.ndarray, kind: int) -> np.ndarray:
    return np.array([np.count_nonzero((column == kind) & rows) for column in kinds.T])


def _stem(label: str) -> str:
    return re.sub(r"\d+", "0", label)

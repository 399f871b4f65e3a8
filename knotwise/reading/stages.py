"""What one stage of reading hands to the next: a grid of cells, and then the named columns of its data rows."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from knotwise.reading.cells import columns_of
from knotwise.reading.limits import check_shape


@dataclass
class Grid:
    """Every cell of a sheet or a text file. Row i is the file's row i + 1."""

    columns: list[pa.ChunkedArray]
    stored: list[np.ndarray] | None = None  # cells that a workbook holds as numbers: their decimal mark is certain
    fields: np.ndarray | None = None  # how many fields each line of a text file had
    unplaced: np.ndarray | None = None  # lines whose values could not be matched to the columns
    ends_abruptly: bool = False  # the text has no final line end

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def cell(self, row: int, column: int | np.integer) -> str:
        return self.columns[column][int(row)].as_py() or ""

    def row(self, row: int) -> list[str]:
        return [self.cell(row, column) for column in range(len(self.columns))]

    def transposed(self) -> "Grid":
        check_shape(len(self.columns), len(self))
        columns = columns_of([column.to_pylist() for column in self.columns])
        return Grid(columns, None if self.stored is None else list(np.array(self.stored).T))


@dataclass
class Column:
    name: str
    cells: pa.ChunkedArray
    unit: str = ""
    stored: np.ndarray | None = None
    declared: str | None = None  # the type that the file itself gives


@dataclass
class Body:
    """The data rows of a file, named but not yet typed."""

    columns: list[Column]
    rows: np.ndarray
    layout: dict[str, str] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    weight: float = 0.0  # how much of a table this is, for choosing among sheets

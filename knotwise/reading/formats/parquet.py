"""Parquet files, which carry their own names and types."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from knotwise.reading.cells import Selection, trimmed
from knotwise.reading.limits import MAX_BYTES, check_shape
from knotwise.reading.options import ReadOptions
from knotwise.reading.stages import Body, Column
from splr.errors import InputError


def read_parquet(data: pa.Buffer, options: ReadOptions) -> Body:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        if sum(group.total_byte_size for group in groups) > 2 * MAX_BYTES:
            raise InputError(f"The file unpacks to more than the limit of {2 * MAX_BYTES / 1e6:,.0f} MB.")
        table = file.read()
    except (pa.ArrowException, OSError):
        raise InputError("The Parquet file is cut off, damaged or encrypted. Save or download it again.") from None
    rows = np.arange(1, len(table) + 1)
    rows = rows[options.wants(rows)]
    if not len(rows):
        raise InputError("The Parquet file has no rows.")
    wanted = Selection(rows - 1)
    body = Body([], rows, {"format": "Parquet"})
    for name, cells in zip(table.column_names, table.columns, strict=True):
        if name.startswith("__index_level_"):  # pandas' unnamed index
            continue
        try:
            body.columns.append(_column(name, wanted.of(cells)))
        except pa.ArrowException:
            body.notes.append(f"'{name}' holds lists or binary values and was left out.")
    return body


def _column(name: str, cells: pa.ChunkedArray) -> Column:
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return Column(name, cells, declared="number")
    text = trimmed(cells.cast(pa.string()))
    if pa.types.is_decimal(cells.type):
        return Column(name, text.cast(pa.float64()), declared="number")
    return Column(name, text, declared="text" if pa.types.is_dictionary(cells.type) else None)

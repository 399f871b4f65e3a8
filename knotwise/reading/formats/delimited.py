"""Splits text at a separator. Arrow does the bulk of a long file; Python's csv module takes the irregular lines."""

import contextlib
import csv
import io
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.csv

from knotwise.reading.cells import columns_of, each, spliced, trimmed
from knotwise.reading.limits import check_shape
from knotwise.reading.stages import Grid
from splr.errors import InputError

_NEVER_IN_TEXT = "\x1f"
_SAMPLE = 200_000
_END = "\x1e"
_BLOCK = 1 << 23
_LINE_END = re.compile(rb"\r\n?|\n")


def start_of(utf8: pa.Buffer) -> str:
    """Enough of a text to show its format."""
    return str(utf8[:_SAMPLE], "utf-8", "ignore")


def split_delimited(utf8: pa.Buffer, separator: str) -> Grid:
    separator = separator or _NEVER_IN_TEXT
    sample = start_of(utf8)
    # Arrow cannot skip the space before an opening quote.
    if len(utf8) <= _SAMPLE or f'{separator} "' in sample:
        rows = _parse_whole(str(utf8, "utf-8"), separator, first_row=1)
        return Grid(columns_of(rows), fields=np.array([len(row) for row in rows]))
    widths = Counter(map(len, filter(None, _parse(sample, separator)))) or Counter([1])
    check_shape(1, max(widths))
    return _split_long(utf8, separator, width=widths.most_common(1)[0][0])


def _parse(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error:
        raise InputError(
            f"Row {len(rows) + 1} has a cell of over {csv.field_size_limit():,} characters. "
            "A quotation mark may be left open, or the file may not be a table."
        ) from None
    return rows


def _parse_whole(text: str, separator: str, first_row: int) -> list[list[str]]:
    # A mark on a line of its own after the text is swallowed only by a quotation that never ends.
    *rows, last = _parse(text + ("" if text.endswith(("\n", "\r")) else "\n") + _END, separator)
    if last != [_END]:
        raise _open_quote(first_row + len(rows))
    return rows


def _open_quote(row: int | None) -> InputError:
    return InputError(
        f"A quotation mark {f'in row {row} ' if row else ''}is never closed, so the file may be cut off. "
        "Close or remove it, or save the file again."
    )


def _split_long(utf8: pa.Buffer, separator: str, width: int) -> Grid:
    """In pieces that end with a line, side by side. If one ends inside a quotation, the text is taken whole."""
    line_ends = (_LINE_END.search(memoryview(utf8), at, at + _BLOCK) for at in range(_BLOCK, len(utf8), _BLOCK))
    cuts = sorted({0, len(utf8), *(line_end.end() for line_end in line_ends if line_end)})
    pieces = None
    with contextlib.suppress(InputError):
        pieces = each(lambda cut: _split_piece(utf8[slice(*cut)], separator, width), pairwise(cuts), len(utf8))
    tables, total = [], 0
    irregular: dict[int, list[str]] = {}
    for table, others in pieces or [_split_piece(utf8, separator, width)]:
        tables.append(table)
        irregular |= {total + place: row for place, row in others.items()}
        total += len(table) + len(others)
    rows, places = list(irregular.values()), np.fromiter(irregular, np.intp)
    fields = np.full(total, width, np.int32)
    fields[places] = [len(row) for row in rows]
    return Grid(spliced(pa.concat_tables(tables).columns, rows, places), fields=fields)


def _split_piece(utf8: pa.Buffer, separator: str, width: int) -> tuple[pa.Table, dict[int, list[str]]]:
    """The lines that have `width` cells, and the others by their places."""
    names = [str(position) for position in range(width)]
    lines: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        lines[row.number] = row.text
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(utf8),
            # Arrow's own threads would not number the rows that they set aside.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * _BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        raise _open_quote(None) from None
    last = (table.columns[-1][-1].as_py() if len(table) else None) or ""
    unclosed = ((separator if width > 1 else "\n") + '"' + last.replace('"', '""')).encode()
    if last and utf8[-len(unclosed) :].to_pybytes() == unclosed:
        raise _open_quote(len(table) + len(lines))
    others = {number - 1: _parse_whole(line, separator, number)[0] for number, line in lines.items()}
    return pa.table([trimmed(column) for column in table.columns], names), others

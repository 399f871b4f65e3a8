"""Cells on their way from a file to a table. They are Arrow strings, null where empty, so that millions stay cheap."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotwise.reading.limits import check_shape

_PADDING = " \t\r\n\x00\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"
_FEW_RUNS = 50
_LONG = 100_000
_MOST_THREADS = 4
Result = TypeVar("Result")


def each(work: Callable[[Any], Result], parts: Iterable, size: int) -> list[Result]:
    """`work` on each part; in threads if their size is worth it, since Arrow and NumPy release the interpreter."""
    if size < _LONG:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, parts))


def columns_of(rows: Sequence[Sequence[str | None]]) -> list[pa.ChunkedArray]:
    check_shape(len(rows), max(map(len, rows), default=0))
    return [trimmed(pa.chunked_array([pa.array(column, pa.string())])) for column in zip_longest(*rows)]


def bytes_of(chunk: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Views of a string array: its bytes, and where each cell starts (with the end of the last)."""
    _, offsets, data = chunk.buffers()
    starts = np.frombuffer(offsets, np.int32)[chunk.offset : chunk.offset + len(chunk) + 1]
    return np.frombuffer(data or b"", np.uint8), starts


def translated(cells: pa.ChunkedArray, old: bytes, new: bytes) -> pa.ChunkedArray:
    """With each ASCII character of `old` turned into its counterpart in `new`."""
    chunks = []
    for chunk in cells.chunks:
        data, starts = bytes_of(chunk)
        text = data[starts[0] : starts[-1]].tobytes().translate(bytes.maketrans(old, new))
        filled = chunk.is_valid().buffers()[1] if chunk.null_count else None
        offsets = pa.py_buffer(starts - starts[0])
        chunks.append(pa.StringArray.from_buffers(len(chunk), offsets, pa.py_buffer(text), filled))
    return pa.chunked_array(chunks, pa.string())


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without padding, and null where nothing is left."""
    chunks = []
    for chunk in filter(len, cells.chunks):
        data, starts = bytes_of(chunk)
        # As signed bytes, both blanks and non-ASCII characters are at most a space.
        if data[starts[0] : starts[-1]].view(np.int8).min(initial=127) <= ord(" "):
            chunk = pc.utf8_trim(chunk, _PADDING)
            _, starts = bytes_of(chunk)
        if np.count_nonzero(starts[1:] == starts[:-1]) > chunk.null_count:
            chunk = pc.if_else(pc.equal(chunk, ""), None, chunk)
        chunks.append(chunk)
    return pa.chunked_array(chunks, pa.string())


class Selection:
    """Picks the same rows from many columns, without copying when the rows come in a few long runs."""

    def __init__(self, rows: np.ndarray) -> None:
        self._rows = rows
        breaks = np.flatnonzero(rows[1:] != rows[:-1] + 1) + 1
        self._runs = np.split(rows, breaks) if len(rows) and len(breaks) < _FEW_RUNS else None

    def of(self, cells: pa.ChunkedArray) -> pa.ChunkedArray:
        if self._runs is None:
            return cells.take(self._rows) if len(self._rows) else cells[:0]
        return pa.chunked_array([chunk for run in self._runs for chunk in cells.slice(run[0], len(run)).chunks])


def spliced(columns: list[pa.ChunkedArray], rows: list[list[str]], places: np.ndarray) -> list[pa.ChunkedArray]:
    """The columns with `rows` put in, so that they end up at `places`. The rows may be of any length."""
    extra, total = columns_of(rows), len(columns[0]) + len(rows)
    check_shape(total - 1, max(len(columns), len(extra)))
    if not rows:
        return columns
    order = np.empty(total, int)
    order[np.concatenate([np.delete(np.arange(total), places), places])] = np.arange(total)
    in_order = Selection(order)
    no_bulk, no_extra = (pa.chunked_array([pa.nulls(count, pa.string())]) for count in (len(columns[0]), len(rows)))
    return [
        in_order.of(
            pa.chunked_array(
                (no_bulk if bulk is None else bulk).chunks + (no_extra if few is None else few).chunks, pa.string()
            )
        )
        for bulk, few in zip_longest(columns, extra)
    ]


def lines_of(text: str) -> pa.Array:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return pc.split_pattern(pa.array([text]), "\n").values[: -1 if text.endswith("\n") else None]


def columns_of_words(
    lines: pa.Array, width: int, plain: np.ndarray, cells_in: Callable[[int, str], list[str]]
) -> list[pa.ChunkedArray]:
    """Lines split at spaces if they are `plain` and have a word for each column, and else by `cells_in(row, line)`."""
    words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    starts = np.asarray(words.offsets)
    regular = plain & (np.diff(starts) == width)
    firsts, others = starts[:-1][regular], np.flatnonzero(~regular)
    bulk = each(lambda at: trimmed(pa.chunked_array([words.values.take(firsts + at)])), range(width), len(firsts))
    return spliced(bulk, list(map(cells_in, others.tolist(), lines.take(others).to_pylist())), others)


def mask(flags: pa.ChunkedArray | pa.Array) -> np.ndarray:
    return np.array(flags.fill_null(False) if flags.null_count else flags, dtype=bool)


def matches(cells: pa.ChunkedArray | pa.Array, pattern: str) -> np.ndarray:
    """Which cells match the whole pattern, in any letter case."""
    return mask(pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True))


def distinct(cells: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The different texts among cells, and each cell's place among them: a pattern need see each text only once."""
    coded = (cells.fill_null("") if cells.null_count else cells).dictionary_encode().combine_chunks()
    return coded.dictionary, np.asarray(coded.indices)


def spread(cells: pa.ChunkedArray, count: int = 1000) -> pa.ChunkedArray:
    """About `count` filled cells from all over a column."""
    if cells.null_count > len(cells) / 2 or len(cells) < 2 * count:
        cells = cells.drop_null()
    if len(cells) > count:
        starts = np.linspace(0, len(cells) - count // 20, 20).astype(int)
        cells = pa.chunked_array([chunk for start in starts for chunk in cells.slice(start, count // 20).chunks])
    return pa.chunked_array([cells.combine_chunks().drop_null()])  # a pattern is compiled again for each chunk

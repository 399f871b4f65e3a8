"""Matches patterns against the cells of many columns at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pyarrow as pa

from knotwise.reading.cells import distinct, matches, translated


@dataclass(frozen=True)
class Shapes:
    """Some cells of a column, seen with each digit but 0 as a 1. A pattern must not tell those digits apart."""

    cells: pa.ChunkedArray
    _codes: np.ndarray
    _matching: Callable[[str], np.ndarray]

    def __len__(self) -> int:
        return len(self._codes)

    def match(self, pattern: str) -> np.ndarray:
        """Which cells match the whole pattern, in any letter case."""
        return self._matching(pattern)[self._codes]

    def where(self, wanted: np.ndarray) -> "Shapes":
        return self if wanted.all() else Shapes(self.cells.filter(wanted), self._codes[wanted], self._matching)


def shapes_of(columns: Sequence[pa.ChunkedArray]) -> list[Shapes]:
    """Numbers come in few shapes and Arrow is slow to compile a pattern, so all the columns share each match."""
    cells = pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.string())
    shapes, codes = distinct(translated(pa.chunked_array([cells.combine_chunks()]), b"23456789", b"11111111"))
    matching = cache(partial(matches, shapes))
    parts = np.split(codes, np.cumsum([len(column) for column in columns], dtype=int))
    return [Shapes(column, part, matching) for column, part in zip(columns, parts, strict=False)]

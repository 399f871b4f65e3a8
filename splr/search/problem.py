"""What is to be fitted, and the pieces that a fit is made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splr.search.kernels import ABOVE, BELOW, LEVEL, LINEAR, STEP, fill_columns

UNLIMITED = 1_000_000


class Piece(NamedTuple):
    """A term without its coefficient: one factor of a standardised variable, times `parent` in a product."""

    variable: int
    kind: int
    knot: float = 0.0
    parent: "Piece | None" = None

    @property
    def is_bend(self) -> bool:
        return self.parent is None and self.kind in (ABOVE, BELOW)


def count_knots(pieces: Iterable[Piece]) -> int:
    """Outside products. A jump and a bend in one place are one knot."""
    return len({(piece.variable, piece.knot) for piece in pieces if piece.kind != LINEAR and not piece.parent})


@dataclass(frozen=True)
class Rule:
    """Where one variable is, and what it may do."""

    #: Its row of `Problem.z`.
    row: int
    #: Set for an indicator, which is 1 where that row has this code and 0 elsewhere. A category's levels share a row.
    level: int | None = None
    direction: int = 0
    flat_first: bool = False
    flat_last: bool = False
    fixed: tuple[float, ...] = ()
    max_knots: int = UNLIMITED
    jumps: bool = False
    is_ratio: bool = False
    in_products: bool = True
    #: Zero, for a quantity that is never negative in the data.
    lowest: float = -np.inf

    @property
    def indicator(self) -> bool:
        return self.level is not None

    @property
    def limits_slopes(self) -> bool:
        return bool(self.direction) or self.flat_first or self.flat_last


@dataclass(frozen=True)
class Problem:
    z: np.ndarray  #: columns x rows: standardised numbers, or codes
    y: np.ndarray
    w: np.ndarray  #: zero on rows that must not influence the fit
    rules: tuple[Rule, ...]
    #: Whether the last row, of weight zero, is a point to pass through.
    anchored: bool = False
    max_knots: int = UNLIMITED
    threads: int = 1

    @cached_property
    def rows(self) -> int:
        return int(np.count_nonzero(self.w))

    @cached_property
    def constrained(self) -> list[int]:
        """The variables whose slopes are limited."""
        return [variable for variable, rule in enumerate(self.rules) if rule.limits_slopes]

    @cached_property
    def centring(self) -> np.ndarray:
        """Row weights that give a column's centre. The intercept is never a column: everything is centred instead,
        on the mean for least squares or on the point to pass through."""
        if self.anchored:
            return np.eye(1, len(self.w), len(self.w) - 1)[0]
        return self.w / self.w.sum()

    @cached_property
    def required(self) -> list[Piece]:
        """The pieces of the user's own knots."""
        pieces = []
        for variable, rule in enumerate(self.rules):
            if rule.fixed:
                pieces += [Piece(variable, LINEAR), *(Piece(variable, ABOVE, knot) for knot in rule.fixed)]
                pieces += [Piece(variable, STEP, knot) for knot in rule.fixed if rule.jumps]
        return pieces

    def values(self, variable: int) -> np.ndarray:
        rule = self.rules[variable]
        return self.z[rule.row] if rule.level is None else (self.z[rule.row] == rule.level).astype(float)

    def take(self, rows: np.ndarray) -> "Problem":
        return replace(self, z=self.z.take(rows, axis=1), y=self.y[rows], w=self.w[rows])

    def columns(self, pieces: Sequence[Piece], start: int = 0) -> np.ndarray:
        """Pieces x rows."""
        out = np.empty((len(pieces) + 1, len(self.y) - start))
        fill_columns(self.z, start, self.specs(pieces), out)
        return out[:-1]

    def specs(self, pieces: Sequence[Piece]) -> np.ndarray:
        """The pieces as the kernels read them."""
        listed: list[float] = []
        for piece in pieces:
            for variable, kind, knot, _ in (piece, piece.parent) if piece.parent else (piece,):
                rule = self.rules[variable]
                listed += (rule.row, kind, knot) if rule.level is None else (rule.row, LEVEL, rule.level)
            if not piece.parent:
                listed += (-1, 0, 0)
        return np.array(listed, dtype=float).reshape(-1, 6)

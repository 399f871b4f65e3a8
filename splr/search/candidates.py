"""The candidate terms of a problem: a grid of knots for each variable, and the families of products."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from splr.search.bins import binned
from splr.search.kernels import ABOVE, BELOW, LINEAR, STEP, Grid, Space, inner_products
from splr.search.problem import Piece, Problem
from splr.threads import in_threads

GRID_KNOTS = 32
#: With few variables each can afford a finer grid, and a jump needs one.
FINE_GRID_KNOTS = 128
PRODUCT_KNOTS = 12
OFF_AND_ON = np.array([0.0, 1.0])


class Prices(NamedTuple):
    """What a term must gain, in residual variances, to be worth having. Among many knots one always looks good."""

    slope: float
    knot: float
    product: float

    def of(self, piece: Piece) -> float:
        return self.product if piece.parent else self.slope if piece.kind == LINEAR else self.knot


def grid_knots(ordered: np.ndarray, count: int) -> np.ndarray:
    """Every distinct value if there are few, and otherwise `count` quantiles from the smallest to the largest."""
    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(distinct) <= count:
        return distinct
    return distinct[np.arange(count) * (len(distinct) - 1) // (count - 1)]


def spacing(share: Any) -> Any:
    """A scale on which knots a unit apart read as separate bends, not as a zigzag.

    `share` is a knot's place in its variable's range, from 0 to 1. A unit is about 3 % of the range, and less near
    its ends, where skewed inputs crowd.
    """
    return 30 * share + np.log((share + 1e-9) / (1 + 1e-9 - share))


class Candidates:
    """Families for every variable on its own, then for each (parent, variable) pair of `products`.

    The first `probes` rows lie outside the data and give it no knot.
    """

    def __init__(self, problem: Problem, products: Sequence[tuple[Piece, int]] = (), probes: int = 0) -> None:
        self.problem, self.products = problem, products
        self.families: list[tuple[Piece | None, int]] = [(None, v) for v in range(len(problem.rules))]
        self.families += products
        #: Each variable's values, sorted.
        self.ordered = in_threads(
            lambda rule: OFF_AND_ON if rule.indicator else np.sort(problem.z[rule.row, probes:]),
            problem.rules,
            problem.threads,
        )
        coarse = {v: grid_knots(self.ordered[v], PRODUCT_KNOTS) for _, v in products}
        self.grid, self._bins = binned(problem, self.families, self._knots(), coarse)
        self.starts = np.append(self.grid.layout[:, 0], len(self.grid.knots))
        self._pieces: dict[int, Piece] = {}

    def _knots(self) -> list[np.ndarray]:
        knots, count = [], max(GRID_KNOTS, FINE_GRID_KNOTS // len(self.ordered))
        for rule, ordered in zip(self.problem.rules, self.ordered, strict=True):
            own, x = ordered, self.problem.z[rule.row]
            if not rule.indicator:
                own = grid_knots(ordered, FINE_GRID_KNOTS if rule.jumps else count)
                if len(x) > len(ordered):
                    own[0], own[-1] = x.min(), x.max()
            knots.append(np.union1d(own, rule.fixed) if rule.fixed else own)
        return knots

    def space(self) -> Space:
        return Space(np.empty(self._bins), np.empty(len(self.problem.y), np.uint32))

    def dot(self, v: np.ndarray, grid: Grid | None = None) -> np.ndarray:
        """Slots x kinds: the inner product of v with every candidate."""
        out = np.empty(len(self.grid.knots) * self.grid.kinds)
        inner_products(grid or self.grid, self.space(), v, out)
        return out.reshape(-1, self.grid.kinds)

    @cached_property
    def _squared(self) -> Grid:
        grid = self.grid
        return grid._replace(x=grid.x**2, multipliers=grid.multipliers**2, knots=grid.knots**2)

    def squared_norms(self, w: np.ndarray, sums: np.ndarray) -> np.ndarray:
        """`sums` is `dot(w)`. A hinge's square is ±((x² - knot²) - 2 knot (x - knot)); a step's square is the step."""
        norms = self.dot(w, self._squared)
        if self.products:
            sums = self.dot(w, self.grid._replace(multipliers=self._squared.multipliers))
        norms[:, :STEP] = np.abs(norms[:, :STEP] - 2 * self.grid.knots[:, None] * sums[:, :STEP])
        return norms

    @cached_property
    def _counting(self) -> Grid:
        """Every row lies one unit above every knot, so a hinge sums to the number of rows on its side."""
        grid = self.grid
        knots = np.full(len(grid.knots), -1.0)
        return grid._replace(x=np.zeros(grid.x.shape), multipliers=np.sign(grid.multipliers), knots=knots)

    def rows_beside(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each slot, the training rows above its knot and those at or below it."""
        counts = self.dot(np.sign(w), self._counting)
        return counts[:, ABOVE].copy(), -counts[:, BELOW]

    @cached_property
    def spacings(self) -> np.ndarray:
        """By slot."""
        ends = np.array([(self.ordered[v][0], self.ordered[v][-1]) for _, v in self.families])
        low, high = ends[self.grid.family].T
        return spacing(np.clip((self.grid.knots - low) / (high - low + 1e-300), 0, 1))

    @cached_property
    def price_classes(self) -> np.ndarray:
        """Slots x kinds: each candidate's place in `Prices`, or one past them if the rules bar it."""
        slope, knot, product, barred = range(4)
        starts, singles, rules = self.starts, len(self.problem.rules), self.problem.rules
        classes = np.full((starts[-1], self.grid.kinds), knot)
        classes[starts[singles] :] = product
        classes[starts[singles] :, STEP:] = classes[starts[:-1], BELOW] = classes[starts[1:] - 1] = barred
        classes[starts[:singles], ABOVE] = slope
        for family, (parent, variable) in enumerate(self.families):
            own, rule = classes[starts[family] : starts[family + 1]], rules[variable]
            if parent:
                own[-1, BELOW] = barred if rule.indicator else product
            elif rule.is_ratio:
                own[own != barred] = product
            elif rule.flat_first:
                own[0, ABOVE] = own[:, BELOW] = barred
            elif rule.flat_last:
                own[:, ABOVE] = barred
            if not rule.jumps:
                own[:, STEP:] = barred
        return classes

    def piece(self, candidate: int) -> Piece:
        if candidate not in self._pieces:
            slot, kind = divmod(candidate, self.grid.kinds)
            family = self.grid.family[slot]
            parent, variable = self.families[family]
            straight = parent is None and kind == ABOVE and slot == self.starts[family]
            knot = 0.0 if straight else float(self.grid.knots[slot])
            self._pieces[candidate] = Piece(variable, LINEAR if straight else kind, knot, parent)
        return self._pieces[candidate]

    def index(self, piece: Piece) -> int:
        """The candidate for a slope or for a hinge on the grid."""
        start, stop = self.starts[piece.variable : piece.variable + 2]
        if piece.kind == LINEAR:
            return int(start * self.grid.kinds)
        return int((start + self.grid.knots[start:stop].searchsorted(piece.knot)) * self.grid.kinds + piece.kind)

"""One run of the forward search: the best model found at every size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from splr.search.candidates import Candidates, Prices
from splr.search.kernels import ABOVE, BELOW, COLLINEAR, LINEAR, Limits, Tableau, grow
from splr.search.least_squares import Fit, inequalities, normal_equations, solve
from splr.search.problem import UNLIMITED, Piece, Problem

#: Rows that must lie between knots, and beyond the outer ones, when the count is the search's to choose.
SEGMENT_ROWS = 10
SEGMENT_SHARE = 0.08
MOST_TERMS = 60
SEARCH_PRICES = Prices(0.0, 3.0, 6.0)
#: A product may grow to this multiple of its largest training value, and no further.
HEADROOM = 1.5


@dataclass(frozen=True)
class Plan:
    """How far a path goes, and how close its knots may come to each other and to the ends of the data."""

    most_terms: int
    edge: int
    span: int
    forced: Sequence[Piece] = ()
    prices: Prices = SEARCH_PRICES
    least_variance: float = 0.0
    #: A step is weak if it gains less than this many residual variances. The path ends after `patience` of them.
    weak_gain: float = 6.0
    patience: float = 3.0
    #: Whether knots are kept apart by a unit of `spacing` in place of `span` rows.
    spaced: bool = False

    @classmethod
    def automatic(cls, problem: Problem) -> "Plan":
        most = len(problem.required) + max(min(problem.rows // 2, max(MOST_TERMS, 4 * len(problem.rules))), 1)
        rows = min(max(int(SEGMENT_SHARE * problem.rows), 2), SEGMENT_ROWS)
        return cls(most, rows, rows, problem.required)


@dataclass(frozen=True)
class Path:
    problem: Problem
    pieces: list[Piece]  #: every piece that any size uses
    members: np.ndarray  #: sizes x places: indices into `pieces`; row s has s of them
    coefficients: np.ndarray  #: sizes x pieces
    errors: np.ndarray  #: the weighted squared error at each size
    forced: int  #: how many of the first terms were not the search's choice
    centres: np.ndarray  #: by piece
    y_centre: float

    @property
    def longest(self) -> int:
        return len(self.errors) - 1

    @cached_property
    def _caps(self) -> np.ndarray | None:
        """Products are bounded here as in the final equation."""
        products = [place for place, piece in enumerate(self.pieces) if piece.parent]
        if not products:
            return None
        caps, seen = np.full((len(self.pieces), 1), np.inf), (self.problem.w > 0) | (self.problem.centring > 0)
        columns = self.problem.columns([self.pieces[place] for place in products])
        caps[products, 0] = HEADROOM * columns.max(axis=1, where=seen, initial=0.0)
        return caps

    def columns(self, rows: Problem) -> np.ndarray:
        """Pieces x rows."""
        columns = rows.columns(self.pieces)
        return columns if self._caps is None else np.minimum(columns, self._caps, out=columns)

    def predict(self, coefficients: np.ndarray, rows: Problem) -> np.ndarray:
        intercepts = np.asarray(self.y_centre - coefficients @ self.centres)
        predicted = coefficients @ self.columns(rows)
        predicted += intercepts[..., None]
        return predicted

    def padded(self, longest: int) -> np.ndarray:
        """The coefficients at sizes 0 to `longest`, those of the last size standing in for any beyond it."""
        return self.coefficients[np.minimum(np.arange(longest + 1), self.longest)]

    def fit_at(self, size: int) -> Fit:
        coefficients = self.coefficients[size]
        return Fit(
            self.at(size), coefficients[self.members[size, :size]], float(self.y_centre - coefficients @ self.centres)
        )

    def at(self, size: int) -> list[Piece]:
        return [self.pieces[place] for place in self.members[size, :size].tolist()]


def find_path(candidates: Candidates, problem: Problem, plan: Plan) -> Path:
    """Search `problem`, which differs from the candidates' own only in its weights and its target."""
    w, grid = problem.w, candidates.grid
    by_slot, weight = candidates.dot(w), w.sum()
    sums, squares = by_slot.ravel(), candidates.squared_norms(w, by_slot).ravel()
    centres = candidates.dot(problem.centring).ravel() if problem.anchored else sums / weight
    means = np.array([centres, sums - weight * centres, sums])
    y_centre = float(problem.y @ problem.centring)
    residual = problem.y - y_centre
    weighted = w * residual
    most, width = plan.most_terms, len(sums)
    tableau = Tableau(
        candidates.dot(weighted).ravel() - centres * weighted.sum(),
        squares - centres * (sums + means[1]),
        np.empty((most, width)),
        np.empty((most, width)),
        np.zeros((most, most)),
        np.zeros(most),
        np.full(most, -1),
        np.empty(width + most + len(w)),
    )
    limits = _limits(candidates, problem, plan, COLLINEAR * squares + 1e-12 * weight)
    forced = np.array([candidates.index(piece) for piece in plan.forced], dtype=np.int64)
    history, errors = np.empty((2, most + 1, most)), np.full(most + 1, weighted @ residual)
    stop = (float(problem.rows), max(plan.least_variance, 1e-14), float(plan.weak_gain), float(plan.patience))
    size, fixed = grow(grid, candidates.space(), limits, tableau, w, means, forced, stop, history, errors)

    sizes, places = _lower_triangle(size)
    chosen = history[0, sizes, places].astype(np.intp)
    used = np.bincount(chosen).nonzero()[0]
    index = used.searchsorted(chosen)
    members, coefficients = np.zeros((size + 1, size), dtype=np.intp), np.zeros((size + 1, len(used)))
    members[sizes, places], coefficients[sizes, index] = index, history[1, sizes, places]
    pieces = [candidates.piece(candidate) for candidate in used.tolist()]
    # The kernel measures a slope from the first knot, and a piece measures it from zero.
    origins = np.where([piece.kind == LINEAR for piece in pieces], grid.knots[used // grid.kinds], 0.0)
    path = Path(problem, pieces, members, coefficients, errors[: size + 1], fixed, centres[used] + origins, y_centre)
    if problem.constrained:
        _constrain(path)
    return path


@lru_cache(maxsize=MOST_TERMS)
def _lower_triangle(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.tril_indices(size + 1, -1, size)


def _limits(candidates: Candidates, problem: Problem, plan: Plan, floor: np.ndarray) -> Limits:
    starts = candidates.starts
    above, below = candidates.rows_beside(problem.w)
    listed = np.array([*plan.prices, np.inf], dtype=float)[candidates.price_classes]
    prices = np.where((np.minimum(above, below) >= plan.edge)[:, None], listed, np.inf)
    # A hinge at either end of its family is a plain slope, which needs no rows beyond it.
    prices[starts[:-1], ABOVE] = listed[starts[:-1], ABOVE]
    prices[starts[1:] - 1, BELOW] = listed[starts[1:] - 1, BELOW]
    singles = starts[len(problem.rules)]
    prices[singles:][np.maximum(above, below)[singles:] < plan.edge] = np.inf
    caps = np.full(len(starts) - 1, UNLIMITED)
    caps[: len(problem.rules)] = [rule.max_knots for rule in problem.rules]
    rank, span = (candidates.spacings, 1) if plan.spaced else (above, plan.span)
    return Limits(prices.ravel(), floor, rank, span, caps, problem.max_knots)


def _constrain(path: Path) -> None:
    """The kernel proposes knots freely; each size is then solved exactly under the rules."""
    system = normal_equations(path.problem, path.pieces)
    for size in range(1, path.longest + 1):
        places = path.members[size, :size]
        part = system.part(places)
        path.coefficients[size, places] = solved = solve(part, inequalities(path.problem, path.at(size)))
        path.errors[size] = part.error(solved)

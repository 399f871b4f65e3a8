"""Weighted least squares on a given list of pieces, under the constraints on slopes."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from splr.search.kernels import ABOVE, BELOW, LINEAR, STEP, add_products
from splr.search.problem import Piece, Problem
from splr.threads import in_threads, row_blocks

#: Rows whose columns fit in the processor's cache.
CHUNK = 520
#: Rows that a thread takes at a time.
TASK = 4500
#: Keeps a singular system solvable, and is too small to move any other.
JITTER = 1e-13


class System(NamedTuple):
    """Centred normal equations."""

    gram: np.ndarray
    cross: np.ndarray
    total: float
    centres: np.ndarray
    y_centre: float

    def part(self, places: Sequence[int] | np.ndarray) -> "System":
        index = np.asarray(places, dtype=np.intp)
        return System(
            self.gram.take(index, 0).take(index, 1), self.cross[index], self.total, self.centres[index], self.y_centre
        )

    def error(self, coefficients: np.ndarray) -> float:
        return max(float(self.total + coefficients @ (self.gram @ coefficients - 2 * self.cross)), 0.0)


class Fit(NamedTuple):
    pieces: list[Piece]
    coefficients: np.ndarray
    intercept: float

    def predict(self, problem: Problem) -> np.ndarray:
        return self.intercept + self.coefficients @ problem.columns(self.pieces)


def raw_products(problem: Problem, pieces: Sequence[Piece]) -> np.ndarray:
    """The weighted inner products among the pieces, the target and a constant, in that order."""
    specs, size = problem.specs(pieces), len(pieces) + 2
    y, w, padded = problem.y, problem.w, -(-size // 3) * 3

    def task(rows: slice) -> np.ndarray:
        count = rows.stop - rows.start
        block, sums = np.zeros((padded, -(-count // -(-count // CHUNK)))), np.zeros((padded, padded))
        add_products(problem.z, y[rows], w[rows], specs, rows.start, block, sums)
        return sums

    sums = reduce(np.add, in_threads(task, row_blocks(len(y), max(TASK, len(y) // 32)), problem.threads))[:size, :size]
    return np.where(np.tri(size, dtype=bool), sums, sums.T)


def normal_equations(problem: Problem, pieces: Sequence[Piece]) -> System:
    raw = raw_products(problem, pieces)
    sums, weight = raw[-1, :-1], raw[-1, -1]
    if problem.anchored:
        centres = np.append(problem.columns(pieces, len(problem.y) - 1)[:, 0], problem.y[-1])
    else:
        centres = sums / weight
    # raw - centres ⊗ sums - (sums - weight * centres) ⊗ centres, as one product.
    gram = raw[:-1, :-1] - np.array([centres, sums - weight * centres]).T @ np.array([sums, centres])
    gram.flat[: -1 : len(gram) + 1] += JITTER * (raw.diagonal()[:-2] + JITTER)
    return System(gram[:-1, :-1], gram[:-1, -1], gram[-1, -1], centres[:-1], centres[-1])


def segment_slopes(pieces: Sequence[Piece], variable: int) -> np.ndarray:
    """Segments x pieces: the matrix that turns coefficients into the variable's slopes, left to right."""
    own = [(place, piece) for place, piece in enumerate(pieces) if piece.variable == variable and not piece.parent]
    knots = sorted({piece.knot for _, piece in own if piece.is_bend})
    slopes = np.zeros((len(knots) + 1, len(pieces)))
    for place, piece in own:
        if piece.kind == LINEAR:
            slopes[:, place] = 1.0
        elif piece.kind == ABOVE:
            slopes[knots.index(piece.knot) + 1 :, place] = 1.0
        elif piece.kind == BELOW:
            slopes[: knots.index(piece.knot) + 1, place] = -1.0
    return slopes


def inequalities(problem: Problem, pieces: Sequence[Piece]) -> np.ndarray:
    """C such that the rules hold exactly when C @ coefficients >= 0. A flat segment is bounded from both sides."""
    rows = [np.empty((0, len(pieces)))]
    for variable in problem.constrained:
        rule, slopes = problem.rules[variable], segment_slopes(pieces, variable)
        ends = slopes[[end for end, flat in ((0, rule.flat_first), (-1, rule.flat_last)) if flat]]
        rows += [ends, -ends]
        if rule.direction:
            jumps = [place for place, piece in enumerate(pieces) if piece.kind == STEP and piece.variable == variable]
            rows += [rule.direction * slopes, *(rule.direction * np.eye(1, len(pieces), place) for place in jumps)]
    return np.concatenate(rows)


def solve(system: System, bounds: np.ndarray) -> np.ndarray:
    """The coefficients of least error with bounds @ coefficients >= 0; `bounds` may leave out the last columns."""
    if not len(system.cross):
        return system.cross
    coefficients, size = lapack.dgesv(system.gram, system.cross)[2], len(system.cross)
    if not bounds.size or (bounds @ coefficients[: bounds.shape[1]] >= 0).all():
        return coefficients
    # The dual is non-negative least squares: with gram = LL', minimise |L⁻¹(cross + C'λ)| over λ >= 0.
    sides = np.zeros((len(bounds) + 1, size))
    sides[:-1, : bounds.shape[1]], sides[-1] = bounds, system.cross
    lower = lapack.dpotrf(system.gram + np.diag(system.gram.diagonal() * 1e-10 + 1e-10), lower=True)[0]
    whitened = lapack.dtrtrs(lower, sides.T, lower=True)[0]
    multipliers = nnls(whitened[:, :-1], -whitened[:, -1], maxiter=100 * len(bounds))[0]
    # Solving again within the binding constraints makes them hold to rounding, however ill-conditioned the dual.
    _, values, directions, _ = lapack.dgesdd(sides[:-1] * (multipliers > 0)[:, None])
    free = directions[np.count_nonzero(values > 1e-9) :]
    if not len(free):
        return np.zeros(size)
    return lapack.dgesv(free @ system.gram @ free.T, free @ system.cross)[2] @ free


def fit_system(problem: Problem, pieces: Sequence[Piece], system: System) -> Fit:
    coefficients = solve(system, inequalities(problem, pieces))
    return Fit(list(pieces), coefficients, float(system.y_centre - coefficients @ system.centres))


def fit_pieces(problem: Problem, pieces: Sequence[Piece]) -> Fit:
    return fit_system(problem, pieces, normal_equations(problem, pieces))

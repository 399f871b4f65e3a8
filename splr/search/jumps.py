"""Put each jump in exactly the right gap between two rows."""

import numpy as np

from splr.search.kernels import ABOVE, STEP
from splr.search.problem import Piece, Problem


def relocate_jumps(problem: Problem, pieces: list[Piece], coefficients: np.ndarray, edge: int) -> list[Piece]:
    """Move each jump, and any bend that shares its place, to the gap that suits the present coefficients best."""
    pieces, values = list(pieces), coefficients.copy()
    residual = problem.y - coefficients @ problem.columns(pieces)
    residual -= residual @ problem.centring
    for place in range(len(pieces)):
        variable, kind, knot, _ = pieces[place]
        if kind != STEP or knot in problem.rules[variable].fixed:
            continue
        x = problem.values(variable)
        order = np.argsort(x)
        partner = _partner(problem, pieces, place, x[order], edge)
        # What a row gains by being on the right of the jump: the right-hand line less the left-hand one.
        lift = np.full(len(x), values[place])
        if partner is not None:
            lift += values[partner] * (x - pieces[partner].knot)
            residual += values[partner] * np.maximum(x - pieces[partner].knot, 0)
        residual += values[place] * (x > knot)
        gains = np.cumsum((problem.w * lift * (2 * residual - lift))[order][::-1])[::-1]
        gaps = np.flatnonzero(np.diff(x[order])[edge - 1 : len(x) - edge] > 0) + edge
        if len(gaps):
            best = gaps[gains[gaps].argmax()]
            knot = float(x[order[best - 1]] + x[order[best]]) / 2
        residual -= lift * (x > knot)
        pieces[place] = Piece(variable, STEP, knot)
        if partner is not None:
            pieces[partner] = Piece(variable, ABOVE, knot)
    return list(dict.fromkeys(pieces))


def _partner(problem: Problem, pieces: list[Piece], place: int, ordered: np.ndarray, edge: int) -> int | None:
    """The free bend, if any, that is too close to the jump to be a break of its own."""
    variable, _, knot, _ = pieces[place]
    distances = {
        other: abs(int(ordered.searchsorted(piece.knot) - ordered.searchsorted(knot)))
        for other, piece in enumerate(pieces)
        if piece.is_bend and piece.variable == variable and piece.knot not in problem.rules[variable].fixed
    }
    nearest = min(distances, key=distances.__getitem__, default=None)
    return nearest if nearest is not None and distances[nearest] < max(edge, len(ordered) // 40) else None

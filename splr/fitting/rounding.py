"""Round knots to the numbers that an engineer would write."""

from collections.abc import Iterator

import numpy as np

from splr.fitting.encoding import Encoding
from splr.search.kernels import LINEAR, STEP
from splr.search.least_squares import Fit, fit_pieces
from splr.search.problem import Piece, Problem

#: A knot moves by no more than this share of the distance to the next knot or to the end of the data.
LEEWAY = 0.15


def roundest(value: float, low: float, high: float) -> float:
    """The multiple of the largest of ..., 10, 5, 1, 0.5, ... that lies strictly between low and high."""
    if not low < high:
        return value

    def multiples() -> Iterator[float]:
        top = int(np.ceil(np.log10(max(abs(low), abs(high)))))
        for exponent in range(top, top - 17, -1):
            for digit in (5, 1):
                below = int(np.floor(value / (digit * 10.0**exponent)))
                both = [float(f"{count * digit}e{exponent}") for count in (below, below + 1)]
                yield from sorted(both, key=lambda multiple: abs(multiple - value))

    return next((multiple for multiple in multiples() if low < multiple < high), value)


def rounded_pieces(encoding: Encoding, problem: Problem, pieces: list[Piece], bends: bool) -> list[Piece]:
    """Round the jumps, each within its own gap so that no row changes sides, and with `bends` the other knots too."""
    factors = [factor for piece in pieces for factor in (piece, piece.parent) if factor and factor.kind != LINEAR]
    moves = {}
    for place in {factor.variable for factor in factors}:
        variable, rule, x = encoding.variables[place], problem.rules[place], problem.values(place)
        own = [factor for factor in factors if factor.variable == place]
        jumps = {factor.knot for factor in own if factor.kind == STEP}
        if rule.indicator or not (bends or jumps):
            continue
        ends = [float(x.min()), float(x.max())]
        marks = np.array([*ends, *(factor.knot for factor in own if factor in pieces and not factor.parent)])
        for knot in {factor.knot for factor in own if bends or factor.knot in jumps} - set(rule.fixed):
            if knot in jumps:
                low, high = x[x <= knot].max(), x[x > knot].min()
            else:
                low = knot - LEEWAY * (knot - marks[marks < knot].max(initial=ends[0] if knot > ends[0] else knot - 1))
                high = knot + LEEWAY * (marks[marks > knot].min(initial=ends[1] if knot < ends[1] else knot + 1) - knot)
            chosen = roundest(*(variable.restore(float(value)) for value in (knot, low, high)))
            moves[place, knot] = encoding.standardise(place, chosen)

    def moved(piece: Piece) -> Piece:
        knot = piece.knot if piece.kind == LINEAR else moves.get((piece.variable, piece.knot), piece.knot)
        return Piece(piece.variable, piece.kind, knot, piece.parent and moved(piece.parent))

    return list(dict.fromkeys(map(moved, pieces)))


def round_fit(encoding: Encoding, problem: Problem, fit: Fit, bends: bool) -> Fit:
    """The fit with rounded knots, and its coefficients fitted again to `problem`."""
    if not bends and all(piece.kind != STEP for piece in fit.pieces):
        return fit
    return fit_pieces(problem, rounded_pieces(encoding, problem, fit.pieces, bends))

"""Save a term on each broken line that has a segment as good as flat, by pointing its hinges away from it."""

import numpy as np

from splr.search.kernels import ABOVE, BELOW, LINEAR
from splr.search.least_squares import System, segment_slopes
from splr.search.problem import Piece, Problem


def flattened(
    problem: Problem, upward: list[Piece], system: System, coefficients: np.ndarray, allowance: float
) -> list[Piece]:
    """`upward` has each line as a slope and upward hinges. A segment is flattened if that costs under `allowance`."""
    pieces, inverse = list(upward), np.linalg.inv(system.gram)
    for variable in sorted({piece.variable for piece in pieces if piece.is_bend}):
        slopes = segment_slopes(upward, variable)
        pulls = slopes @ inverse
        spreads = np.abs((pulls * slopes).sum(axis=1)) + 1e-300
        losses = (slopes @ coefficients) ** 2 / spreads
        rule = problem.rules[variable]
        flat = 0 if rule.flat_first else len(losses) - 1 if rule.flat_last else int(losses.argmin())
        if losses[flat] >= allowance or (rule.fixed and not rule.limits_slopes):
            continue
        coefficients = coefficients - pulls[flat] * (slopes[flat] @ coefficients) / spreads[flat]
        inverse = inverse - pulls[flat][:, None] * pulls[flat] / spreads[flat]
        left = sorted(piece for piece in pieces if piece.is_bend and piece.variable == variable)[:flat]
        pieces.remove(Piece(variable, LINEAR))
        pieces = [piece._replace(kind=BELOW) if piece in left else piece for piece in pieces]
    return pieces


def turned(upward: list[Piece], system: System, pieces: list[Piece]) -> System:
    """The system of `pieces`, some of them hinges of `upward` turned downward, without another pass over the rows."""
    places = {piece: place for place, piece in enumerate(upward)}
    mixing, offsets = np.zeros((len(pieces), len(system.cross))), np.zeros(len(pieces))
    for row, piece in enumerate(pieces):
        if piece in places:
            mixing[row, places[piece]] = 1.0
        else:  # max(0, knot - x) = max(0, x - knot) - x + knot
            mixing[row, [places[piece._replace(kind=ABOVE)], places[Piece(piece.variable, LINEAR)]]] = 1.0, -1.0
            offsets[row] = piece.knot
    gram, centres = mixing @ system.gram @ mixing.T, mixing @ system.centres + offsets
    return system._replace(gram=gram, cross=mixing @ system.cross, centres=centres)

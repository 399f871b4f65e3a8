"""Covariance functions and their derivatives, as compiled loops that hold one row of the matrix at a time.

Points come as `u`, one row an input, already divided by the length scales. Both covariances are built from
m(t) = (1 + s t) exp(-t), which is Matérn 1/2 at smoothness s = 0, Matérn 3/2 at s = 1, and their mixture between.

radial:   m(|u - u'|), the usual distance over all inputs. It has no `shares`.
product:  the product over the inputs of 1 - w + w m(|u - u'|). Multiplied out, it is a sum of one-input curves,
          two-input interactions and so on, and a small share w keeps an input out of the higher orders.

For each category, either is multiplied by a `kinship` between different levels, and gains an `offset` within a level.
"""

from typing import NamedTuple

import numpy as np

from automl.learners.compiling import kernel


class Shape(NamedTuple):
    smoothness: float
    shares: np.ndarray
    kinships: np.ndarray
    offsets: np.ndarray


class Points(NamedTuple):
    """exp(-|a - b|) is the smaller of exp(a) exp(-b) and its inverse, which spares the product an exponential."""

    u: np.ndarray
    up: np.ndarray
    down: np.ndarray
    codes: np.ndarray


def points_at(u: np.ndarray, codes: np.ndarray) -> Points:
    u = np.ascontiguousarray(u)
    return Points(u, np.exp(u), np.exp(-u), np.ascontiguousarray(codes))


@kernel
def _decay(r: float) -> float:
    """exp(-r) to 13 decimals, as a power of its series: unlike the library's, it can be vectorised.

    Capped, since subnormal numbers slow the factorisation a hundredfold.
    """
    t, value = min(r, 60.0) / -128, 1.0
    for order in (8.0, 7.0, 6.0, 5.0, 4.0, 3.0, 2.0, 1.0):
        value = 1.0 + value * (t * (1.0 / order))
    for _ in range(7):
        value *= value
    return value


@kernel
def _correlations(points: Points, i: int, others: Points, shape: Shape, r: np.ndarray, row: np.ndarray) -> None:
    """Of point i with as many of the `others` as `row` has room for. The radial leaves the distances in `r`."""
    smoothness, shares = shape.smoothness, shape.shares
    for j in range(len(row)):
        r[j], row[j] = 0.0, 1.0
    for k in range(len(points.u)):
        here, theirs = points.u[k, i], others.u[k]
        if len(shares):
            share, rise, fall, ups, downs = shares[k], points.up[k, i], points.down[k, i], others.up[k], others.down[k]
            for j in range(len(row)):
                decay = min(rise * downs[j], fall * ups[j])
                row[j] *= 1.0 - share + share * (1.0 + smoothness * abs(here - theirs[j])) * decay
        else:
            for j in range(len(row)):
                r[j] += (here - theirs[j]) ** 2
    if not len(shares):
        for j in range(len(row)):
            r[j] = np.sqrt(r[j])
            row[j] = (1.0 + smoothness * r[j]) * _decay(r[j])
    for c, kinship in enumerate(shape.kinships):
        level, levels = points.codes[c, i], others.codes[c]
        for j in range(len(row)):
            row[j] *= 1.0 if levels[j] == level else kinship


@kernel
def _add_offsets(points: Points, i: int, others: Points, shape: Shape, row: np.ndarray) -> None:
    for c, offset in enumerate(shape.offsets):
        level, levels = points.codes[c, i], others.codes[c]
        for j in range(len(row)):
            row[j] += offset if levels[j] == level else 0.0


@kernel
def add_correlations(points: Points, shape: Shape, signal: float, matrix: np.ndarray) -> None:
    """Add `signal` times the points' correlations to the lower triangle of `matrix`, and clear the upper."""
    r, row = np.empty(len(matrix)), np.empty(len(matrix))
    for i in range(len(matrix)):
        _correlations(points, i, points, shape, r, row[:i])
        _add_offsets(points, i, points, shape, row[:i])
        entries = matrix[i]
        for j in range(i):
            entries[j] += signal * row[j]
        entries[i] += signal * (1.0 + shape.offsets.sum())
        entries[i + 1 :] = 0.0


@kernel
def weighted_sums(points: Points, known: Points, shape: Shape, alpha: np.ndarray, sums: np.ndarray) -> None:
    """For each point, its correlations with the `known` ones times `alpha`."""
    r, row = np.empty(len(alpha)), np.empty(len(alpha))
    for i in range(len(sums)):
        _correlations(points, i, known, shape, r, row)
        _add_offsets(points, i, known, shape, row)
        total = 0.0
        for j in range(len(alpha)):
            total += row[j] * alpha[j]
        sums[i] = total


@kernel
def _take_row(slope: np.ndarray, i: int, inverse: np.ndarray, alpha: np.ndarray, pull: np.ndarray) -> float:
    """Add row i of a symmetric D with an empty diagonal to `pull` = D alpha; return its part of trace(inverse D)."""
    trace, total, own = 0.0, 0.0, alpha[i]
    for j in range(i):
        trace += slope[j] * inverse[j]
        total += slope[j] * alpha[j]
        pull[j] += slope[j] * own
    pull[i] += total
    return 2 * trace


@kernel
def derivatives(
    points: Points, views: np.ndarray, shape: Shape, inverse: np.ndarray, alpha: np.ndarray,
    traces: np.ndarray, pulls: np.ndarray,
) -> None:  # fmt: skip
    """Add trace(inverse D) to `traces` and D alpha to `pulls`, for each derivative D of the correlation matrix.

    They are by the stretch of each view of each input, each share, each log kinship, each offset and the smoothness.
    """
    smoothness, shares = shape.smoothness, shape.shares
    n_views, n_inputs, n_rows = views.shape
    r, row, slope = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    by_u, by_smoothness = np.empty(n_rows), np.empty(n_rows)
    for i in range(n_rows):
        _correlations(points, i, points, shape, r, row[:i])
        for j in range(i):  # For the radial, r becomes (d correlation / dr) / r. For the product, it was zero.
            decay = row[j] / (1.0 + smoothness * r[j])
            by_smoothness[j] = decay * r[j]
            r[j] = -decay * (smoothness + (1.0 - smoothness) / (r[j] + 1e-12))
        for k in range(n_inputs):
            here, theirs = points.u[k, i], points.u[k]
            if len(shares):
                share, ups, downs = shares[k], points.up[k], points.down[k]
                rise, fall = ups[i], downs[i]
                for j in range(i):
                    gap = here - theirs[j]
                    decay = min(rise * downs[j], fall * ups[j])
                    matern = (1.0 + smoothness * abs(gap)) * decay
                    rest = row[j] / (1.0 - share + share * matern)
                    slope[j] = rest * (matern - 1.0)
                    by_smoothness[j] += rest * share * decay * abs(gap)
                    by_u[j] = -rest * share * decay * (smoothness * gap + np.copysign(1.0 - smoothness, gap))
                place = n_views * n_inputs + k
                traces[place] += _take_row(slope, i, inverse[i], alpha, pulls[place])
            else:
                for j in range(i):
                    by_u[j] = r[j] * (here - theirs[j])
            for view in range(n_views):
                seen, place = views[view, k], view * n_inputs + k
                mine = seen[i]
                for j in range(i):
                    slope[j] = by_u[j] * (mine - seen[j])
                traces[place] += _take_row(slope, i, inverse[i], alpha, pulls[place])
        for c, levels in enumerate(points.codes):
            place = n_views * n_inputs + len(shares) + c
            for j in range(i):
                slope[j] = 0.0 if levels[j] == levels[i] else row[j]
            traces[place] += _take_row(slope, i, inverse[i], alpha, pulls[place])
            place += len(points.codes)
            for j in range(i):
                slope[j] = levels[j] == levels[i]
            traces[place] += _take_row(slope, i, inverse[i], alpha, pulls[place]) + inverse[i, i]
            pulls[place, i] += alpha[i]
        traces[-1] += _take_row(by_smoothness, i, inverse[i], alpha, pulls[-1])

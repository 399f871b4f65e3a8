"""Compiled kernels of the search: serial and without the GIL, so any number of threads may call them.

A *family* is one variable x with a multiplier m (1, or the other factor of a product) and a run of *slots*, one
for each grid knot. Candidate `slot * kinds + kind` is m times that slot's hinge or step.

Nothing is refitted for a candidate. With the chosen terms projected out of candidate h, adding it lowers the
squared error by `cross² / norm`, where cross = r·h and norm = h·h. Both are kept for all candidates, and a term
that enters or leaves changes them by one rank-one pivot.

The kernels share one file because Numba's cache does not notice a change in another.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numba
import numpy as np

ABOVE, BELOW, STEP, LINEAR, LEVEL = range(5)

#: A candidate that keeps less than this share of its norm is a combination of the chosen terms.
COLLINEAR = 1e-9


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no cache folder is writable
        return numba.njit(**options)(function)


#: For kernels that allocate nothing. Without reference counts they compile sooner, and a slice costs nothing.
lean = partial(compiled, _nrt=False)
#: For those that only other kernels call.
inner = partial(lean, no_cpython_wrapper=True)


class Grid(NamedTuple):
    """The rows, binned by the knots. A bin holds Σ v·m and, `gap` places on, Σ v·m·x; the next bin follows.

    The columns of `codes` and `x` are the rows of z, then the variables of products. These have a sum for every
    multiplier side by side (so `gap` is their number), which lets one vector instruction serve several families.
    """

    z: np.ndarray
    codes: np.ndarray  #: rows x columns: where the row's bin starts
    x: np.ndarray  #: rows x columns
    multipliers: np.ndarray  #: rows x parents
    knots: np.ndarray  #: by slot
    family: np.ndarray  #: by slot
    layout: np.ndarray  #: by family: first slot, slots' end, first bin, gap, row of z, level or -1, parent or -1
    kinds: int  #: 2, or 3 with steps


class Space(NamedTuple):
    """Working memory."""

    bins: np.ndarray
    rows: np.ndarray


class Limits(NamedTuple):
    price: np.ndarray  #: by candidate: what it must gain, in residual variances, to be worth a term; inf if barred
    floor: np.ndarray  #: by candidate: the norm below which it is collinear
    rank: np.ndarray  #: by slot: the knot's place, counted in rows or on a scale of spacing
    span: int  #: the least difference in rank between two knots of a family
    family_knots: np.ndarray  #: most knots in each family
    total_knots: int


class Tableau(NamedTuple):
    cross: np.ndarray  #: by candidate
    norm: np.ndarray  #: by candidate
    gram: np.ndarray  #: terms x candidates: inner products
    loadings: np.ndarray  #: terms x candidates: each candidate regressed on the terms
    inverse: np.ndarray  #: of the terms' own Gram matrix
    coefficients: np.ndarray
    terms: np.ndarray  #: the candidate in each place
    spare: np.ndarray  #: working memory, as long as the candidates, the terms and the rows together


@inner
def _fill(x: np.ndarray, kind: int, knot: float, column: np.ndarray) -> None:
    if kind == LEVEL:
        for i in range(len(column)):
            column[i] = x[i] == knot
        return
    sign = -1.0 if kind == BELOW else 1.0
    floor = -np.inf if kind == LINEAR else 0.0
    for i in range(len(column)):
        distance = sign * (x[i] - knot)
        value = 1.0 if kind == STEP else distance
        column[i] = value if distance > floor else 0.0


@lean
def fill_columns(z: np.ndarray, start: int, specs: np.ndarray, out: np.ndarray) -> None:
    """Evaluate pieces on the table's rows from `start`. The last row of `out` is working memory.

    A spec is a factor's (row of z, kind, knot or level), then its parent's, whose row is negative if there is none.
    """
    for t in range(len(specs)):
        column, parent = out[t], out[-1]
        _fill(z[int(specs[t, 0])][start:], int(specs[t, 1]), specs[t, 2], column)
        if specs[t, 3] >= 0:
            _fill(z[int(specs[t, 3])][start:], int(specs[t, 4]), specs[t, 5], parent)
            for i in range(len(column)):
                column[i] *= parent[i]


@partial(lean, fastmath={"reassoc", "contract"})
def add_products(
    z: np.ndarray, y: np.ndarray, w: np.ndarray, specs: np.ndarray, first: int, block: np.ndarray, sums: np.ndarray
) -> None:
    """Add to the lower triangle of `sums` the weighted inner products among the pieces, y and a constant.

    y and w start at row `first` of z. The rows of `block` and `sums` are rounded up to a multiple of three.
    BLAS would be slower on so few columns, and its shared buffers keep threads from doubling the speed.
    """
    pieces, width = len(specs), block.shape[1]
    for start in range(0, len(y), width):
        # The last block overlaps the one before, and gives the rows that they share no weight.
        shared = max(start + width - len(y), 0)
        fill_columns(z, first + start - shared, specs, block)
        own_y, own_w, roots = y[start - shared :], w[start - shared :], block[pieces + 1]
        for i in range(width):
            block[pieces, i], roots[i] = own_y[i], np.sqrt(own_w[i]) * (i >= shared)
        for t in range(pieces + 1):
            column = block[t]
            for i in range(width):
                column[i] *= roots[i]
        # Three columns by three: nine sums from six loads, all in registers.
        for s in range(0, len(block), 3):
            a, b, c = block[s], block[s + 1], block[s + 2]
            for t in range(0, s + 1, 3):
                d, e, f = block[t], block[t + 1], block[t + 2]
                ad = ae = af = bd = be = bf = cd = ce = cf = 0.0
                for i in range(width):
                    ad, ae, af = ad + a[i] * d[i], ae + a[i] * e[i], af + a[i] * f[i]
                    bd, be, bf = bd + b[i] * d[i], be + b[i] * e[i], bf + b[i] * f[i]
                    cd, ce, cf = cd + c[i] * d[i], ce + c[i] * e[i], cf + c[i] * f[i]
                tile = ad, ae, af, bd, be, bf, cd, ce, cf
                for place in range(9):
                    sums[s + place // 3, t + place % 3] += tile[place]


@lean
def count_below(knots: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` the number of knots below each x. With so few knots, comparing with all beats bisection."""
    for k in range(len(knots)):
        knot = knots[k]
        for i in range(len(x)):
            out[i] += x[i] > knot


@lean
def inner_products(grid: Grid, space: Space, v: np.ndarray, out: np.ndarray) -> None:
    """v·h for every candidate h, from one pass over the rows: sums by bin, then running sums over the bins."""
    z, codes, x, multipliers, knots, _, layout, kinds = grid
    bins, rows = space
    for place in range(len(bins)):
        bins[place] = 0.0
    # Half of a hinge is zero. Listing the other rows first spares a branch that cannot be predicted.
    count, parents = 0, multipliers.shape[1]
    for i in range(len(v)):
        rows[np.uint32(count)] = i
        count += v[i] != 0.0
    for listed in range(count):
        row = rows[listed]
        weight = v[row]
        for column in range(len(z)):
            code = codes[row, column]
            moment = bins[code + np.uint32(1)] + weight * x[row, column]
            bins[code] += weight
            bins[code + np.uint32(1)] = moment
    for listed in range(count if parents else 0):
        row = rows[listed]
        weight, own = v[row], multipliers[row]
        for column in range(len(z), codes.shape[1]):
            masses, moment = bins[codes[row, column] :], weight * x[row, column]
            moments = masses[parents:]
            for parent in range(parents):
                multiplier = own[parent]
                masses[parent] += weight * multiplier
                moments[parent] += moment * multiplier
    for f in range(len(layout)):
        first, end, gap = layout[f, 0], layout[f, 1], layout[f, 3]
        place = layout[f, 2] + 2 * gap * (end - first)
        mass, moment = bins[place], bins[place + gap]
        for slot in range(end - 1, first - 1, -1):
            out[slot * kinds + ABOVE] = moment - knots[slot] * mass
            if kinds > STEP:
                out[slot * kinds + STEP] = mass
            place -= 2 * gap
            mass += bins[place]
            moment += bins[place + gap]
        for slot in range(first, end):
            out[slot * kinds + BELOW] = out[slot * kinds + ABOVE] - (moment - knots[slot] * mass)


@inner
def _exchange(
    grid: Grid, space: Space, w: np.ndarray, means: np.ndarray, tableau: Tableau, size: int, place: int, candidate: int
) -> float:
    """Put `candidate` in the empty `place`, or empty it if `candidate` is negative. Returns the fall in error."""
    cross, norm, gram, loadings, inverse, coefficients, terms, spare = tableau
    row, u, v = spare[: len(cross)], spare[len(cross) :], spare[len(spare) - len(w) :]
    if candidate < 0:
        pivot, step = -1.0 / inverse[place, place], coefficients[place]
        for s in range(size):
            u[s] = inverse[s, place] / inverse[place, place]
        for c in range(len(row)):
            row[c] = loadings[place, c]
    else:
        slot = candidate // grid.kinds
        own = grid.layout[grid.family[slot]]
        kind, knot = (candidate % grid.kinds, grid.knots[slot]) if own[5] < 0 else (LEVEL, float(own[5]))
        _fill(grid.z[own[4]], kind, knot, v)
        multipliers, parent = grid.multipliers, own[6]
        for i in range(len(w) if parent >= 0 else 0):
            v[i] *= multipliers[i, parent]
        for i in range(len(w)):
            v[i] *= w[i]
        inner_products(grid, space, v, row)
        # `means` has each candidate's centre, its weighted sum after centring, and that sum before.
        centre, total = means[0, candidate], means[2, candidate]
        for c in range(len(row)):
            row[c] -= total * means[0, c] + centre * means[1, c]
            gram[place, c] = row[c]
        for s in range(size):
            u[s] = share = loadings[s, candidate]
            for c in range(len(row)):
                row[c] -= share * gram[s, c]
        pivot, u[place] = norm[candidate], -1.0
        step = cross[candidate] / pivot
        for c in range(len(row)):
            row[c] /= pivot
    for c in range(len(row)):
        cross[c] -= step * pivot * row[c]
        norm[c] -= pivot * row[c] * row[c]
    for s in range(size):
        share, ratio = u[s], u[s] / pivot
        coefficients[s] -= share * step
        for c in range(len(row)):
            loadings[s, c] -= share * row[c]
        for r in range(size):
            inverse[s, r] += ratio * u[r]
    terms[place] = candidate
    return pivot * step * step


@inner
def _best(grid: Grid, limits: Limits, tableau: Tableau, size: int, place: int, variance: float) -> int:
    """The candidate for `place` whose gain most exceeds its price. A filled place is offered only to its family."""
    cross, norm, _, loadings, inverse, coefficients, terms, _ = tableau
    price, floor, rank, span, family_knots, total_knots = limits
    layout, family, kinds = grid.layout, grid.family, grid.kinds
    # `top` starts finite, so that an infinite price is never met.
    best, top, low, high, slack, pull = terms[place], -1e300, 0, len(cross), 0.0, 0.0
    if best >= 0:
        f, slack = family[best // kinds], 1.0 / inverse[place, place]
        low, high, pull = layout[f, 0] * kinds, layout[f, 1] * kinds, coefficients[place] * slack
        # A move must gain something, or rounding could shuttle a knot to and fro.
        top = pull * coefficients[place] - (price[best] - 0.3) * variance
    for c in range(low, high):
        loading = loadings[place, c]
        numerator, denominator = cross[c] + pull * loading, norm[c] + slack * loading * loading
        if denominator <= floor[c] or numerator * numerator <= (top + price[c] * variance) * denominator:
            continue
        slot = c // kinds
        f, crowded, in_family, in_all = family[slot], False, 0, 0
        for s in range(size):
            other = terms[s] // kinds
            if s != place and terms[s] != layout[family[other], 0] * kinds:
                in_all += 1
                if family[other] == f:
                    in_family += 1
                    crowded |= other != slot and abs(rank[other] - rank[slot]) < span
        if c == layout[f, 0] * kinds or not (crowded or in_family >= family_knots[f] or in_all >= total_knots):
            best, top = c, numerator * numerator / denominator - price[c] * variance
    return best


@lean
def grow(
    grid: Grid,
    space: Space,
    limits: Limits,
    tableau: Tableau,
    w: np.ndarray,
    means: np.ndarray,
    forced: np.ndarray,
    stop: tuple[float, float, float, float],
    history: np.ndarray,
    errors: np.ndarray,
) -> tuple[int, int]:
    """Add terms one at a time, `forced` first, moving earlier knots after each. Returns their number and the forced.

    history[:, size] receives the terms and the coefficients, and errors[size] the squared error; errors[0] is given.
    `stop` is the number of rows, the least variance to assume, the gain in variances below which a step is weak,
    and how many weak steps to take (one more is allowed for every five terms).
    """
    rows, least_variance, weak_gain, patience = stop
    # A plain 0 would make Numba compile the callees once more, for that literal.
    size = fixed = offered = weak = len(forced) * 0
    error = errors[0]
    while size + 1 < len(errors):
        variance = max(error / max(rows - size - 1.0, 1.0), least_variance)
        place, before = size, error
        # Cleared only now, because most of the tableau is never reached.
        for c in range(len(tableau.cross)):
            tableau.loadings[place, c] = 0.0
        if offered < len(forced):
            candidate = forced[offered]
            offered += 1
            if tableau.norm[candidate] <= limits.floor[candidate]:
                continue
            fixed += 1
        elif weak >= patience + size // 5 or (error <= 1e-11 * errors[0] and patience < np.inf):
            break
        else:
            candidate = _best(grid, limits, tableau, size, place, variance)
            if candidate < 0:
                break
        size += 1
        error -= _exchange(grid, space, w, means, tableau, size, place, candidate)
        unmoved = 0
        for visit in range(2 * (size - fixed)):
            place = fixed + visit % (size - fixed)
            candidate = _best(grid, limits, tableau, size, place, variance)
            if candidate != tableau.terms[place]:
                error -= _exchange(grid, space, w, means, tableau, size, place, np.int64(-1))
                error -= _exchange(grid, space, w, means, tableau, size, place, candidate)
                unmoved = 0
            unmoved += 1
            if unmoved == size - fixed:
                break
        weak += size > fixed and before - error < weak_gain * variance
        errors[size] = max(error, 0.0)
        for s in range(size):
            history[0, size, s], history[1, size, s] = tableau.terms[s], tableau.coefficients[s]
    return size, fixed

"""The least-squares broken line in one variable with a given number of knots.

With running sums, the best line through any run of points costs a few operations. The segments left of a knot
enter its fit only as a Gaussian message about the value at the knot before, and likewise on the right. Within one
gap between points the best knot is where the two lines cross, or else an end of the gap (Hudson 1966). Descent over
one knot at a time is restarted from many perturbations, because the error has local minima at every scale.
"""

from functools import lru_cache

import numpy as np

from splr.search.kernels import compiled, inner

RESTARTS_A_KNOT = 30
#: This share of the restarts will do if each has ended, in residual variances, as good as the best or far worse.
PLAIN_SHARE = 0.4
SAME = 0.2
FAR_WORSE = 20.0
#: Among so few points the best knots may be nowhere near any other minimum, and starting afresh costs little.
FEW_POINTS = 60
#: A restart is given up if at its present pace it would need more sweeps than this to reach the best so far.
HOPELESS_SWEEPS = 30.0


@inner
def _line(sums: np.ndarray, start: int, stop: int, messages: np.ndarray, j: int) -> tuple[float, ...]:
    """Fit points start to stop under message j, which is (position, precision, mean, cost).

    Returns the line's centre, value there, slope, the variances of those two, and the cost so far.
    """
    at, precision, mean, cost = messages[j, 0], messages[j, 1], messages[j, 2], messages[j, 3]
    weight = sums[stop, 0] - sums[start, 0] + precision
    value_variance = 1.0 / weight
    centre = (sums[stop, 1] - sums[start, 1] + precision * at) * value_variance
    value = (sums[stop, 3] - sums[start, 3] + precision * mean) * value_variance
    spread = max(sums[stop, 2] - sums[start, 2] + precision * at * at - weight * centre * centre, 1e-13 * sums[-1, 0])
    slope_variance = 1.0 / spread
    slope = (sums[stop, 4] - sums[start, 4] + precision * at * mean - weight * centre * value) * slope_variance
    cost += precision * mean * mean - weight * value * value - spread * slope * slope
    return centre, value, slope, value_variance, slope_variance, cost


@inner
def _pass_on(sums: np.ndarray, start: int, stop: int, messages: np.ndarray, j: int, to: int, knot: float) -> None:
    centre, value, slope, value_variance, slope_variance, cost = _line(sums, start, stop, messages, j)
    messages[to, 0], messages[to, 1] = knot, 1.0 / (value_variance + slope_variance * (knot - centre) ** 2)
    messages[to, 2], messages[to, 3] = value + slope * (knot - centre), cost


@compiled
def _descend(
    x: np.ndarray, sums: np.ndarray, cuts: np.ndarray, knots: np.ndarray, reach: int, enough: float, rival: float
) -> float:
    """Move one knot at a time until a sweep gains less than `enough`, or too little ever to catch up with `rival`.

    Returns the error less the target's own sum. Knot j lies between points cuts[j] - 1 and cuts[j]; places 0 and -1
    are the ends of the data.
    """
    count, error = len(cuts) - 2, np.inf
    left, right = np.empty((count + 2, 4)), np.empty((count + 2, 4))
    for part in range(4):
        left[0, part] = right[count + 1, part] = 0.0
    for sweep in range(200):
        before = error
        for j in range(count, 1, -1):
            _pass_on(sums, cuts[j], cuts[j + 1], right, j + 1, j, knots[j])
        for j in range(1, count + 1):
            low, high, error = cuts[j - 1] + 2, cuts[j + 1] - 2, np.inf
            # The first sweeps look over the whole range coarsely, then ever more closely about the best gap.
            stride, around = (1 + (high - low) // 16 if sweep < 2 else 1), reach
            if stride > 1:
                around = 16
            while stride > 0:
                middle = cuts[j]
                for step in range(
                    max(-around, -((middle - low) // stride)), min(around, (high - middle) // stride) + 1
                ):
                    cut = middle + step * stride
                    at, value, slope, spread, tilt, cost = _line(sums, cuts[j - 1], cut, left, j - 1)
                    at2, value2, slope2, spread2, tilt2, cost2 = _line(sums, cut, cuts[j + 1], right, j + 1)
                    crossing = (value2 - value + slope * at - slope2 * at2) / (slope - slope2)
                    inside = x[cut - 1] < crossing < x[cut]
                    for end in range(1 if inside else 2):
                        knot = crossing if inside else x[cut - end]
                        gap = value + slope * (knot - at) - value2 - slope2 * (knot - at2)
                        variance = spread + spread2 + tilt * (knot - at) ** 2 + tilt2 * (knot - at2) ** 2
                        if cost + cost2 + gap * gap / variance < error:
                            error, cuts[j], knots[j] = cost + cost2 + gap * gap / variance, cut, knot
                stride = (stride + 2) // 4 if stride > 1 else 0
                around = reach if stride == 1 else 3
            _pass_on(sums, cuts[j - 1], cuts[j], left, j - 1, j, knots[j])
        if before - error <= max(enough, (error - rival) / HOPELESS_SWEEPS):
            break
    return error


@compiled
def _search(x: np.ndarray, sums: np.ndarray, cuts: np.ndarray, knots: np.ndarray, draws: np.ndarray) -> None:
    count, points, near, total = len(cuts) - 2, len(x), np.int64(6), sums[-1, 5]
    best = _descend(x, sums, cuts, knots, near, 1e-9 * total, np.inf)
    trial_cuts, trial_knots = np.empty(count + 2, np.int64), np.empty(count + 2)
    plain = True
    for restart in range(len(draws)):
        if plain and restart >= PLAIN_SHARE * len(draws):
            break
        draw = draws[restart]
        for j in range(count + 2):
            trial_cuts[j] = cuts[j]
        if points <= FEW_POINTS and restart % 3:
            for j in range(1, count + 1):
                trial_cuts[j] = int(draw[j] * points)
        elif restart % 2:
            reach = 1.0 + 0.5 * draw[0] * np.sqrt(points)
            for j in range(1, count + 1):
                trial_cuts[j] += int((2 * draw[j] - 1) * (reach + 1))
        else:
            trial_cuts[1 + int(draw[0] * count)] = int(draw[1] * points)
        for j in range(1, count + 1):  # sort
            for other in range(j + 1, count + 1):
                if trial_cuts[other] < trial_cuts[j]:
                    trial_cuts[j], trial_cuts[other] = trial_cuts[other], trial_cuts[j]
            trial_cuts[j] = min(max(trial_cuts[j], trial_cuts[j - 1] + 2), points - 2 * (count + 1 - j))
            trial_knots[j] = x[trial_cuts[j]]
            if points <= FEW_POINTS:  # Gaps are wide, so the place within one matters too.
                trial_knots[j] -= draw[0] * (trial_knots[j] - x[trial_cuts[j] - 1])
        error = _descend(x, sums, trial_cuts, trial_knots, near, 1e-4 * (total + best) / points + 1e-14 * total, best)
        gap = (error - best) * points / (total + best)  # In residual variances.
        plain &= abs(gap) < SAME or gap > FAR_WORSE
        if error < best:
            best = error
            for j in range(1, count + 1):
                cuts[j], knots[j] = trial_cuts[j], trial_knots[j]
    _descend(x, sums, cuts, knots, points, 1e-9 * (total + best), np.inf)
    _descend(x, sums, cuts, knots, near, 0.0, np.inf)


@lru_cache(maxsize=16)
def _draws(restarts: int, each: int) -> np.ndarray:
    return np.random.default_rng(0).random((restarts, each))


def most_knots(distinct_values: int) -> int:
    """With two distinct values in every segment."""
    return max(distinct_values // 2 - 1, 0)


def best_knots(x: np.ndarray, y: np.ndarray, w: np.ndarray, start: list[float], count: int) -> list[float] | None:
    """Search from the knots `start` if there are `count` of them. None if x has too few values."""
    if not w.all():
        x, y, w = x[w > 0], y[w > 0], w[w > 0]
    values, position = np.unique(x, return_inverse=True)
    if count > most_knots(len(values)):
        return None
    y = y - (y @ w) / w.sum()
    weights, targets = np.bincount(position, w), np.bincount(position, w * y)
    sums = np.zeros((len(values) + 1, 6))
    for column, by_point in enumerate((weights, weights * values, weights * values**2, targets, targets * values)):
        by_point.cumsum(out=sums[1:, column])
    sums[-1, 5] = w @ y**2
    cuts = np.arange(count + 2) * len(values) // (count + 1)
    given = np.array([0, *values.searchsorted(sorted(start)), len(values)])
    if len(given) == len(cuts) and np.diff(given).min() >= 2:
        cuts = given
    knots = values[np.minimum(cuts, len(values) - 1)]
    # One knot is placed by the last scan alone, which tries every gap.
    restarts = 0 if count == 1 else RESTARTS_A_KNOT * min(count, 10) * (3 if len(values) <= FEW_POINTS else 1)
    _search(values, sums, cuts, knots, _draws(restarts, count + 1))
    return knots[1:-1].tolist()

"""Leave the grid: move every knot to its best place, then remove what no longer earns its keep.

A hinge moved by δ is, to first order, the same hinge minus δ times a step (Hudson 1966; Muggeo 2003). So one
least-squares fit with a step beside each hinge moves all the knots at once, and also prices the loss of any term
with the others free to move.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from splr.search.candidates import Prices, spacing
from splr.search.flattening import flattened, turned
from splr.search.jumps import relocate_jumps
from splr.search.kernels import ABOVE, LINEAR, STEP
from splr.search.least_squares import (
    Fit,
    System,
    fit_pieces,
    fit_system,
    inequalities,
    normal_equations,
    solve,
)
from splr.search.problem import Piece, Problem

MOST_ROUNDS = 25
#: Differences below this share of the target's variation are rounding.
NEGLIGIBLE = 1e-11


class State(NamedTuple):
    pieces: list[Piece]
    movable: list[int]
    system: System  #: of the pieces, then a step for each movable one
    bounds: np.ndarray
    coefficients: np.ndarray
    error: float


def with_slopes(pieces: Sequence[Piece]) -> list[Piece]:
    """The same broken lines, each as a slope and upward hinges, so that one bend is always one knot."""
    bent = [Piece(piece.variable, LINEAR) for piece in pieces if piece.is_bend]
    upward = [piece._replace(kind=ABOVE) if piece.is_bend else piece for piece in pieces]
    return list(dict.fromkeys(bent + upward))


def slopes_of_bends(pieces: Sequence[Piece]) -> set[Piece]:
    return {Piece(variable, LINEAR) for variable in {piece.variable for piece in pieces if piece.is_bend}}


def _zigzag_factors(state: State) -> np.ndarray:
    """By piece: a bend costs more for each time, after the first, that its line changes direction."""
    factors, lines = np.ones(len(state.pieces)), defaultdict(list)
    for place, (piece, value) in enumerate(zip(state.pieces, state.coefficients.tolist(), strict=True)):
        if piece.is_bend or piece.kind == LINEAR:
            lines[piece.variable].append((piece.is_bend, piece.knot, value, place))
    # A variable in a product has no direction of its own.
    combined = {factor.variable for piece in state.pieces if piece.parent for factor in (piece, piece.parent)}
    for variable, line in lines.items():
        if len(line) > 2 and variable not in combined:
            _, _, changes, places = zip(*sorted(line), strict=True)
            turns = sum(before * after < 0 for before, after in pairwise(accumulate(changes)))
            factors[list(places[1:])] += max(turns - 1, 0)
    return factors


def _crowds(knot: float, other: float, low: float, high: float) -> bool:
    first, second = (spacing(min(max((one - low) / (high - low), 0.0), 1.0)) for one in (knot, other))
    return abs(first - second) < 1


@dataclass(frozen=True)
class Polisher:
    problem: Problem
    ordered: list[np.ndarray]  #: each variable's values, sorted
    edge: int
    #: Knots stop moving when a round gains less than this share of the residual variance for every three of them.
    tolerance: float = 0.3
    #: The residual variance, if the problem's own target is a smoothed one.
    variance: float | None = None
    #: Whether knots keep a unit of `spacing` between them, and cost more in a zigzag.
    spaced: bool = False

    def state(self, pieces: list[Piece]) -> State:
        rules = self.problem.rules
        jumps = {(piece.variable, piece.knot) for piece in pieces if piece.kind == STEP}
        movable = [
            place
            for place, piece in enumerate(pieces)
            if piece.is_bend and piece.knot not in rules[piece.variable].fixed and (piece[0], piece.knot) not in jumps
        ]
        steps = [Piece(pieces[place].variable, STEP, pieces[place].knot) for place in movable]
        system = normal_equations(self.problem, pieces + steps)
        size = len(pieces)
        # On an input with few values a step can be a combination of the hinges; damping then leaves the knot be.
        system.gram.flat[size * (len(system.gram) + 1) :: len(system.gram) + 1] *= 1 + 1e-7
        return self._solved(pieces, movable, system)

    def _solved(self, pieces: list[Piece], movable: list[int], system: System) -> State:
        size = len(pieces)
        own = system._replace(gram=system.gram[:size, :size], cross=system.cross[:size])
        bounds = inequalities(self.problem, pieces)
        coefficients = solve(own, bounds)
        return State(pieces, movable, system, bounds, coefficients, own.error(coefficients))

    def unit(self, state: State) -> float:
        """The residual variance."""
        own = state.error / max(self.problem.rows - len(state.system.cross) - 1, 1)
        return max(own if self.variance is None else self.variance, NEGLIGIBLE * state.system.total, 1e-300)

    def settle(self, state: State) -> State:
        """Move the knots until the error stops falling."""
        stride = 1.0
        for _ in range(MOST_ROUNDS if state.movable else 0):
            joint = solve(state.system, state.bounds)
            enough = self.tolerance * self.unit(state) * max(1, len(state.movable) / 3)
            if stride * (state.error - state.system.error(joint)) < enough:
                break
            moved = self._moved(state, joint, stride)
            if moved == state.pieces:
                break
            trial = self.state(moved)
            gain = state.error - trial.error
            if gain > 0:
                state = trial
            else:
                stride /= 2
            if abs(gain) < enough or stride < 0.2:
                break
        return state

    def _moved(self, state: State, joint: np.ndarray, stride: float) -> list[Piece]:
        pieces, values = list(state.pieces), joint.tolist()
        knots: dict[int, list[float]] = {}
        for piece in pieces:
            if piece.kind != LINEAR and not piece.parent:
                knots.setdefault(piece.variable, []).append(piece.knot)
        for place, step in zip(state.movable, values[len(pieces) :], strict=True):
            variable, kind, knot, _ = pieces[place]
            if abs(values[place]) < 1e-12:
                continue
            # One number at a time, a memoryview is several times faster than an array.
            x, own = self.ordered[variable].data, knots[variable]
            target = knot - stride * step / values[place]
            # At least two rows stay between neighbouring knots, and `edge` rows beyond the outer ones.
            if target > knot:
                beyond = min((other for other in own if other > knot), default=None)
                last = len(x) - self.edge if beyond is None else bisect_left(x, beyond) - 2
                target = max(knot, min(target, x[min(last, bisect_left(x, x[-1]) - 1)]))
            else:
                beyond = max((other for other in own if other < knot), default=None)
                first = self.edge - 1 if beyond is None else bisect_right(x, beyond) + 1
                target = min(knot, max(target, x[min(max(first, bisect_right(x, x[0])), len(x) - 1)]))
            if self.spaced and beyond is not None and _crowds(target, beyond, x[0], x[-1]):
                continue
            own[own.index(knot)] = target
            pieces[place] = Piece(variable, kind, target)
        return pieces

    def _weakest(self, state: State, prices: Prices, kept: set[Piece]) -> tuple[int, float, float]:
        """The place of the term that least earns its price, by how much it does, and that price."""
        bent = slopes_of_bends(state.pieces) | kept
        worth = self.unit(state) * np.array([-np.inf if piece in bent else prices.of(piece) for piece in state.pieces])
        if self.spaced:
            worth *= _zigzag_factors(state)
        margins = self.losses(state, worth) - worth
        place = int(margins.argmin())
        return place, margins[place], worth[place]

    def tidy(self, pieces: Sequence[Piece], prices: Prices) -> State:
        """Settle the knots and remove the terms whose loss is less than their price."""
        kept = set(self.problem.required)
        if any(piece.kind == STEP for piece in pieces):
            return self.prune(self.start(pieces), prices)
        # First try every removal that looks right to first order at once, which spares most passes over the rows.
        whole = state = self.state(with_slopes(pieces))
        allowed = whole.system.error(solve(whole.system, whole.bounds))
        while state.pieces:
            place, margin, price = self._weakest(state, prices, kept)
            if margin >= 0:
                break
            state, allowed = self._without(state, place), allowed + price
        shortened, state = state is not whole, self.settle(self._merged(state, prices.knot))
        if shortened and state.error > allowed + len(whole.movable) * self.unit(state):
            state = self.settle(whole)
        return self.prune(state, prices)

    def prune(self, state: State, prices: Prices) -> State:
        """Remove terms one at a time, each only if settling the knots again confirms its loss."""
        kept, refused, state = set(self.problem.required), 0, self._merged(state, prices.knot)
        while refused < 2 and state.pieces:
            place, margin, price = self._weakest(state, prices, kept)
            # Without noise, two knots either side of one bend look far more useful to first order than they are.
            if margin >= (1e-3 * state.system.total if state.error < 1e-3 * state.system.total else 0.0):
                break
            trial = self._without(state, place)
            if state.pieces[place].is_bend or trial.error - state.error >= price:
                trial = self.settle(trial)
            if trial.error - state.error < price:
                state = trial
            else:
                kept.add(state.pieces[place])
                refused += 1
        return state

    def _merged(self, state: State, price: float) -> State:
        """Join neighbouring bends that share one corner. To first order each of the two looks indispensable."""
        pieces, values, allowed = state.pieces, state.coefficients.tolist(), price * self.unit(state)
        merged: dict[int, Piece | None] = {}
        for left, right in pairwise(sorted(state.movable, key=pieces.__getitem__)):
            (variable, _, low, _), high, turn = pieces[left], pieces[right].knot, values[left] + values[right]
            if pieces[right].variable != variable or values[left] * values[right] <= 0 or left in merged:
                continue
            # The outer segments meet at `corner`. Only the rows between the knots change, by a triangle.
            corner, x = (values[left] * low + values[right] * high) / turn, self.ordered[variable].data
            rows = (bisect_left(x, high) - bisect_right(x, low)) * self.problem.rows / len(x)
            if rows * (values[left] * (corner - low)) ** 2 / 3 < allowed:
                merged |= {left: pieces[left]._replace(knot=corner), right: None}
        if not merged:
            return state
        trial = self.state([piece for place, old in enumerate(pieces) if (piece := merged.get(place, old))])
        fewer = len(pieces) - len(trial.pieces)
        return self._merged(trial, price) if trial.error - state.error < fewer * allowed else state

    def _without(self, state: State, place: int) -> State:
        size = len(state.pieces)
        steps = [size + index for index, other in enumerate(state.movable) if other != place]
        movable = [other - (other > place) for other in state.movable if other != place]
        system = state.system.part([*range(place), *range(place + 1, size), *steps])
        return self._solved(state.pieces[:place] + state.pieces[place + 1 :], movable, system)

    def losses(self, state: State, worth: np.ndarray) -> np.ndarray:
        """The rise in error from removing each piece, with the other knots moved to first order.

        Under constraints these are lower bounds, but exact for the piece that falls furthest short of its `worth`.
        """
        system, inverse = state.system, np.linalg.inv(state.system.gram)
        if not state.bounds.size:
            return self._first_order_losses(state, inverse, inverse @ system.cross)
        joint, exact = solve(system, state.bounds), set()
        losses = self._first_order_losses(state, inverse, joint) + system.error(joint) - state.error
        while (place := int((losses - worth).argmin())) not in exact and state.bounds[:, place].any():
            trial = self._without(state, place)
            losses[place] = trial.system.error(solve(trial.system, trial.bounds)) - state.error
            exact.add(place)
        return losses

    @staticmethod
    def _first_order_losses(state: State, inverse: np.ndarray, joint: np.ndarray) -> np.ndarray:
        size, diagonal = len(state.pieces), np.abs(inverse.diagonal())
        losses = joint[:size] ** 2 / diagonal[:size]
        # A movable hinge leaves with its step: the second loss is taken after the first.
        hinges, steps = np.array(state.movable, dtype=np.intp), np.arange(size, len(joint))
        share = inverse[hinges, steps] / diagonal[hinges]
        remaining = np.maximum(diagonal[steps] - share * inverse[hinges, steps], 1e-9 * diagonal[steps])
        losses[hinges] += (joint[steps] - share * joint[hinges]) ** 2 / remaining
        return losses

    def start(self, pieces: Sequence[Piece]) -> State:
        state = self.settle(self.state(with_slopes(pieces)))
        for _ in range(MOST_ROUNDS if any(piece.kind == STEP for piece in pieces) else 0):
            moved = relocate_jumps(self.problem, state.pieces, state.coefficients, self.edge)
            if moved == state.pieces:
                break
            state = self.settle(self.state(moved))
        return state

    def finish(self, state: State, price: float) -> Fit:
        own = state.system.part(range(len(state.pieces)))
        pieces = flattened(self.problem, state.pieces, own, state.coefficients, price * self.unit(state))
        if state.movable and state.error < NEGLIGIBLE * state.system.total:
            # The error is too small to measure any more, but one more step still doubles the knots' digits.
            state = self.state(pieces)
            return fit_pieces(self.problem, self._moved(state, solve(state.system, state.bounds), 1.0))
        return fit_system(self.problem, pieces, turned(state.pieces, own, pieces))

"""The equation with a given number of knots: plain least squares."""

from dataclasses import replace

import numpy as np

from splr.errors import InputError
from splr.search.candidates import Candidates, Prices, grid_knots
from splr.search.folds import CrossValidation
from splr.search.kernels import ABOVE, LINEAR, STEP
from splr.search.least_squares import Fit, fit_pieces
from splr.search.one_input import best_knots, most_knots
from splr.search.paths import Path, Plan, find_path
from splr.search.polish import Polisher, State, with_slopes
from splr.search.problem import Piece, Problem, count_knots
from splr.search.solution import Solution, is_blurred_by_grid

#: Enough to make an exactly flat segment cost no term, and nothing else.
FREE = 1e-6


def counted_plan(problem: Problem, count: int) -> Plan:
    """Every slope, then knots however little they gain, with only two rows needed in a segment."""
    forced = list(
        dict.fromkeys([*(Piece(variable, LINEAR) for variable in range(len(problem.rules))), *problem.required])
    )
    free = min(count - sum(len(rule.fixed) for rule in problem.rules), problem.rows)
    # A jump and a bend in one place are two terms but one knot.
    terms = len(forced) + free * (2 if any(rule.jumps for rule in problem.rules) else 1)
    return Plan(terms, 2, 2, forced, Prices(0.0, 0.0, 0.0), patience=np.inf)


def counted_size(path: Path, count: int) -> int:
    """The longest size with no more than `count` knots."""
    sizes = range(path.longest, path.forced, -1)
    return next((size for size in sizes if count_knots(path.at(size)) <= count), path.forced)


def counted_held_out(validation: CrossValidation, count: int) -> np.ndarray:
    predictions = np.empty(len(validation.rows))
    for _, places, path in validation.first_repeat:
        predictions[places] = validation.held_out[0, counted_size(path, count), places]
    return predictions


def solve_counted(validation: CrossValidation, whole: Problem, count: int) -> Solution:
    """Plain least squares with exactly `count` knots."""
    validation = validation.pilot or validation
    problem, candidates, plan = validation.problem, validation.candidates, validation.plan
    path = find_path(candidates, problem, plan)
    size = counted_size(path, count)
    starts = [path.at(size)]
    if problem.constrained:
        guide = _constrained_guide(candidates, plan, starts[0])
        starts.append(guide.at(counted_size(guide, count)))
    polisher = Polisher(whole, candidates.ordered, plan.edge, tolerance=1e-3)
    states = [_refine(polisher, pieces, count) for pieces in starts]
    state = min(states, key=lambda state: (count_knots(state.pieces) != count, state.error))
    if (found := count_knots(state.pieces)) < count:
        if len(problem.rules) == 1 and problem.rules[0].max_knots >= count:
            found = max(found, most_knots(len(np.unique(problem.values(0)))))
        raise InputError(
            f"n_knots={count} is too many: at most {min(found, count - 1)} can fit these data. "
            "Every segment needs two rows, and an input needs more values than knots. Ask for fewer."
        )
    if problem.constrained:
        state = polisher.prune(state, Prices(FREE, -np.inf, -np.inf))
    fit = polisher.finish(state, FREE if problem.constrained else -np.inf)

    def settled(fold: Path) -> Fit:
        own = replace(polisher, problem=fold.problem)
        return own.finish(own.start(fold.at(counted_size(fold, count))), -np.inf)

    def held_out() -> np.ndarray:
        if is_blurred_by_grid(path.errors[size] * whole.w.sum() / path.problem.w.sum(), polisher, state):
            return validation.held_out_of(settled)
        return counted_held_out(validation, count)

    return Solution(fit, whole, path, size, validation, held_out, "The equation has the number of knots asked for.")


def _constrained_guide(candidates: Candidates, plan: Plan, pieces: list[Piece]) -> Path:
    """A path that follows a flexible fit which obeys the rules, and so spends no knot on what they forbid."""
    problem = candidates.problem
    for variable, rule in enumerate(problem.rules):
        if rule.limits_slopes:
            pieces = pieces + [
                Piece(variable, ABOVE, knot) for knot in grid_knots(candidates.ordered[variable], 14)[1:-1]
            ]
    flexible = fit_pieces(problem, with_slopes(pieces))
    return find_path(candidates, replace(problem, y=flexible.predict(problem)), plan)


def _refine(polisher: Polisher, pieces: list[Piece], count: int) -> State:
    """Settle the knots, and try the global search of each variable's own knots with the others held still."""
    problem = polisher.problem
    if len(problem.rules) == 1 and count and _is_free(problem, 0, pieces) and problem.rules[0].max_knots >= count:
        knots = best_knots(problem.values(0), problem.y, problem.w, [piece.knot for piece in pieces[1:]], count)
        if knots is not None:
            exact = polisher.state([Piece(0, LINEAR), *(Piece(0, ABOVE, knot) for knot in knots)])
            if not (problem.constrained or problem.anchored):
                return exact
            return min(
                polisher.settle(exact), polisher.start(pieces), key=lambda state: (-len(state.pieces), state.error)
            )
    # A break that may jump may also bend.
    state = polisher.start(pieces + [piece._replace(kind=ABOVE) for piece in pieces if piece.kind == STEP])
    if count_knots(state.pieces) < count_knots(pieces):
        state = polisher.settle(polisher.state(with_slopes(pieces)))
    for variable in sorted({piece.variable for piece in state.pieces if piece.is_bend}):
        if not _is_free(problem, variable, state.pieces):
            continue
        own = np.array([piece.variable == variable for piece in state.pieces])
        partial = problem.y - (state.coefficients * ~own) @ problem.columns(state.pieces)
        start = [piece.knot for piece in state.pieces if piece.is_bend and piece.variable == variable]
        if knots := best_knots(problem.values(variable), partial, problem.w, start, len(start)):
            others = [piece for piece in state.pieces if not (piece.is_bend and piece.variable == variable)]
            trial = polisher.state(others + [Piece(variable, ABOVE, knot) for knot in knots])
            state = polisher.settle(trial) if trial.error < state.error else state
    return state


def _is_free(problem: Problem, variable: int, pieces: list[Piece]) -> bool:
    return not problem.rules[variable].fixed and not any(piece[:2] == (variable, STEP) for piece in pieces)

"""Choose the equation's size and finish it by held-out error."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from splr.search.averaging import Average
from splr.search.candidates import Prices
from splr.search.folds import SMALL_TABLE, CrossValidation
from splr.search.kernels import LINEAR
from splr.search.least_squares import Fit
from splr.search.paths import Path, find_path
from splr.search.polish import Polisher, State, slopes_of_bends, with_slopes
from splr.search.problem import Piece, Problem, count_knots

#: From this many rows a single search is as good as an average of many.
LARGE_TABLE = 4000
#: The smoother's cost grows with the cube of the number of variables.
MOST_AVERAGED_VARIABLES = 150
#: The share of the target's variation below which the noise is small.
QUIET = 0.05
#: In residual variances: a term that gains this much is beyond doubt.
DECISIVE = 20.0
#: In residual variances for each knot: more than chance lets a knot gain by leaving the grid.
OFF_GRID_GAIN = 6.0
#: Where the plain fit has no doubtful term, a knot that only the average has must gain this many residual variances
#: on the real data, unless the smoother leads by `SURE_LEAD` standard errors.
EXTRA_KNOT_GAIN = 6.0
SURE_LEAD = 1.5
#: In residual variances for each term: the most that shrinkage alone costs on the training rows.
SHRINKAGE_LOSS = 3.0
#: In residual variances: an end slope that gains less is written as flat.
FLAT_PRICE = 2.0
#: Sizes beyond the chosen one that stay on the path.
REJECTED_SIZES = 3
TOO_LONG = "The equation reached the most terms that the search allows for this table."


@dataclass(frozen=True)
class Solution:
    fit: Fit
    #: The rows and the target that its coefficients were fitted to.
    fitted_to: Problem
    path: Path
    #: The size on the path from which `fit` was finished.
    size: int
    validation: CrossValidation
    #: Predicts the rows that `validation` holds out, which may repeat the last stages in every fold.
    held_out: Callable[[], np.ndarray]
    reason: str


def significant_prices(problem: Problem) -> Prices:
    """Roughly what the best of this many useless candidates gains once in twenty tables."""
    choice = 2 * float(np.log(len(problem.rules)))
    # Few rows give a rough estimate of the variance, and so more flukes.
    knot = 8 + choice + 3 * min(30 / problem.rows, 1)
    return Prices(2 + choice, knot, knot + choice)


def is_averaged(problem: Problem) -> bool:
    return 1 < len(problem.rules) <= MOST_AVERAGED_VARIABLES and problem.rows < LARGE_TABLE


def is_blurred_by_grid(grid_error: float, polisher: Polisher, state: State) -> bool:
    """Whether the noise is so small that the folds' errors are largely those of keeping knots on the grid."""
    return grid_error > 1.1 * state.error + OFF_GRID_GAIN * count_knots(state.pieces) * polisher.unit(state) > 0


@dataclass(frozen=True)
class Plain:
    """One path, cut where the held-out error is least, with its knots settled by least squares."""

    validation: CrossValidation
    path: Path
    #: The rows to settle them on.
    problem: Problem

    @cached_property
    def _size(self) -> int:
        return min(self.validation.best_size, self.path.longest)

    @cached_property
    def _polisher(self) -> Polisher:
        return Polisher(self.problem, self.validation.candidates.ordered, self.validation.plan.edge)

    def _is_blurred(self, state: State) -> bool:
        grid_error = self.path.errors[self._size] * self.problem.w.sum() / self.path.problem.w.sum()
        return is_blurred_by_grid(grid_error, self._polisher, state)

    @cached_property
    def state(self) -> State:
        path, polisher, prices = self.path, self._polisher, significant_prices(self.problem)
        states = [polisher.tidy(path.at(self._size), prices)]
        if self._is_blurred(states[0]):
            # The later terms only patch the grid and crowd the real knots, which may settle better without them.
            near = np.flatnonzero(path.errors[path.forced : self._size] < 100 * path.errors[self._size]) + path.forced
            states += [polisher.tidy(path.at(size), prices) for size in near[:4]]
        slopes = [Piece(variable, LINEAR) for variable in range(len(self.problem.rules))]
        if 2 < len(slopes) < self.problem.rows / 2 < SMALL_TABLE / 2:
            # Among few rows, inputs that matter only together can lose every single step to a lucky rival.
            straight = polisher.state(list(dict.fromkeys(slopes + self.problem.required)))
            if straight.error < states[0].error / 2:
                states.append(polisher.tidy(straight.pieces, prices))
        unit = min(map(polisher.unit, states))
        return min(states, key=lambda state: state.error / unit + sum(map(prices.of, state.pieces)))

    @cached_property
    def fit(self) -> Fit:
        return self._polisher.finish(self.state, FLAT_PRICE)

    @property
    def unexplained(self) -> float:
        return self.state.error / (self.state.system.total + 1e-300)

    @property
    def is_exact(self) -> bool:
        return self.unexplained < 1e-9

    @property
    def may_be_quiet(self) -> bool:
        """The path's own error rules out most tables before any knot has been settled."""
        return self.path.errors[self._size] <= 1.5 * QUIET * self.path.errors[0]

    @property
    def is_quiet_and_clear(self) -> bool:
        return self.may_be_quiet and self.unexplained < QUIET and self.is_clear_cut

    @property
    def is_beyond_averaging(self) -> bool:
        """Whether an average could add only the grid's errors."""
        return self.is_exact or (self.is_quiet_and_clear and self._is_blurred(self.state))

    @cached_property
    def is_clear_cut(self) -> bool:
        """Whether hardly any term is in doubt."""
        bent, decisive = slopes_of_bends(self.state.pieces), DECISIVE * self._polisher.unit(self.state)
        worth = np.array([-np.inf if piece in bent else decisive for piece in self.state.pieces])
        doubtful = np.count_nonzero(self._polisher.losses(self.state, worth) < worth) if len(worth) else 0
        return bool(doubtful <= np.count_nonzero(worth > 0) // 8)

    def solution(self, all_rows: Callable[[], Problem]) -> Solution:
        validation, size = self.validation, self._size
        blurred, whole = self._is_blurred(self.state) and not validation.candidates.products, all_rows()

        def held_out() -> np.ndarray:
            if blurred:
                return validation.held_out_of(lambda path: Plain(validation, path, path.problem).fit)
            return validation.held_out[0, validation.best_size]

        if whole is validation.problem:
            fit = self.fit
        else:
            # A category too rare for the sample may be clear among all the rows.
            rare = [Piece(variable, LINEAR) for variable, rule in enumerate(whole.rules) if rule.indicator]
            polisher = replace(self._polisher, problem=whole, tolerance=1.0)
            state = polisher.tidy(self.state.pieces + rare, significant_prices(whole))
            fit = polisher.finish(state, FLAT_PRICE)
        if self.is_exact:
            reason = "The equation fits the data exactly."
        elif size < self.path.longest:
            reason = "Further terms did not lower the held-out RMSE."
        else:
            reason = TOO_LONG if size == validation.plan.most_terms else "No further term was both allowed and useful."
        return Solution(fit, whole, self.path, size, validation, held_out, reason)


def solve_automatic(average: Average, whole: Callable[[], Problem]) -> Solution:
    """`whole` gives all the rows, of which the search may have seen only a sample."""
    validation = average.validation
    problem, plan = validation.problem, validation.plan
    if not average.additive and (pilot := validation.pilot):
        plain = Plain(pilot, pilot.folds[0].path, problem)
        # With very many rows, or clear terms and little noise, more folds have nothing to settle.
        if problem.rows >= LARGE_TABLE or plain.is_quiet_and_clear:
            return plain.solution(whole)
    plan = replace(plan, most_terms=min(validation.best_size + REJECTED_SIZES, plan.most_terms))
    plain = Plain(validation, find_path(validation.candidates, problem, plan), problem)
    if not is_averaged(problem):
        return plain.solution(whole)
    # Where the data are plainly curved and noisy, the few bends of the plain fit need not even be settled.
    if not (average.additive or plain.may_be_quiet) and average.smooth_lead >= SURE_LEAD:
        return _follow(average)[0]
    return (None if plain.is_beyond_averaging else _follow_if_better(average, plain)) or plain.solution(whole)


def _follow(average: Average) -> tuple[Solution, Polisher, Prices]:
    """The equation that follows the average, with what it was settled and priced by."""
    validation, (path, plan, size) = average.validation, average.follow()
    problem, ordered = validation.problem, validation.candidates.ordered
    followed = replace(problem, y=path.problem.y[-len(problem.y) :])
    polisher = Polisher(path.problem, ordered, plan.edge, variance=plan.least_variance, spaced=True)
    fit = polisher.finish(polisher.tidy(path.at(size), plan.prices), plan.prices.slope)
    reason = "Further terms brought the equation no closer to the average of the cross-validated fits."
    reason = TOO_LONG if size == plan.most_terms else reason
    path = replace(path, problem=followed)
    return Solution(fit, followed, path, size, validation, average.followed_held_out, reason), polisher, plan.prices


def _follow_if_better(average: Average, plain: Plain) -> Solution | None:
    """None if the plain fit is clearly the better: its bends are sharp, and the average blurs them."""
    solution, polisher, prices = _follow(average)
    problem, fit = average.validation.problem, solution.fit

    def gain(rival: Fit) -> float:
        """In residual variances, but from absolute errors, which a few huge rows cannot decide."""
        before, after = (np.abs(problem.y - one.predict(problem)) @ problem.w + 1e-300 for one in (plain.fit, rival))
        return 2 * problem.rows * float(np.log(before / after))

    knots = count_knots(plain.fit.pieces)
    extra = count_knots(fit.pieces) - knots
    sharp = not average.additive and plain.is_clear_cut and average.smooth_lead < SURE_LEAD
    # With no sign of curvature on held-out rows, a further knot must pass the test that the plain fit's own did.
    needed = EXTRA_KNOT_GAIN if average.smooth_lead > 0 else significant_prices(problem).knot
    if sharp and extra > 0 and gain(fit) < needed * extra:
        # The data show no more bends than the plain fit has, so only slopes are taken from the average.
        held = replace(polisher, problem=solution.fitted_to, tolerance=np.inf)
        slopes = [Piece(piece.variable, LINEAR) for piece in fit.pieces]
        state = held.prune(held.state(with_slopes(plain.fit.pieces + slopes)), prices._replace(knot=-np.inf))
        fit = held.finish(state, prices.slope)
    suspect = plain.is_clear_cut or extra > knots
    if gain(fit) < -(SHRINKAGE_LOSS * (len(plain.fit.pieces) + 1) if suspect else problem.rows):
        return None
    return replace(solution, fit=fit)

"""Cross-validate each form that the options allow, and choose one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from splr.fitting.encoding import Encoding, positive_inputs
from splr.fitting.options import Options
from splr.fitting.training import Training
from splr.search.averaging import Average, lead
from splr.search.candidates import Candidates
from splr.search.counted import counted_held_out, counted_plan
from splr.search.folds import CrossValidation
from splr.search.kernels import ABOVE, BELOW
from splr.search.paths import Plan
from splr.search.problem import Piece, Problem
from splr.search.robust import robust_weights
from splr.search.solution import is_averaged
from splr.terms import Factor

#: The strongest variables, among which products and ratios are tried.
PRODUCT_VARIABLES = 8
RATIO_VARIABLES = 5
#: On fewer rows the best of many ratios is mostly luck.
RATIO_ROWS = 200
#: A denominator that spans more than this factor makes a ratio of a few huge values.
DENOMINATOR_SPAN = 10.0
#: Over or under an input that spans less than this, a ratio is a near twin of the other input.
LEAST_SPAN = 1.3
#: An input with fewer values may be a code, whose ratios mean nothing.
LEAST_VALUES = 8
#: In standard errors: how clearly logs, and then products, must win. The best of several forms wins a little by luck.
LOG_LEAD, PRODUCT_LEAD = 0.5, 1.0
SQUARES_TOLERANCE = 1.2


@dataclass(frozen=True)
class Attempt:
    encoding: Encoding
    sample: Training
    average: Average

    @classmethod
    def run(cls, encoding: Encoding, sample: Training, folds: np.ndarray) -> "Attempt":
        problem, count = encoding.problem(sample), encoding.options.n_knots
        if encoding.options.loss == "robust":
            problem = replace(problem, w=robust_weights(problem, count))
        plan = Plan.automatic(problem) if count is None else counted_plan(problem, count)
        validation = CrossValidation(
            Candidates(problem), plan, folds if count is None else folds[:1], sample.groups is not None
        )
        return cls(encoding, sample, Average(validation))

    @property
    def validation(self) -> CrossValidation:
        return self.average.validation

    @cached_property
    def misses(self) -> np.ndarray:
        """Each row's absolute held-out error in the user's units. Squares would let a few rows choose the form."""
        validation, options, rows = self.validation, self.encoding.options, self.sample
        if options.n_knots is not None:
            held_out = counted_held_out(validation, options.n_knots)
        elif is_averaged(validation.problem):
            held_out = self.average.held_out
        else:
            held_out = validation.held_out[0, validation.best_size]
        bias = self.encoding.bias(validation.problem, held_out, validation.rows)
        errors = self.encoding.in_user_units(held_out, bias) - rows.y
        return rows.w * np.abs(errors / rows.y if options.loss == "relative" else errors)

    def strongest(self) -> list[int]:
        """The variables that may enter products, by the size of their terms in the folds' models."""
        validation = self.validation
        problem = validation.problem
        # Correlation with the errors ranks the variables that matter only in combination.
        surprise = self.misses - self.misses.mean()
        columns = (problem.values(variable)[: len(surprise)] for variable in range(len(problem.rules)))
        strength = np.abs([(x - x.mean()) ** 2 @ surprise / (x.var() + 1e-300) for x in columns])
        strength *= 1e-3 / (strength.max() + 1e-300)
        for _, _, path in validation.folds:
            terms = validation.averaged(path)[:, None] * path.columns(problem)
            owners = np.array([piece.variable for piece in path.pieces])
            for variable in set(owners.tolist()):
                strength[variable] += terms[owners == variable].sum(axis=0).std()
        return [int(place) for place in np.argsort(-strength, kind="stable") if problem.rules[place].in_products]

    def with_products(self) -> "Attempt | None":
        encoding, strongest = self.encoding, self.strongest()[:PRODUCT_VARIABLES]
        if len(strongest) < 2:
            return None
        if len(self.sample.y) >= RATIO_ROWS:
            encoding = encoding.with_ratios(self.sample, _ratios(encoding, self.validation.problem, strongest))
        problem = replace(encoding.problem(self.sample), w=self.validation.problem.w)
        candidates = Candidates(problem, _products(problem, strongest))
        validation = replace(self.validation, candidates=candidates, assigned=self.validation.assigned[:1], searched={})
        return Attempt(encoding, self.sample, Average(validation, self.average))


def _products(problem: Problem, variables: Sequence[int]) -> list[tuple[Piece, int]]:
    """Each variable's rise from either end of its range and from its median, against every other's hinges."""
    families = []
    for variable in variables:
        low, middle, high = np.quantile(problem.values(variable), [0, 0.5, 1], method="lower").tolist()
        parents = [Piece(variable, ABOVE, low), Piece(variable, BELOW, high)]
        if problem.rules[variable].indicator:
            parents = [Piece(variable, ABOVE, 0.0)]
        elif low < middle < high:
            parents += [Piece(variable, ABOVE, middle), Piece(variable, BELOW, middle)]
        families += [(parent, other) for parent in parents for other in variables if other != variable]
    return families


def _ratios(encoding: Encoding, problem: Problem, strongest: Sequence[int]) -> list[Factor]:
    ranges = positive_inputs(encoding.training, encoding.options)
    spans = {name: high / low for name, (low, high) in ranges.items() if high >= LEAST_SPAN * low}
    measured = [place for place in strongest if len(np.unique(problem.values(place))) >= LEAST_VALUES]
    factors = [encoding.variables[place].factor for place in measured]
    factors = [factor for factor in factors if factor.kind == "linear" and factor.column in spans][:RATIO_VARIABLES]
    ratios = []
    for first, second in combinations(factors, 2):
        # The smaller over the larger, as in water / cement, unless only the other way up is tame.
        pair = sorted((first, second), key=lambda factor: sum(ranges[factor.column]))
        for top, bottom in (pair, pair[::-1]):
            if top.log == bottom.log and (top.log or spans[bottom.column] <= DENOMINATOR_SPAN):
                ratios.append(replace(top, over=bottom.column))
                break
    return ratios


def _better(simple: Attempt, rivals: Sequence[Attempt], least_lead: float) -> Attempt:
    """The best rival if it clearly beats the simple form, and not at the price of much larger squared errors."""
    tolerated = SQUARES_TOLERANCE * (simple.misses**2 / simple.sample.w).sum()
    rivals = [rival for rival in rivals if (rival.misses**2 / rival.sample.w).sum() <= tolerated]
    best = min(rivals, key=lambda attempt: attempt.misses.sum(), default=simple)
    return best if lead(best.misses, simple.misses) > least_lead else simple


def choose_form(training: Training, sample: Training, options: Options, folds: np.ndarray) -> Attempt:
    def attempt(logged: Sequence[str], log_target: bool) -> Attempt:
        return Attempt.run(Encoding.of(training, sample, options, logged, log_target), sample, folds)

    positive = list(positive_inputs(training, options))
    if options.form != "auto":
        return attempt(positive if options.form in ("power", "log inputs") else (), options.logs_target)
    # A straight line in a log is not the straight line that was asked for.
    straight = [name for name, cap in options.caps.items() if not cap]
    logged = [name for name in positive if name not in straight]
    loggable = not straight and training.y.min() > 0 and (not options.through or options.through[1] > 0)
    additive = attempt((), False)
    rivals = [attempt(logged, False)] if logged else []
    if loggable:
        rivals += [attempt(names, True) for names in ([logged, []] if logged else [[]])]
    simple = _better(additive, rivals, LOG_LEAD)
    if options.n_knots is not None or options.total_cap is not None:
        return simple
    bases = [additive, *sorted(rivals, key=lambda attempt: attempt.misses.sum())[:1]]
    richer = [rich for base in bases if (rich := base.with_products())]
    return _better(simple, [_better(richer[0], richer[1:], PRODUCT_LEAD)], PRODUCT_LEAD) if richer else simple

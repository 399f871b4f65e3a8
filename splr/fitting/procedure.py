"""The whole fit, stage by stage."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from splr.fitting.encoding import refuse_unsuitable
from splr.fitting.forms import Attempt, choose_form
from splr.fitting.options import Options
from splr.fitting.training import SEARCH_ROWS, Training
from splr.search.counted import solve_counted
from splr.search.folds import draw_folds
from splr.search.problem import Problem
from splr.search.robust import discounted
from splr.search.solution import Solution, solve_automatic
from splr.threads import meanwhile

#: Products multiply the candidates some twentyfold, so they are searched on fewer rows.
PRODUCT_SEARCH_ROWS = 8_000


def find_solution(training: Training, options: Options, random: np.random.Generator) -> tuple[Attempt, Solution]:
    refuse_unsuitable(training, options)
    size = PRODUCT_SEARCH_ROWS if options.form == "auto" else max(SEARCH_ROWS, len(training.y) // 30)
    sample = training.sample(size, random)
    folds = draw_folds(sample.y, sample.groups, random)
    if options.through:
        folds = np.pad(folds, ((0, 0), (0, 1)), constant_values=-1)
    attempt = choose_form(training, sample, options, folds)
    if sample is training:
        return attempt, _solve(attempt, lambda: attempt.validation.problem)

    def all_rows() -> Problem:
        problem = attempt.encoding.problem(replace(training, threads=max(training.threads - 1, 1)))
        return replace(problem, threads=training.threads)

    # The search of the sample can hardly be shared among threads, so the others standardise all the rows.
    whole = meanwhile(all_rows, training.threads)
    if options.loss == "robust":
        reweighted = replace(whole(), w=discounted(whole(), _solve(attempt, lambda: attempt.validation.problem).fit))
        return attempt, _solve(attempt, lambda: reweighted)
    return attempt, _solve(attempt, whole)


def _solve(attempt: Attempt, whole: Callable[[], Problem]) -> Solution:
    count = attempt.encoding.options.n_knots
    return (
        solve_automatic(attempt.average, whole) if count is None else solve_counted(attempt.validation, whole(), count)
    )

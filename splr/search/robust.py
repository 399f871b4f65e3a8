"""Row weights that discount outliers: Huber's first, then Tukey's bisquare, by iterated least squares."""

from dataclasses import replace

import numpy as np

from splr.search.candidates import Candidates
from splr.search.counted import counted_plan
from splr.search.kernels import LINEAR
from splr.search.least_squares import Fit, fit_pieces
from splr.search.paths import Plan, find_path
from splr.search.polish import Polisher
from splr.search.problem import Piece, Problem
from splr.search.solution import significant_prices

#: In standard deviations; each is 95 % efficient on normal errors.
HUBER, BISQUARE = 1.345, 4.685
SEARCHES = 4
REFITS = 8


def discounted(problem: Problem, fit: Fit, redescend: bool = True) -> np.ndarray:
    """The problem's weights, lowered for the rows that `fit` misses by far."""
    sizes = np.abs(problem.y - fit.predict(problem)) * np.sqrt(problem.w)
    # A fit with many terms passes close to as many rows, which say nothing of the scatter.
    middle = min(0.5 + 0.5 * len(fit.pieces) / problem.rows, 0.75)
    sizes /= 1.4826 * np.quantile(sizes[problem.w > 0], middle) + 1e-9
    kept = (1 - np.minimum(sizes / BISQUARE, 1) ** 2) ** 2 if redescend else HUBER / np.maximum(sizes, HUBER)
    return problem.w * np.maximum(kept, 1e-12)


def robust_weights(problem: Problem, count: int | None) -> np.ndarray:
    """Alternate a quick search with reweighting, so that a real bend is not mistaken for a run of outliers."""
    candidates = Candidates(problem)
    plan = Plan.automatic(problem) if count is None else counted_plan(problem, count)
    pieces, w = [Piece(variable, LINEAR) for variable in range(min(len(problem.rules), problem.rows // 4))], problem.w
    for search in range(SEARCHES + 1):
        if search:
            weighted = replace(problem, w=w)
            path, polisher = find_path(candidates, weighted, plan), Polisher(weighted, candidates.ordered, plan.edge)
            state = polisher.start(path.at(path.longest))
            pieces = (polisher.prune(state, significant_prices(problem)) if count is None else state).pieces
        for _ in range(REFITS):
            w = discounted(problem, fit_pieces(replace(problem, w=w), pieces), redescend=search > SEARCHES // 2)
    return w

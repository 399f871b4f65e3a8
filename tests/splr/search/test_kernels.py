from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splr.search.candidates import Candidates, Prices
from splr.search.kernels import ABOVE, BELOW, LINEAR, STEP
from splr.search.paths import Plan, find_path
from splr.search.problem import Piece, Problem, Rule


def column(z, piece):
    distance = z[piece.variable] - piece.knot
    shapes = {LINEAR: distance, ABOVE: distance.clip(0), BELOW: (-distance).clip(0), STEP: distance > 0}
    return shapes[piece.kind] * (column(z, piece.parent) if piece.parent else 1.0)


def refit(problem, pieces):
    design = np.column_stack([np.ones(len(problem.y)), *(column(problem.z, piece) for piece in pieces)])
    root = np.sqrt(problem.w)
    solution = np.linalg.lstsq(design * root[:, None], problem.y * root)[0]
    return solution, problem.w @ (problem.y - design @ solution) ** 2


def random_problem(seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=(3, 60))
    z[2] = z[2].round()
    y = np.sin(2 * z[0]) + z[1] * z[2] + (z[1] > 0.3) + random.normal(0, 0.2, 60)
    w = random.uniform(0.2, 2, 60) * (random.random(60) > 0.15)
    return Problem(z, y, w, (Rule(0), Rule(1, jumps=True), Rule(2)))


@given(st.integers(0, 10_000))
@settings(derandomize=True, max_examples=15, deadline=None)
def test_every_size_of_a_path_equals_a_least_squares_refit(seed):
    problem = random_problem(seed)
    path = find_path(Candidates(problem, [(Piece(2, ABOVE, -1.0), 1)]), problem, Plan.automatic(problem))
    assert path.longest >= 3
    for size in range(path.longest + 1):
        (solution, error), fit = refit(problem, path.at(size)), path.fit_at(size)
        assert path.errors[size] == pytest.approx(error, rel=1e-7)
        np.testing.assert_allclose([fit.intercept, *fit.coefficients], solution, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_the_term_chosen_gains_as_much_as_the_best_by_brute_force(seed):
    problem = random_problem(seed)
    problem = replace(problem, w=problem.w + 0.1)
    candidates = Candidates(problem)
    forced = [Piece(0, LINEAR), candidates.piece(60)]
    path = find_path(candidates, problem, Plan(3, 1, 1, forced, Prices(0.0, 0.0, 0.0)))
    allowed = np.flatnonzero(candidates.price_classes.ravel() < len(Prices._fields))
    best = min(refit(problem, [*forced, candidates.piece(int(one))])[1] for one in allowed)
    assert path.errors[3] == pytest.approx(best, rel=1e-8)

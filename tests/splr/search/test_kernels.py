from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from splr.search.candidates import Candidates, Prices
from splr.search.kernels import ABOVE, BELOW, LINEAR, STEP
from splr.search.least_squares import raw_products
from splr.search.paths import Plan, find_path
from splr.search.problem import Piece, Problem, Rule

RULES = (Rule(0), Rule(1, jumps=True), Rule(2), Rule(3, level=0), Rule(3, level=2))


def column(z, piece):
    distance = [*z[:3], z[3] == 0, z[3] == 2][piece.variable] - piece.knot
    shapes = {LINEAR: distance, ABOVE: distance.clip(0), BELOW: (-distance).clip(0), STEP: distance > 0}
    return shapes[piece.kind] * (column(z, piece.parent) if piece.parent else 1.0)


def refit(problem, pieces):
    design = np.column_stack([np.ones(len(problem.y)), *(column(problem.z, piece) for piece in pieces)])
    root = np.sqrt(problem.w)
    solution = np.linalg.lstsq(design * root[:, None], problem.y * root)[0]
    return solution, problem.w @ (problem.y - design @ solution) ** 2


def random_problem(seed):
    random = np.random.default_rng(seed)
    z = random.normal(size=(4, 60))
    z[2], z[3] = z[2].round(), random.integers(4, size=60)
    y = np.sin(2 * z[0]) + z[1] * z[2] + (z[1] > 0.3) + (z[3] == 2) * z[0] + 2 * (z[3] == 0) + random.normal(0, 0.2, 60)
    w = random.uniform(0.2, 2, 60) * (random.random(60) > 0.15)
    return Problem(z, y, w, RULES)


@given(st.integers(0, 10_000))
@settings(derandomize=True, max_examples=15, deadline=None)
def test_every_size_of_a_path_equals_a_least_squares_refit(seed):
    problem = random_problem(seed)
    products = [(parent, v) for parent in (Piece(2, ABOVE, -1.0), Piece(4, ABOVE, 0.0)) for v in (0, 1, 3)]
    path = find_path(Candidates(problem, products), problem, Plan.automatic(problem))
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


def test_a_barred_knot_is_not_taken_when_nothing_else_is_left():
    problem = random_problem(0)
    path = find_path(Candidates(problem), problem, Plan(10, 100, 1, patience=np.inf))
    assert [piece.kind for piece in path.at(path.longest)] == [LINEAR] * len(RULES)


@pytest.mark.parametrize("rows", [2, 521, 9001])
@pytest.mark.parametrize("count", [0, 2, 3, 4])
def test_raw_products_equal_a_matrix_product(rows, count):
    problem = random_problem(0).take(np.arange(rows) % 60)
    pieces = [Piece(0, BELOW, 0.2, Piece(4, ABOVE)), Piece(1, STEP, 0.1), Piece(3, LINEAR), Piece(2, ABOVE)][:count]
    design = np.array([*(column(problem.z, piece) for piece in pieces), problem.y, np.ones(rows)])
    np.testing.assert_allclose(raw_products(problem, pieces), design * problem.w @ design.T, rtol=1e-10, atol=1e-10)

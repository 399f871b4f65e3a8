import numpy as np
import pytest
from scipy.optimize import approx_fprime

from automl.learners.network import NeuralNetwork, _Linearised


def test_jacobian_matches_finite_differences():
    rng = np.random.default_rng(0)
    network, inputs, weights = NeuralNetwork(3), rng.normal(size=(6, 4)), rng.normal(size=16)
    found = network._jacobian(weights, inputs, network._forward(weights, inputs)[0], np.ones(6))
    np.testing.assert_allclose(found, approx_fprime(weights, lambda at: network._forward(at, inputs)[1]), atol=1e-5)


@pytest.mark.parametrize("shape", [(5, 9), (9, 5)])
def test_both_gram_matrices_give_the_textbook_step(shape):
    rng = np.random.default_rng(0)
    jacobian, downhill = rng.normal(size=shape), rng.normal(size=shape[1])
    inverse = np.linalg.inv(jacobian.T @ jacobian + 0.3 * np.eye(shape[1]))
    np.testing.assert_allclose(_Linearised(jacobian).step(downhill, 0.3), inverse @ downhill, rtol=1e-6)
    assert _Linearised(jacobian).effective_weights(0.3) == pytest.approx(shape[1] - 0.3 * inverse.trace())


def test_it_learns_a_curve_and_not_noise():
    rng = np.random.default_rng(0)
    X, new = rng.uniform(-1.7, 1.7, (2, 150, 2))
    curve = NeuralNetwork().fit(X, X[:, 0] * X[:, 1] + rng.normal(0, 0.05, 150))
    assert curve.score(new, new[:, 0] * new[:, 1]) > 0.99
    assert NeuralNetwork().fit(X, rng.normal(size=150)).predict(new).std() < 0.3


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_table_keeps_an_input_that_has_an_optimum_and_no_slope(seed):
    X = np.random.default_rng(seed).normal(size=(500, 80))
    y = X[:, 7] - X[:, 50] ** 2 / 2
    assert NeuralNetwork().fit(X[:400], y[:400]).score(X[400:], y[400:]) > 0.95

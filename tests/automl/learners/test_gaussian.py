import numpy as np
import pytest
from scipy.optimize import Bounds, approx_fprime, minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel

from automl import GaussianProcess
from automl.learners.gaussian import process
from automl.learners.gaussian.covariance import add_correlations, points_at
from automl.learners.gaussian.descent import descend
from automl.learners.gaussian.likelihood import Block, Posterior
from automl.learners.gaussian.warping import InputScales, TargetScale


def power_law(rows, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(rows, 3))
    return X, X[:, 0] ** 1.5 * np.sqrt(X[:, 1]) * rng.lognormal(sigma=noise, size=rows)


@pytest.mark.parametrize("product", [False, True])
@pytest.mark.parametrize("warp", ["none", "log", "rank"])
def test_gradient_matches_finite_differences(product, warp):
    X, y = power_law(40)
    views, weight = InputScales(X, warp)(X), np.linspace(0.5, 2, 40)
    blocks = [Block(views, weight, rows) for rows in (np.arange(20), np.arange(20, 35))]
    posterior = Posterior(blocks, y, TargetScale(y), product, 0.8)
    theta = posterior.centre + np.random.default_rng(1).uniform(-0.4, -0.1, len(posterior.centre))
    numeric = approx_fprime(theta, posterior.loss, 1e-7)
    posterior.loss(theta)
    np.testing.assert_allclose(posterior.slopes()[0], numeric, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("product", [False, True])
def test_newton_ends_about_as_low_as_a_long_search_by_scipy(product, seed):
    X, y = power_law(80, seed, noise=0.2)
    posterior = Posterior([Block(InputScales(X, "log")(X), np.ones(80), np.arange(80))], y, TargetScale(y), product, 1)
    found = descend(posterior, posterior.centre + posterior.offset, 30)
    bounds = Bounds(posterior.low, posterior.high)
    oracle = minimize(lambda at: (posterior.loss(at), posterior.slopes()[0]), found, jac=True, bounds=bounds)
    assert posterior.loss(found) < oracle.fun + 1


def test_predictions_match_scikit_learn_at_the_same_hyper_parameters():
    X, y = power_law(70)
    model = GaussianProcess().fit(X[:50], y[:50])
    h, Z = model.hyper_, (X - X[:50].mean(0)) / X[:50].std(0)
    kernel = (
        ConstantKernel(h.signal * h.smoothness + 1e-300) * Matern(np.sqrt(3) / h.stretch[0], nu=1.5)
        + ConstantKernel(h.signal * (1 - h.smoothness) + 1e-300) * Matern(1 / h.stretch[0], nu=0.5)
        + ConstantKernel(h.trend / 3) * DotProduct(0)
        + WhiteKernel(h.noise)
    )
    with np.errstate(divide="ignore"):
        oracle = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True).fit(Z[:50], y[:50])
    np.testing.assert_allclose(model.predict(X[50:]), oracle.predict(Z[50:]), rtol=1e-4, atol=1e-4)


def test_product_covariance_is_its_formula():
    u, found = np.random.default_rng(0).normal(size=(3, 7)), np.zeros((7, 7))
    shares, gap = np.array([0.1, 0.5, 0.9]), np.abs(u[:, :, None] - u[:, None, :])
    factors = 1 + shares[:, None, None] * ((1 + 0.3 * gap) * np.exp(-gap) - 1)
    add_correlations(points_at(u), 0.3, shares, 1.0, found)
    np.testing.assert_allclose(found, np.tril(factors.prod(axis=0)))


def test_logs_are_learnt_for_a_power_law_and_stay_finite_at_zero_and_below():
    (X, y), (new, truth) = power_law(80), power_law(200, seed=1, noise=0)
    model = GaussianProcess("product", "log").fit(X, y)
    assert model.hyper_.power < 0.1
    assert np.median(np.abs(model.predict(new) / truth - 1)) < 0.03
    assert np.isfinite(model.predict([[0, 0, 0], [-5, 1, 1], [1e12, 1, 1]])).all()


def test_local_processes_agree_with_the_exact_one(monkeypatch):
    rng = np.random.default_rng(0)
    X, new = rng.uniform(size=(600, 2)), rng.uniform(-0.02, 1.02, size=(300, 2))
    y = np.sin(6 * X[:, 0]) * X[:, 1] + rng.normal(0, 0.05, 600)
    exact = GaussianProcess(block_rows=150).fit(X, y)
    for name, value in (("EXACT_ROWS", 100), ("_CELL_ROWS", 100), ("_EXPERT_ROWS", 250)):
        monkeypatch.setattr(process, name, value)
    local = GaussianProcess(block_rows=150).fit(X, y)
    assert len(local.experts_) > len(exact.experts_) == 1
    assert np.abs(local.predict(new) - exact.predict(new)).mean() < 0.01


def test_many_copies_of_a_few_rows_cannot_be_split_for_ever():
    X = np.repeat([[0.0], [1.0]], 1100, axis=0)
    y = X[:, 0] + np.random.default_rng(0).normal(0, 0.1, len(X))
    np.testing.assert_allclose(GaussianProcess(block_rows=60).fit(X, y).predict([[0], [1]]), [0, 1], atol=0.02)


def test_a_light_row_hardly_counts():
    X = np.linspace(0, 1, 30)[:, None]
    y, weight = np.sin(3 * X[:, 0]), np.ones(30)
    y[15], weight[15] = 5, 1e-9
    assert GaussianProcess().fit(X, y, weight).predict(X[[15]])[0] == pytest.approx(np.sin(3 * X[15, 0]), abs=0.02)

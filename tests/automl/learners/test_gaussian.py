import numpy as np
import pytest
from scipy.optimize import Bounds, approx_fprime, minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern, WhiteKernel

from automl import GaussianProcess
from automl.learners.gaussian import process
from automl.learners.gaussian.covariance import Shape, add_correlations, points_at
from automl.learners.gaussian.descent import descend
from automl.learners.gaussian.likelihood import Block, Inputs, Posterior
from automl.learners.gaussian.warping import InputScales, TargetScale


def power_law(rows, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(rows, 3))
    return X, X[:, 0] ** 1.5 * np.sqrt(X[:, 1]) * rng.lognormal(sigma=noise, size=rows)


@pytest.mark.parametrize("product", [False, True])
@pytest.mark.parametrize("warp", ["none", "log"])
def test_gradient_matches_finite_differences(product, warp):
    X, y = power_law(40)
    codes = np.array([np.arange(40) % 7, np.where(np.arange(40) % 3, np.arange(40) % 4, np.nan)])
    inputs, weight = Inputs(InputScales(X, warp)(X), codes), np.linspace(0.5, 2, 40)
    blocks = [Block(inputs, weight, rows) for rows in (np.arange(20), np.arange(20, 35))]
    posterior = Posterior(blocks, y, TargetScale(y), product, 0.8)
    theta = posterior.centre + np.random.default_rng(1).uniform(-0.4, -0.1, len(posterior.centre))
    numeric = approx_fprime(theta, posterior.loss, 1e-7)
    posterior.loss(theta)
    np.testing.assert_allclose(posterior.slopes()[0], numeric, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("product", [False, True])
def test_newton_ends_about_as_low_as_a_long_search_by_scipy(product, seed):
    X, y = power_law(80, seed, noise=0.2)
    block = Block(Inputs(InputScales(X, "log")(X), np.empty((0, 80))), np.ones(80), np.arange(80))
    posterior = Posterior([block], y, TargetScale(y), product, 1)
    found = descend(posterior, posterior.start, 30)
    bounds = Bounds(posterior.low, posterior.high)
    oracle = minimize(lambda at: (posterior.loss(at), posterior.slopes()[0]), found, jac=True, bounds=bounds)
    assert posterior.loss(found) < oracle.fun + 2  # What one parameter can gain by chance.


def test_predictions_match_scikit_learn_at_the_same_hyper_parameters():
    X, y = power_law(70)
    model = GaussianProcess().fit(X[:50], y[:50])
    h, Z = model.hyper_, (X - X[:50].mean(0)) / X[:50].std(0)
    kernel = (
        ConstantKernel(h.signal * h.shape.smoothness + 1e-300) * Matern(np.sqrt(3) / h.stretch[0], nu=1.5)
        + ConstantKernel(h.signal * (1 - h.shape.smoothness) + 1e-300) * Matern(1 / h.stretch[0], nu=0.5)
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
    codes = np.array([[0.0, 1, 2, 0, 1, 2, 2]])
    add_correlations(points_at(u, codes), Shape(0.3, shares, np.array([0.8]), np.array([0.25])), 1.0, found)
    same = codes == codes.T
    np.testing.assert_allclose(found, np.tril(factors.prod(axis=0) * np.where(same, 1, 0.8) + 0.25 * same))


@pytest.mark.parametrize("numbers", [0, 1])
def test_the_dummies_of_many_levels_become_one_input(numbers):
    rng = np.random.default_rng(0)
    x, level, effects = rng.uniform(size=(400, numbers)), rng.integers(30, size=400), rng.normal(size=30)
    X, y = np.column_stack([x, np.eye(30)[level]]), np.sin(4 * x).sum(axis=1) + effects[level]
    model = GaussianProcess().fit(X[:300], y[:300] + rng.normal(0, 0.05, 300))
    assert model.hyper_.stretch.size == 1
    assert np.abs(model.predict(X[300:]) - y[300:]).mean() < 0.03
    unseen = model.predict([[0.5] * numbers + [0] * 30])
    assert unseen == pytest.approx(numbers * np.sin(2) + effects.mean(), abs=0.2)


def test_surprises_are_those_of_leaving_each_row_out():
    X, y = power_law(25)
    model = GaussianProcess().fit(X, y)
    block = Block(model._inputs(X), np.ones(25), np.arange(25))
    block.solve(model.hyper_, y)
    K, others = block.matrix @ block.matrix.T, np.arange(1, 25)
    towards = np.linalg.solve(K[1:, 1:], K[0, others])
    assert block.surprises()[0] == pytest.approx((y[0] - towards @ y[1:]) ** 2 / (K[0, 0] - towards @ K[0, 1:]))


def test_the_robust_process_is_less_misled_by_a_few_wild_rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(120, 2))
    truth = np.sin(4 * X[:, 0]) + X[:, 1]
    y = truth + rng.normal(0, 0.05, 120) + 2 * (np.arange(120) < 4)
    plain, robust = (np.abs(GaussianProcess(robust=on).fit(X, y).predict(X) - truth).mean() for on in (False, True))
    assert robust < 0.6 * plain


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

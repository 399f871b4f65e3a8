import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from splr import SPLRegressor


def hinge(x):
    return np.maximum(x, 0)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


@pytest.mark.parametrize(
    ("truth", "knots", "least"),
    [
        (lambda x: 2 * x, 0, 90),
        (lambda x: 17 - 1.5 * x + 3 * hinge(x - 5 / 3), 1, 90),
        (lambda x: 14 - 1.5 * x + 3 * hinge(x - 1) - 3 * hinge(x - 2), 2, 88),
    ],
)
def test_the_papers_curves_get_their_own_number_of_knots(truth, knots, least):
    x = np.linspace(0, 3, 31)
    targets = truth(x) + np.random.default_rng(0).normal(0, 0.1, (100, 31))
    assert sum(len(SPLRegressor().fit(x[:, None], y).knots_["x0"]) == knots for y in targets) >= least


def test_a_bend_between_two_of_ten_points():
    x = np.arange(10.0)
    assert SPLRegressor().fit(x[:, None], 1 + x + 3 * hinge(x - 4.3)).knots_["x0"] == pytest.approx([4.3])


@pytest.mark.parametrize("seed", range(3))
def test_falling_rising_and_almost_flat_has_two_bends(seed):
    x = np.linspace(0, 10, 80)
    y = -2 * x + 5 * hinge(x - 3.1) - 2.95 * hinge(x - 6.7) + np.random.default_rng(seed).normal(0, 0.002, 80)
    assert SPLRegressor().fit(x[:, None], y).knots_["x0"] == pytest.approx([3.1, 6.7], abs=0.01)


@pytest.mark.parametrize("rows", [60, 400, 900])
def test_noiseless_data_give_the_exact_knots_and_one_of_two_twins(rows):
    a, b = np.random.default_rng(rows).uniform(-2, 2, (2, rows))
    model = SPLRegressor().fit(np.column_stack([a, a, 3 - 2 * a, b]), abs(a) + 2 * hinge(b + 0.5) - 3 * hinge(b - 0.7))
    assert model.knots_ == {"x0": pytest.approx([0], abs=1e-8), "x1": [], "x2": [], "x3": pytest.approx([-0.5, 0.7])}


@pytest.mark.parametrize("noise", [0.3, 0.005])
def test_a_sharp_bend_stays_one_knot_and_intervals_cover(noise):
    random, counts, covered = np.random.default_rng(0), [], []
    for _ in range(10):
        X = random.uniform(-2, 2, (1200, 3))
        y = 2 * hinge(X[:, 0] - 0.3) + X[:, 1] + random.normal(0, noise, 1200)
        model = SPLRegressor().fit(X[:200], y[:200])
        low, high = model.predict_interval(X[200:]).T
        counts.append(sum(map(len, model.knots_.values())))
        covered.append((low <= y[200:]) & (y[200:] <= high))
    assert counts.count(1) >= 8
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)


def test_many_weak_inputs_on_few_rows_beat_a_straight_line():
    random, ratios = np.random.default_rng(0), []
    for _ in range(5):
        X = random.normal(size=(1040, 15))
        y = X @ random.normal(0, 0.3, 15) + random.normal(size=1040)
        ours, line = (model.fit(X[:40], y[:40]) for model in (SPLRegressor(), LinearRegression()))
        ratios.append(rmse(ours, X[40:], y[40:]) / rmse(line, X[40:], y[40:]))
    assert np.mean(ratios) < 1


def test_groups_keep_repeated_specimens_from_flattering_the_errors():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(25), 8)
    X = random.uniform(size=(25, 3))[groups]
    y = random.normal(size=25)[groups] + random.normal(0, 0.02, 200)
    grouped, free = SPLRegressor().fit(X, y, groups=groups), SPLRegressor().fit(X, y)
    assert grouped.n_terms_ <= 4 < free.n_terms_
    assert grouped.path_.rmse[grouped.path_.chosen].item() > 0.8 * y.std()


@pytest.mark.parametrize("n_knots", ["auto", 1])
def test_a_jump_is_put_in_the_right_gap(n_knots):
    random = np.random.default_rng(0)
    x = np.sort(random.uniform(0, 10, 400))
    y = x + 4 * (x > 6.2) + random.normal(0, 0.1, 400)
    model = SPLRegressor(n_knots=n_knots, jumps=True).fit(x[:, None], y)
    (knot,) = model.knots_["x0"]
    assert x[x < 6.2].max() < knot < x[x > 6.2].min()
    assert rmse(model, x[:, None], y) < 0.11


@pytest.mark.parametrize("n_knots", ["auto", 1])
def test_the_robust_loss_ignores_outliers(n_knots):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, (120, 1))
    truth = x[:, 0] + 3 * hinge(x[:, 0] - 6)
    y = truth + random.normal(0, 0.1, 120) + 30 * (np.arange(120) % 10 == 0)
    model = SPLRegressor(n_knots=n_knots, loss="robust").fit(x, y)
    assert model.knots_["x0"] == pytest.approx([6], abs=0.1)
    assert rmse(model, x, truth) < 0.05


def test_averaged_lines_neither_zigzag_nor_shoot_off_at_their_ends():
    random = np.random.default_rng(0)
    settings = np.column_stack([np.r_[5, 5.02, random.uniform(5, 10, 28)], random.uniform(5, 10, 30)])
    mixes = np.repeat(np.arange(30), 8)
    y = (np.r_[-3, random.normal(size=29)] + settings.sum(axis=1))[mixes] + random.normal(0, 0.2, 240)
    model = SPLRegressor().fit(settings[mixes], y)
    assert model.n_terms_ > 10
    for knots in model.knots_.values():
        assert np.diff([knot for knot in knots if 5.5 < knot < 9.5]).min() > 0.1
    assert abs(model.predict([[4, 7]])[0] - y.mean()) < 3 * np.ptp(y)


def test_a_corner_between_grid_knots_is_one_knot_on_a_long_table():
    random = np.random.default_rng(1)
    X = random.uniform(size=(30_000, 6))
    y = (hinge(X - 0.3) - 1.7 * hinge(X - 0.7)) @ random.uniform(3, 8, 6) + random.normal(0, 0.3, len(X))
    np.testing.assert_allclose(list(SPLRegressor().fit(X, y).knots_.values()), [[0.3, 0.7]] * 6, atol=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_an_exact_sum_is_found_among_near_copies_and_its_interval_covers(seed):
    random = np.random.default_rng(seed)
    parts = random.lognormal(3, 0.7, (240, 3))
    y = parts.sum(axis=1)
    X = np.c_[parts, y[:, None] * random.lognormal(0, 0.1, (240, 9))]
    model = SPLRegressor().fit(X[:40], y[:40])
    low, high = model.predict_interval(X[40:]).T
    assert model.n_terms_ == 4
    assert np.mean((low <= y[40:]) & (y[40:] <= high)) >= 0.86

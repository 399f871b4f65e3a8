import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from splr import SPLRegressor
from splr.errors import InputError


def hinge(x):
    return np.maximum(x, 0)


def table(rows=200, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(1, 10, (rows, 3)), columns=["a", "b", "c"])
    return X, (5 + X.a + 2 * hinge(X.a - 4) + 0.5 * X.b + random.normal(0, noise, rows)).rename("load")


@parametrize_with_checks([SPLRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_knots", ["auto", 2])
def test_the_model_depends_on_neither_row_order_nor_global_state(n_knots):
    X, y = table()
    y = y.round(1)
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    shuffled = np.random.default_rng(1).permutation(len(y))
    first = SPLRegressor(n_knots=n_knots).fit(X, y)
    assert SPLRegressor(n_knots=n_knots).fit(X.iloc[shuffled], y.iloc[shuffled]).equation_ == first.equation_
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_units_do_not_change_the_model():
    X, y = table()
    plain, scaled = SPLRegressor().fit(X, y), SPLRegressor().fit(X * 1e-6, y * 145e6)
    np.testing.assert_allclose(scaled.predict(X * 1e-6) / 145e6, plain.predict(X), rtol=1e-4)


def test_a_narrow_range_far_from_zero_has_moderate_coefficients():
    x = np.linspace(0, 1, 200)
    y = x + 5 * hinge(x - 0.45) - 8 * hinge(x - 0.55)
    model = SPLRegressor().fit(1e9 + x[:, None], y)
    np.testing.assert_allclose(np.subtract(model.knots_["x0"], 1e9), [0.45, 0.55], atol=1e-5)
    assert max(abs(model.equation_.intercept), *(abs(term.coefficient) for term in model.equation_.terms)) < 10
    np.testing.assert_allclose(model.predict(1e9 + x[:, None]), y, atol=1e-5)


def test_categories_and_blanks_are_plain_terms():
    X, y = table()
    X["shape"] = np.resize(["round", "square", "oval"], len(X))
    y = y + 3 * (X["shape"] == "square")
    y[:30] += 4 + 0.5 * (5.5 - X.b[:30])
    X.loc[:29, "b"] = np.nan
    model = SPLRegressor().fit(X, y)
    assert {"level", "blank"} <= {term.factors[0].kind for term in model.equation_.terms}
    assert np.sqrt(np.mean((model.predict(X) - y) ** 2)) < 0.12


def test_the_path_scores_each_shorter_equation():
    X, y = table()
    model = SPLRegressor().fit(X, y)
    assert model.path_.n_terms[model.path_.chosen].tolist() == [model.n_terms_]
    for row in model.path_.itertuples():
        shorter = model.shortened(row.n_terms)
        assert shorter.n_terms_ == row.n_terms
        assert np.sqrt(np.mean((shorter.predict(X) - y) ** 2)) == pytest.approx(row.train_rmse)
    widths = [np.ptp(one.predict_interval(X[:1])) for one in (model.shortened(2), model)]
    assert widths[0] > 3 * widths[1]
    assert model.steps_.action.iloc[[0, 1, -1]].tolist() == ["start", "add", "finish"]
    with pytest.raises(InputError, match="The path has equations of"):
        model.shortened(99)


def test_with_knots_is_least_squares_on_exactly_those_knots():
    X, y = table()
    model = SPLRegressor().fit(X, y).with_knots(X, y, {"a": [3.3, 7], "c": [5]})
    assert model.knots_ == {"a": [3.3, 7], "b": [], "c": [5]}
    design = np.column_stack([np.ones(len(X)), X, hinge(X.a - 3.3), hinge(X.a - 7), hinge(X.c - 5)])
    np.testing.assert_allclose(model.predict(X), design @ np.linalg.lstsq(design, y)[0], rtol=1e-8)


def test_a_pickled_model_keeps_its_record_but_not_its_rows():
    X, y = table(3000)
    model = SPLRegressor().fit(X, y)
    saved = pickle.dumps(model)
    assert len(saved) < X.to_numpy().nbytes / 3
    pd.testing.assert_frame_equal(pickle.loads(saved).steps_, model.steps_)


def test_threads_give_the_same_model_on_a_large_table():
    X, y = table(70_000)
    X["batch"] = np.where(np.arange(len(X)) % 14_000 == 1, "odd", "usual")
    y = y + 2 * (X.batch == "odd")
    one, two = (SPLRegressor(n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert one.equation_ == two.equation_
    assert one.knots_["a"] == pytest.approx([4], abs=0.01)
    assert np.abs(one.predict(X) - y)[X.batch == "odd"].max() < 0.5


def test_eight_threads_fit_at_once_on_the_workqueue_layer():
    script = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from splr import SPLRegressor
X = np.random.default_rng(0).uniform(size=(600, 3))
y = np.abs(X[:, 0] - 0.4) + np.sin(50 * X[:, 1]) / 20
def fit(_):
    return SPLRegressor().fit(X, y).equation_
with ThreadPoolExecutor(8) as pool:
    assert list(pool.map(fit, range(8))) == [fit(0)] * 8
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"NUMBA_THREADING_LAYER": "workqueue"}, check=True)


@pytest.mark.parametrize("form", ["additive", "power", "auto"])
@pytest.mark.filterwarnings("error")
def test_degenerate_tables_give_the_mean(form):
    X, y = table(20)
    assert SPLRegressor(form=form).fit(X, np.full(20, 0.7)).predict(X) == pytest.approx(0.7)
    assert np.ptp(SPLRegressor(form=form).fit(X * 0 + 1, y).predict(X)) == 0
    assert np.isfinite(SPLRegressor(form=form).fit(X[:2], y[:2]).predict(X)).all()


@pytest.mark.parametrize("options", [{}, {"form": "log target", "round_knots": True}, {"n_knots": 2}])
def test_equation_for_is_the_equation_of_a_fit(options):
    X, y = table()
    model, y = SPLRegressor(**options), y - y.min() + 1
    equation = model.equation_for(X, y)
    assert not hasattr(model, "equation_")
    np.testing.assert_allclose(equation.predict(X), model.fit(X, y).predict(X), rtol=1e-12)


def test_levels_cost_no_column_each():
    random, rows = np.random.default_rng(0), 100_000
    codes, x = random.integers(150, size=rows), random.uniform(size=rows)
    X, truth = pd.DataFrame({"lab": codes.astype(str), "x": x}), 3 * (codes == 7) - 2 * (codes == 70) + x
    model = SPLRegressor().fit(X[:50], truth[:50])
    tracemalloc.start()
    predicted = model.fit(X, truth + random.normal(0, 0.1, rows)).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(predicted, truth, atol=0.03)
    assert peak < 150 * rows * 8 / 3


def test_importing_leaves_the_garbage_collector_as_it_was():
    source = "import gc; from splr import SPLRegressor; assert gc.isenabled() and not gc.get_freeze_count()"
    subprocess.run([sys.executable, "-c", source], check=True)

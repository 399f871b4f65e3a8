import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import knotwise
from automl.progress import Stopped
from knotwise import Control, Source, parse_settings
from knotwise.runs.piecewise import challenger, hold_against
from splr.errors import InputError

FAST_SEARCH = {"job": "search", "effort": "quick", "learners": ["ridge", "CART"], "explain": False}


def bent(rows, seed):
    random = np.random.default_rng(seed)
    x, z = random.uniform(0, 10, (2, rows))
    return pd.DataFrame({"x": x, "z": z, "y": 5 + x + 3 * np.maximum(0, x - 6) + random.normal(0, 0.3, rows)})


def run(table, test=None, **values):
    return knotwise.run(Source.of_frame(table), parse_settings(values), test)


def test_the_metrics_are_those_of_the_held_out_predictions(equation_result):
    rows, row = equation_result.predictions, equation_result.metrics.set_index("model").loc["piecewise"]
    assert row["rmse"] == pytest.approx(root_mean_squared_error(rows["actual"], rows["predicted"]))
    assert row["mae"] == pytest.approx(mean_absolute_error(rows["actual"], rows["predicted"]))
    assert row["train_r2"] == pytest.approx(r2_score(rows["actual"], rows["train_predicted"]))
    assert rows["row"].tolist() == list(range(2, 122))


def test_a_piecewise_run_and_a_search_share_their_folds(equation_result, search_result):
    ours, theirs = (result.metrics.set_index("model")["rmse"] for result in (equation_result, search_result))
    assert ours[["straight line", "code"]].tolist() == pytest.approx(theirs[["straight line", "code"]].tolist())
    assert "design code (code)" in " ".join(equation_result.verdict)


def test_the_cores_do_not_change_the_result():
    source, settings = Source.of_frame(bent(300, 0)), parse_settings({})
    one, two = (knotwise.run(source, settings, control=Control(n_jobs=jobs)) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.metrics, two.metrics)


def test_the_verdict_says_what_the_equation_gives_up():
    result = run(bent(40, 0), ensemble="quick")
    assert "best of the quick search" in result.verdict[-1]
    assert result.metrics["model"].str.startswith("best of the search").sum() == 1


def test_noise_is_called_noise():
    table = bent(80, 0).assign(y=np.random.default_rng(3).normal(size=80))
    assert "do not rely on it" in " ".join(run(table).verdict)


@pytest.mark.parametrize("job", [{}, FAST_SEARCH])
def test_a_test_file_judges_but_never_influences(job):
    table, test = bent(80, 0), bent(30, 1)
    judged = run(table, Source.of_frame(test), **job)
    spoilt = run(table, Source.of_frame(test.assign(y=-test["y"])), **job)
    error = root_mean_squared_error(test["y"], knotwise.predict(judged, test)["predicted"])
    assert judged.metrics.set_index("model").at[judged.best, "test_rmse"] == pytest.approx(error)
    pd.testing.assert_frame_equal(judged.predictions, spoilt.predictions)
    with pytest.raises(InputError, match=r"In the test file.*no column “z”"):
        run(table, Source.of_frame(test.drop(columns="z")), **job)


def test_shortened_and_edited_equations_are_validated_as_such():
    table = bent(120, 0)
    short, edited = run(table, n_terms=2), run(table, edited_knots={"x": [3.0]})
    assert short.model.n_terms_ <= 2
    assert short.expected["rmse"] > 2 * run(table).expected["rmse"]
    assert list(edited.model.knots_["x"]) == [3.0]
    assert "partly a training figure" in " ".join(edited.verdict)


def test_several_targets_share_rows_and_never_feed_each_other():
    table = bent(60, 0).assign(w=lambda rows: rows["y"].where(rows.index > 4) * 2)
    plans = knotwise.each_target(parse_settings({"target": "y", "other_targets": ["w"]}))
    first, second = (knotwise.run(Source.of_frame(table), plan) for plan in plans)
    assert (first.target, second.target) == ("y", "w")
    assert first.settings.inputs == second.settings.inputs == ("x", "z")
    np.testing.assert_allclose(2 * first.predictions["predicted"], second.predictions["predicted"], rtol=1e-6)


@pytest.mark.parametrize("job", [{}, FAST_SEARCH])
def test_a_prediction_column_cannot_smuggle_the_target_in(job):
    noise = bent(100, 0).assign(y=np.random.default_rng(3).normal(size=100))
    memorising = run(noise, **FAST_SEARCH | {"parameters": {"CART": {"min_samples_leaf": 1}}, "use": "CART"})
    data = {"columns": [knotwise.model_column(memorising, "guess")]}
    result = run(noise, data=data, inputs=["guess"], **job)
    assert result.expected["r2"] < 0.1
    assert np.isfinite(knotwise.predict(result, noise[["x", "z"]])["predicted"]).all()


def test_a_prediction_column_starts_no_threads_of_its_own(monkeypatch):
    table, asked = bent(60, 0), set()
    data = {"columns": [knotwise.model_column(run(table, **FAST_SEARCH), "guess")]}
    monkeypatch.setattr("automl.halting.effective_n_jobs", lambda n_jobs: asked.add(n_jobs) or 1)
    knotwise.run(Source.of_frame(table), parse_settings({"data": data, "inputs": ["guess"]}), control=Control(n_jobs=1))
    assert asked == {1}


def test_a_thorough_challenger_keeps_to_the_equations_folds():
    table = bent(60, 0)
    equation = run(table)
    search = knotwise.run(Source.of_frame(table), challenger(equation, "thorough").changed(families=["baseline"]))
    ours, theirs = (one.metrics.set_index("model").at["straight line", "rmse"] for one in (equation, search))
    assert ours == pytest.approx(theirs)


def test_an_error_column_is_only_a_target():
    table = bent(60, 0)
    first = run(table, n_knots=0)
    data = {"columns": [knotwise.model_column(first, "miss", "error")]}
    second = run(table, data=data, target="miss")
    np.testing.assert_allclose(second.predictions["actual"], first.predictions["error"])
    assert second.settings.inputs == ("x", "z")
    with pytest.raises(InputError, match="own target"):
        run(table, data=data, inputs=["x", "miss"])


def test_clusters_can_be_groups_or_an_input():
    table, data = bent(90, 0), {"columns": [{"kind": "clusters", "name": "kind", "inputs": ["x", "z"], "count": 4}]}
    assert "None of the 4 groups is ever split" in run(table, data=data, groups="kind").methods
    result = run(table, data=data, inputs=["kind"])
    assert knotwise.predict(result, table[["x", "z"]])["predicted"].nunique() in (2, 3, 4)


@pytest.mark.parametrize("live", [True, False])
def test_any_row_of_the_leaderboard_can_be_used(search_result, live):
    used = knotwise.use_model(search_result if live else replace(search_result, live={}), "CART")
    assert used.best == "CART"
    assert used.expected["rmse"] == search_result.metrics.set_index("model").at["CART", "rmse"]


def test_a_stop_before_anything_finished_gives_no_result():
    stop = threading.Event()
    stop.set()
    with pytest.raises(Stopped):
        knotwise.run(Source.of_frame(bent(40, 0)), parse_settings({}), control=Control(stop=stop))


def test_a_code_that_covers_some_rows_is_compared_on_those():
    table = bent(60, 0).assign(y=lambda rows: rows["y"] + 9 * np.sin(99 * rows["z"]) * (rows["x"] > 8))
    result = run(table.assign(code=(table["y"] + 1).where(table["x"] < 5)), design_code="code")
    covered = result.predictions["error"][table["x"] < 5]
    gain = 100 * (1 - np.sqrt((covered**2).mean()))
    assert f"{len(covered)} rows that it covers" in result.verdict[-1]
    assert f"{abs(gain):.0f} %" in result.verdict[-1]


@pytest.mark.parametrize(
    ("values", "cause"), [({"bootstrap": 5}, "at least 20"), ({"edited_knots": {"q": [1]}}, "“q” has no knots")]
)
def test_bad_adjustments_are_refused_in_the_users_terms(values, cause):
    with pytest.raises(InputError, match=cause):
        run(bent(30, 0), **values)


def test_a_test_file_in_other_units_is_refused():
    source, test = (Source.of_frame(bent(30, 0), units={"y": unit}) for unit in ("kN", "MN"))
    with pytest.raises(InputError, match="“y” is in MN"):
        knotwise.run(source, parse_settings({}), test)


def test_rivals_are_compared_by_their_scores_on_the_same_folds(search_result, equation_result):
    hopeful = replace(search_result, expected={"rmse": 1e-3})
    board = hold_against(equation_result, hopeful).metrics
    scores = search_result.metrics.set_index("model")["rmse"]
    assert board.loc[board["model"].str.startswith("best of"), "rmse"].item() == scores[search_result.best]
    gain = 100 * (1 - scores[search_result.best] / scores["code"])
    assert any("(code)" in line and f"is {gain:.0f} % smaller" in line for line in search_result.verdict)


def test_the_sweeps_share_a_scale(search_result):
    sweeps = [figure.draw().to_dict() for figure in knotwise.figures(search_result) if "Sweep" in figure.title]
    assert len(sweeps) > 1
    assert len({tuple(sweep["encoding"]["y"]["scale"]["domain"]) for sweep in sweeps}) == 1


def test_a_column_behind_a_formula_may_be_infinite():
    span = np.r_[np.inf, np.arange(1.0, 30)]
    source = knotwise.Source.of_frame(pd.DataFrame({"span": span, "y": 2 + 5 / span}))
    steps = {"columns": [{"kind": "formula", "name": "curvature", "formula": "1 / span"}]}
    result = knotwise.run(source, knotwise.parse_settings({"data": steps, "inputs": ["curvature"]}))
    assert (result.validity.inputs[0].name, result.validity.inputs[0].high) == ("span", 29)

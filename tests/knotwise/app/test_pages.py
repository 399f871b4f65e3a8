import threading
import time
from dataclasses import replace

import pytest
from streamlit.testing.v1 import AppTest

import knotwise
from knotwise.app import warmup
from knotwise.app.pages import fit
from knotwise.app.state import jobs, registry, work
from knotwise.app.state.visit import Run, Upload, Visit
from knotwise.runs.piecewise import challenger
from knotwise.samples import HOME, SAMPLES


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setattr(warmup, "_warm_up", warmup.imported.set)
    monkeypatch.setattr(work, "ROWS_FOR_AN_ENSEMBLE", 0)
    return AppTest.from_file(str(HOME / "app.py"), default_timeout=120).run()


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def click(app, label):
    labelled(app.button, label).click().run()
    if (job := app.session_state["visit"].job) is not None:
        assert job.finished.wait(120)
        app.run()
    assert not app.exception


def unfold(app, title):
    app.session_state[f"fold {title}"] = True
    return app.run()


def headers(app):
    return [header.value for header in app.header]


@pytest.mark.parametrize("title", SAMPLES)
def test_each_sample_gives_a_result_in_two_clicks(app, title):
    click(app, title)
    click(app, "Run")
    assert not app.error
    assert len(headers(app)) == 1


def test_a_result_hides_under_other_settings_and_comes_back(app):
    click(app, "Two knots")
    click(app, "Run")
    labelled(unfold(app, "Shape of the equation").number_input, "Number of knots").set_value(1).run()
    assert not headers(app)
    click(app, "Run")
    assert "Run 2" in headers(app)[0]
    assert app.session_state["visit"].shown.result.settings.n_knots == 1
    click(app, "One knot")
    assert not headers(app)
    labelled(app.selectbox, "A run").set_value("Run 1. Piecewise: y")
    click(app, "Show it")
    assert "Run 1" in headers(app)[0]
    assert labelled(unfold(app, "Shape of the equation").number_input, "Number of knots").value is None


@pytest.mark.parametrize("job", ["Piecewise", "AutoML search", "Forecast"])
def test_folded_settings_are_the_same_open_or_shut(app, job, monkeypatch):
    asked = []
    monkeypatch.setattr(fit, "_offer_run", lambda _, settings: asked.append(settings))
    click(app, "Monthly demand")
    app.session_state["visit"].choose(seed=7, folds=3, loss="robust", increasing=["working_days"], gaps="zero")
    labelled(app.radio, "What to make").set_value(job).run()
    shut = asked[-1]
    assert shut.seed == 7
    assert not [widget for widget in app.number_input if widget.label == "Seed"]
    for fold in app.expander:
        app.session_state[f"fold {fold.label}"] = True
    assert labelled(app.run().number_input, "Seed").value == 7
    assert asked[-1] == shut


def test_a_study_shows_at_once_with_its_settings(app, any_result):
    app.file_uploader[0].upload("saved.knotwise", knotwise.study_bytes(any_result)).run()
    assert not app.exception
    assert not app.error
    assert app.session_state["visit"].job is None
    assert "saved" in headers(app)[0]


def test_a_study_of_settings_that_have_no_widget_shows_too(app, equation_result):
    shortened = knotwise.run(equation_result.source, equation_result.settings.changed(n_terms=3))
    app.file_uploader[0].upload("saved.knotwise", knotwise.study_bytes(shortened)).run()
    assert "saved" in headers(app)[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("a.csv", b"", "empty"), ("a.xlsx", b"PK\x03\x04 cut", "cut"), ("a.knotwise", b"x", "damaged")],
)
def test_a_bad_file_gets_its_cause(app, name, content, cause):
    app.file_uploader[0].upload(name, content).run()
    assert cause in app.error[0].value
    assert labelled(app.button, "Run").disabled


def test_an_ambiguous_file_asks(app):
    app.file_uploader[0].upload("a.csv", b"x;y\n" + b"1,234;2,345\n3,456;4,567\n" * 9).run()
    assert app.warning
    next(button for button in app.button if "decimal" in button.label.lower()).click().run()
    assert app.session_state["visit"].upload.source.table["x"].iloc[0] == 1.234


def test_jobs_queue_behind_the_cap_and_abandoned_ones_end(monkeypatch):
    running = threading.Semaphore(0)

    def wait_for_stop(control):
        running.release()
        control.stop.wait(60)

    visits = [Visit() for _ in range(jobs.MAX_RUNNING + 1)]
    monkeypatch.setattr(registry, "_visits", {str(number): visit for number, visit in enumerate(visits)})
    for visit in visits:
        visit.begin(jobs.Job("Waiting", wait_for_stop))
    assert all(running.acquire(timeout=60) for _ in range(jobs.MAX_RUNNING))
    assert not running.acquire(timeout=0.5)
    registry.sweep(time.monotonic() + registry.ABANDONED_SECONDS + 1)
    assert all(visit.job.finished.wait(60) for visit in visits)
    registry.sweep(time.monotonic() + registry.FORGOTTEN_SECONDS + 1)
    assert not registry._visits


def test_queued_jobs_start_in_the_order_that_they_came(monkeypatch):
    monkeypatch.setattr(jobs, "_slots", slots := threading.Semaphore(0))
    started = []
    queued = [jobs.Job("Waiting", lambda _, number=number: started.append(number)) for number in range(5)]
    for job in reversed(queued):
        job.start()
    while len(jobs._queue) < len(queued):
        time.sleep(0.01)
    slots.release()
    assert all(job.finished.wait(60) for job in queued)
    assert started == sorted(started)


def test_a_study_shows_under_the_effort_that_made_it(app, search_result):
    full = replace(search_result, settings=search_result.settings.changed(effort="standard"))
    app.file_uploader[0].upload("saved.knotwise", knotwise.study_bytes(full)).run()
    assert labelled(app.radio, "Effort").value == "Full"


def test_a_new_target_drops_the_picked_inputs_that_hold_it(app):
    click(app, "Concrete strength")
    visit = app.session_state["visit"]
    work.change_steps(visit, columns=[{"kind": "formula", "name": "litres", "formula": "water / 2"}])
    visit.choose(inputs=["water", "age"])
    labelled(app.run().selectbox, "Target").set_value("litres").run()
    assert labelled(app.multiselect, "Inputs").value == ["age"]


def test_a_column_called_none_is_not_chosen_unasked(app):
    app.file_uploader[0].upload("a.csv", b"None,x,y\n" + b"1,2,3\n2,5,4\n4,1,9\n" * 4).run()
    assert labelled(unfold(app, "Validation, groups and design code").selectbox, "Weights").value == "(None)"


def test_year_and_month_columns_are_taken_for_the_date(app):
    app.file_uploader[0].upload("a.csv", b"Month,Year,y\n1,2020,3\n2,2020,4\n3,2020,9\n").run()
    labelled(app.radio, "What to make").set_value("Forecast").run()
    assert labelled(app.multiselect, "Date").value == ["Year", "Month"]


def predict_page(result):
    def page():
        import streamlit as st

        from knotwise.app.pages import predict

        predict.show(st.session_state["visit"])

    visit, app = Visit(), AppTest.from_function(page, default_timeout=120)
    visit.add(run := Run(Upload("slabs"), {}, result.settings, result))
    app.session_state["visit"] = visit
    return app, visit, run


def test_a_prediction_starts_with_the_interval_that_the_run_asked_for(equation_result):
    app, *_ = predict_page(replace(equation_result, settings=equation_result.settings.changed(coverage=0.75)))
    assert app.run().metric[1].label == "75% interval"


def test_a_typed_case_outlasts_the_search_that_follows_a_run(equation_result, search_result):
    app, visit, run = predict_page(equation_result)
    app.run().number_input[0].set_value(33.0).run()
    visit.challengers = [replace(search_result, source=run.result.source, settings=challenger(run.result, "quick"))]
    work.start_challenge(visit, run, "quick")
    assert "quick search" in run.result.verdict[-1]
    assert app.run().number_input[0].value == 33


def test_a_removed_runs_number_is_not_used_again(equation_result):
    visit = Visit()
    for _ in range(2):
        visit.runs = []
        visit.add(Run(Upload("slabs"), {}, equation_result.settings, equation_result))
    assert visit.runs[0].number == 2


def test_a_bad_test_files_error_goes_when_the_file_does(app):
    click(app, "Two knots")
    fold = "Validation, groups and design code"
    labelled(unfold(app, fold).file_uploader, "Separate test file").upload("notes.pdf", b"%PDF-1.7\n")
    assert unfold(app, fold).error
    app.session_state[f"fold {fold}"] = False
    assert not unfold(app.run(), fold).error

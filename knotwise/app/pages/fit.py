"""The front page, once there is a table: the choices, Run, and the result."""

import streamlit as st

from knotwise.app.display import show_data
from knotwise.app.findings import show_findings
from knotwise.app.form import Form
from knotwise.app.options.piecewise import ask_equation, ask_form
from knotwise.app.options.regression import ask_validation, ask_variables
from knotwise.app.options.search import ask_effort, ask_models
from knotwise.app.options.series import ask_curves, ask_forecast
from knotwise.app.results.history import show_runs
from knotwise.app.results.status import show_job
from knotwise.app.results.view import show_result
from knotwise.app.state.visit import Run, Visit
from knotwise.app.state.work import Table, start_run, table_of
from knotwise.app.text import plain, showing_errors
from knotwise.choices import settings_from
from knotwise.settings import Settings

# A run that ends within this shows at once, without a round of polling.
_QUICK_SECONDS = 2.5


def show(form: Form, has_table: bool) -> None:
    visit, settings = form.visit, None
    with st.container():
        if has_table:
            with showing_errors():
                settings = _ask(form, table_of(visit))
            _offer_run(visit, settings)
    show_job(visit)
    with st.container():
        if run := _run_made_by(visit, settings):
            show_result(visit, run)
        elif visit.runs and not visit.busy:
            st.caption("No run has this table and these settings yet. The earlier runs are kept below.")
    if visit.runs not in ([], [run]):
        show_runs(visit)


def _ask(form: Form, table: Table) -> Settings:
    prepared, job = table.prepared, form.values["job"]
    st.markdown(f"**{plain(prepared.source.name)}** &nbsp; :gray[{len(prepared.table):,} rows]")
    show_data(prepared.table, prepared.units, height=180)
    if notes := [*prepared.source.notes, *prepared.notes]:
        st.caption(plain(" ".join(notes)) + " The Data page has the details.")
    if job == "forecast":
        ask_forecast(form, table)
    elif job == "curves":
        ask_curves(form, table)
    else:
        left, middle, right = st.columns([2, 5, 2], gap="medium")
        inputs = ask_variables(form, table, left, middle)
        with right:
            ask_form(form) if job == "piecewise" else ask_effort(form)
        show_findings(form.visit, table, form.values["target"], inputs)
        with form.folded("Shape of the equation" if job == "piecewise" else "Models and tuning"):
            ask_equation(form, table, inputs) if job == "piecewise" else ask_models(form)
        with form.folded("Validation, groups and design code"):
            ask_validation(form, table)
    return settings_from(form.values | {"data": prepared.steps})


def _offer_run(visit: Visit, settings: Settings | None) -> None:
    if st.button("Run", type="primary", disabled=settings is None or visit.busy, width=160) and settings is not None:
        with showing_errors():
            start_run(visit, settings)
    if visit.busy and (job := visit.job) is not None and job.age < 0.5:
        waiting = st.progress(0.0, "Running")
        for _ in range(10):
            if job.finished.wait(_QUICK_SECONDS / 10):
                break
            waiting.progress(job.share, plain(job.status))
        waiting.empty()


def _run_made_by(visit: Visit, settings: Settings | None) -> Run | None:
    """A result shows only under the table and the settings that made it."""
    for run in (visit.shown, *reversed(visit.runs)):
        if run is None or run.upload is not visit.upload or run.choices.get("test") is not visit.choices.get("test"):
            continue
        if run.asked == settings or run.choices is visit.choices:
            return run
    return None

"""The pages, and the part of the front page that needs no numerical library."""

from functools import partial
from importlib import import_module

import streamlit as st

from knotwise.app import warmup
from knotwise.app.form import Form
from knotwise.app.loader import choose_table
from knotwise.app.memory import share_freed_memory
from knotwise.app.preload import preload_once
from knotwise.app.state.registry import resume_visit, tab_has_answered
from knotwise.app.state.visit import Visit
from knotwise.app.text import showing_errors
from knotwise.jobs import JOB_NAMES

_ABOUT_JOBS = ["A short equation", "The most accurate model", "The coming periods", "A line for each specimen"]
_PAGES = {"Data": "table", "Explore": "scatter_plot", "Fit": "timeline", "Predict": "calculate", "Export": "download"}


def show_app() -> None:
    st.set_page_config("Knotwise", "📈", layout="wide")  # A Material icon would be fetched from Google.
    share_freed_memory()
    visit = resume_visit()
    pages = [
        st.Page(
            partial(_front_page, visit) if title == "Fit" else partial(_page, visit, title),
            title=title,
            icon=f":material/{icon}:",
            url_path=title.lower(),
            default=title == "Fit",
        )
        for title, icon in _PAGES.items()
    ]
    st.navigation(pages, position="top").run()
    if tab_has_answered():  # Any sooner, the warm-up would slow the serving of the page itself.
        warmup.start()
        if warmup.imported.is_set() and not visit.runs:
            preload_once()


def _front_page(visit: Visit) -> None:
    st.title("Knotwise", anchor=False)
    st.write(
        "From a table of tests to a short equation or the most accurate model, with an honest figure for its error."
    )
    has_table = choose_table(visit)
    form = Form(visit)
    form.one("What to make", "job", JOB_NAMES, "piecewise", st.radio, horizontal=True, captions=_ABOUT_JOBS)
    if not has_table:
        st.button("Run", type="primary", disabled=True, help="Choose a table first.", width=160)
    if has_table or visit.runs:
        warmup.wait_for_imports()
        import_module("knotwise.app.pages.fit").show(form, has_table)


def _page(visit: Visit, title: str) -> None:
    st.title(title, anchor=False)
    warmup.wait_for_imports()
    import_module("knotwise.app.results.status").show_job(visit, compact=True)
    with showing_errors():
        import_module(f"knotwise.app.pages.{title.lower()}").show(visit)

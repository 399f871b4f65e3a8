"""A finished run: the verdict, then its charts and tables in tabs."""

from functools import partial
from itertools import groupby

import streamlit as st

from knotwise.app.display import lazy_tabs, show_figures, show_table
from knotwise.app.results.equation import show_adjustments, show_equation
from knotwise.app.state.visit import Run, Visit
from knotwise.app.state.work import start_challenge, start_variant
from knotwise.app.text import plain, showing_errors
from knotwise.charts.gallery import ABOUT_SECTIONS, Figure, figures
from knotwise.exports.display import metric_views
from knotwise.runs.result import Result
from knotwise.runs.search import use_model
from knotwise.settings import PiecewiseSettings

_TAB_TITLES = {"Size": "Shorten and edit", "Bias": "Bias by input"}
_LINES_BESIDE = 2
# Otherwise the page shrinks while a tab is computed, and the browser scrolls back up.
_TALL = "<style>.st-key-result [role=tabpanel] { min-height: 50vh; }</style>"
_SCROLLED_TO = "scrolled to"
# Not smoothly: a smooth scroll keeps its aim while the page above it shrinks, and overshoots.
_SCROLL = """
export default function ({ data, parentElement }) {
  const here = parentElement.host;
  here.style.scrollMarginTop = "8rem";
  if (data.run) requestAnimationFrame(() => here.scrollIntoView());
}
"""


def show_result(visit: Visit, run: Run) -> None:
    result, top = run.result, st.container()
    st.header(plain(run.name), anchor=False, divider="blue")
    with st.container(border=True):
        st.markdown("\n\n".join([f"**{plain(result.verdict[0])}**", *map(plain, result.verdict[1:])]))
        _offer_challenge(visit, run)
    sections = _sections(result)
    titles = {_TAB_TITLES.get(section, section): section for section in (*sections, "Tables", "Methods")}
    st.html(_TALL)
    with st.container(key="result"):
        title, tab = lazy_tabs(list(titles), f"tabs {run.number}")
    section = titles[title]
    with tab, showing_errors():
        if section in ABOUT_SECTIONS:
            st.caption(ABOUT_SECTIONS[section])
        if section == "Size":
            show_adjustments(visit, run, sections[section])
        elif section == "Tables":
            _show_tables(result)
        elif section == "Methods":
            st.write(plain(result.methods))
            st.markdown("\n".join(f"- {plain(note)}" for note in result.notes))
        elif section == next(iter(sections)):
            _show_first_tab(visit, run, sections[section])
        else:
            show_figures(run.memo, sections[section], 2 if section == "Accuracy" else 3)
    with top:  # Last, when the page is long enough to scroll that far.
        _scroll_here(run)


def _sections(result: Result) -> dict[str, list[Figure]]:
    """The lines of the weightiest inputs stand beside an equation; if there are more, all get a tab of their own."""
    sections = {section: list(own) for section, own in groupby(figures(result), lambda figure: figure.section)}
    if result.model is None:
        return sections
    lines = sections.get("Lines", [])
    if len(lines) <= _LINES_BESIDE:
        sections.pop("Lines", None)
    return {"Equation": lines[:_LINES_BESIDE]} | sections


def _scroll_here(run: Run) -> None:
    """Once for each run, since a result appears below the fold."""
    fresh = st.session_state.get(_SCROLLED_TO) is not run
    st.session_state[_SCROLLED_TO] = run
    st.components.v2.component("knotwise_scroll", js=_SCROLL)(data={"run": run.number * fresh}, height=0)


def _show_first_tab(visit: Visit, run: Run, own: list[Figure]) -> None:
    result = run.result
    if result.model is not None:
        left, right = st.columns([3, 2], gap="large")
        with left:
            show_equation(run)
        with right:
            show_figures(run.memo, own, 1)
            st.caption(ABOUT_SECTIONS["Lines"] * bool(own))
        _show_metrics(result)
    elif result.winner is not None:
        _show_metrics(result)
        _offer_other_rows(visit, run)
        show_figures(run.memo, own)
    else:
        show_figures(run.memo, own[:1])
        title = "Forecast" if "Forecast" in result.tables else "Summary"
        st.caption(plain(result.captions.get(title, "")))
        show_table(result.tables[title], title)
        _show_metrics(result)
        show_figures(run.memo, own[1:])
    if result.notes:
        st.caption(plain(" ".join(result.notes)))


def _show_metrics(result: Result) -> None:
    views = metric_views(result.metrics)
    rows = next(iter(views))
    if len(views) > 1:
        tip = "Held-out rows were never seen by the model that predicts them. Training figures flatter."
        rows = st.segmented_control("Measured on", list(views), default=rows, required=True, help=tip)
    if result.validity is None:
        st.caption(plain(result.captions.get("Metrics", "")))
    show_table(views[rows], "Metrics", result.metrics)


def _show_tables(result: Result) -> None:
    titles = [title for title, table in result.tables.items() if len(table) and title != "Metrics"]
    title = st.selectbox("Table", titles, titles.index("Segments") if "Segments" in titles else 0)
    st.caption(plain(result.captions.get(title, "")))
    show_table(result.tables[title], title)


def _offer_challenge(visit: Visit, run: Run) -> None:
    settings = run.result.settings
    if not isinstance(settings, PiecewiseSettings) or settings.ensemble not in (None, "quick"):
        return
    working = visit.job is not None and not visit.job.finished.is_set()
    label = "Hold it against the best ensemble" if settings.ensemble is None else "Hold it against the full search"
    effort = "quick" if settings.ensemble is None else "standard"
    tip = "Searches on the same folds, and says what the equation gives up."
    if not working:
        st.button(label, on_click=start_challenge, args=(visit, run, effort), help=tip, size="small")


def _offer_other_rows(visit: Visit, run: Run) -> None:
    result = run.result
    board = result.metrics.dropna(subset="rmse")
    names = board.loc[~board["note"].str.startswith("Given"), "model"].tolist()
    with st.popover("Use another model"):
        name = st.selectbox("Model", names, names.index(result.best), help="Any row can be refitted and used.")
        if st.button("Refit and use", disabled=name == result.best or visit.busy):
            start_variant(visit, run, name, partial(use_model, result, name))
            st.rerun()

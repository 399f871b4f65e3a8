"""The equation of a piecewise run, and the controls that shorten it and move its knots."""

import re
from functools import partial
from itertools import cycle
from typing import Any

import streamlit as st

from knotwise.app.display import show_figures
from knotwise.app.state.visit import Run, Visit
from knotwise.app.state.work import start_variant
from knotwise.app.text import plain, showing_errors
from knotwise.charts.gallery import Figure
from knotwise.choices import number_list, parse_numbers
from knotwise.runs.dispatch import run as run_job
from knotwise.runs.result import Result
from knotwise.runs.wording import enough_digits
from knotwise.settings import FormulaColumn
from splr.export import STYLES

# KaTeX wraps a long line at its signs only outside an alignment, and only when told that it may.
_ALIGNMENT = re.compile(r"^(\\(begin|end)\{aligned\}|& )", re.MULTILINE)
_WRAPPING = """<style>
.st-key-typeset .katex-display > .katex {
  white-space: normal; text-align: left; line-height: 1.6; font-size: clamp(0.85rem, 2vw, 1.15rem);
}
</style>"""


def show_equation(run: Run) -> None:
    result, model = run.result, run.result.model
    assert model is not None
    style = st.segmented_control(
        "Style",
        ["typeset", *STYLES],
        default="typeset",
        required=True,
        format_func=lambda name: STYLES[name].label if name in STYLES else "Typeset",
        label_visibility="collapsed",
    )
    with showing_errors():
        written = run.memo.get(("equation", style), partial(model.equation, "latex" if style == "typeset" else style))
        if style == "typeset":
            st.html(_WRAPPING)
            with st.container(key="typeset"):
                st.latex(_ALIGNMENT.sub("", written))
        else:
            st.code(written, "python" if style == "python" else None, wrap_lines=True)
    if where := _where(result):
        st.caption(plain(where))
    if style == "excel":
        names = ", ".join(known.name for known in model.equation_.inputs)
        st.caption(plain(f"It reads the inputs from A2, B2 and so on, in this order: {names}."))


def show_adjustments(visit: Visit, run: Run, figures: list[Figure]) -> None:
    show_figures(run.memo, figures)
    left, right = st.columns(2, gap="large")
    with left, showing_errors():
        _shorten(visit, run)
    with right, showing_errors():
        _edit_knots(visit, run)


def _where(result: Result) -> str:
    used = [result.target, *result.drawn["inputs"].columns]
    formulas = [
        f"{column.name} = {column.formula}"
        for column in result.settings.data.columns
        if isinstance(column, FormulaColumn) and column.name in used
    ]
    parts = formulas + [f"{name} in {result.units[name]}" for name in used if name in result.units]
    return f"With {'; '.join(parts)}." if parts else ""


def _shorten(visit: Visit, run: Run) -> None:
    model = run.result.model
    assert model is not None
    st.markdown("**Shorten the equation**")
    sizes = sorted({int(size) for size in model.path_["n_terms"]} | {model.n_terms_})
    if len(sizes) < 2:
        st.caption("The search found no other size.")
        return
    tip = "Every size comes from the search already made."
    size = st.select_slider("Terms", sizes, model.n_terms_, key=f"terms {run.number}", help=tip)
    if size != model.n_terms_:
        st.code(model.shortened(size).equation("text"), None, wrap_lines=True)
    if st.button("Validate and keep", disabled=size == model.n_terms_ or visit.busy, help="Makes a new run of it."):
        _start(visit, run, f"{size} terms", n_terms=size, edited_knots=None)


def _edit_knots(visit: Visit, run: Run) -> None:
    model = run.result.model
    assert model is not None
    st.markdown("**Edit the knots**")
    digits = {known.name: enough_digits([known.low, known.high], 6) for known in model.validity_.inputs}
    found = {name: number_list(knots, digits.get(name, 6)) for name, knots in model.knots_.items()}
    with st.form(f"knots {run.number}", border=False):
        tip = "Numbers with ; between them. Empty makes it straight."
        places = zip(cycle(st.columns(2)), found.items(), strict=False)
        typed = {name: place.text_input(plain(name), text, help=tip) for place, (name, text) in places}
        if st.form_submit_button("Refit with these knots", disabled=visit.busy or not found):
            knots = {
                name: list(model.knots_[name]) if text == found[name] else parse_numbers(text, f"The knots of {name}")
                for name, text in typed.items()
            }
            _start(visit, run, "edited knots", edited_knots=knots)


def _start(visit: Visit, run: Run, remark: str, **changes: Any) -> None:
    result = run.result
    settings = result.settings.changed(ensemble=None, **changes)
    start_variant(visit, run, remark, partial(run_job, result.source, settings, result.test))
    st.rerun()

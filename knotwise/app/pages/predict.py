"""The Predict page: one typed case, or a file of many."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from knotwise.app.display import download, show_data
from knotwise.app.form import Form
from knotwise.app.options.reading import ask_read_options
from knotwise.app.options.regression import COVERAGES
from knotwise.app.results.history import pick_run
from knotwise.app.state.visit import Run, Upload, Visit
from knotwise.app.text import plain, showing_errors
from knotwise.charts.style import titled
from knotwise.exports.text import csv_bytes
from knotwise.reading import ReadOptions
from knotwise.runs.cases import cases_for, needed_columns
from knotwise.runs.predicting import beside, predict
from knotwise.runs.result import Result
from knotwise.runs.wording import amount, enough_digits
from knotwise.settings import RegressionSettings
from knotwise.source import Source

_CASE_OPTIONS = "options of the cases"


def show(visit: Visit) -> None:
    runs = [run for run in visit.runs if isinstance(run.result.settings, RegressionSettings)]
    if not runs:
        st.info("Make a piecewise run or a search on the Fit page first, or open a saved study there.")
        return
    run = pick_run(visit, runs)
    tip = "How often the interval should hold the true value."
    usual = run.result.settings.coverage
    shares = sorted({*COVERAGES, usual})
    coverage = st.segmented_control(
        "Interval", shares, default=usual, required=True, format_func="{:.0%}".format, help=tip
    )
    one, many = st.tabs(["One case", "A file of cases"])
    with one, showing_errors():
        _predict_one(run, coverage)
    with many, showing_errors():
        _predict_many(run, coverage)


def _outcome(result: Result, cases: pd.DataFrame, coverage: float) -> pd.DataFrame:
    with st.spinner("Fitting the model again"):
        outcome = predict(result, cases, coverage)
    for note in outcome.attrs["notes"]:
        st.warning(plain(note))
    return outcome


def _predict_one(run: Run, coverage: float) -> None:
    result, places = run.result, st.columns(4, gap="medium")
    form = Form(run.case)
    for number, (name, kind) in enumerate(needed_columns(result).items()):
        with places[number % len(places)]:
            _ask_value(form, result, name, kind)
    outcome = _outcome(result, _case(form.values, needed_columns(result)), coverage).iloc[0]
    unit = plain(result.units.get(result.target, ""))
    written = partial(amount, digits=enough_digits(outcome[["lower", "upper"]], 3))
    first, second, third = st.columns(3)
    first.metric(f"Predicted {plain(result.target)}", written(outcome["predicted"], unit), border=True)
    span = f"{written(outcome['lower'])} to {written(outcome['upper'], unit)}"
    second.metric(f"{coverage:.0%} interval", span, border=True, help="From the errors on held-out rows.")
    tip = "Only one result in twenty should fall on the unsafe side of this."
    third.metric("5 % characteristic value", written(outcome["characteristic"], unit), border=True, help=tip)
    if outcome["outside"]:
        st.warning(f"Outside the range of validity: {plain(outcome['outside'])}.", icon=":material/warning:")
    else:
        st.success("Every input is inside the range of validity.", icon=":material/check:")


def _ask_value(form: Form, result: Result, name: str, kind: str) -> None:
    assert result.validity is not None
    known = next((known for known in result.validity.inputs if known.name == name), None)
    example = result.typical_row[name].iloc[0]
    usual, label, key = None if pd.isna(example) else example, plain(titled(name, result.units)), ("case", name)
    if kind == "date":
        form.ask(st.date_input, label, key, usual, value=None, min_value="1900-01-01")
    elif kind == "text" and known is not None:
        levels: dict[Any, str] = {level: level for level in known.levels} | ({None: "(blank)"} if known.blanks else {})
        form.one(label, key, levels, usual, help="The values that the tests had.")
    elif known is not None:
        tip = "Always blank." if known.low is None else f"Tested from {known.low:.12g} to {known.high:.12g}."
        form.ask(
            st.number_input,
            label,
            key,
            None if usual is None else float(usual),
            value=None,
            step=1.0,
            format="%.12g",
            help=tip,
        )


def _case(values: dict[str, Any], types: dict[str, str]) -> pd.DataFrame:
    dtypes = {"number": "float", "text": "str", "date": "datetime64[us]"}
    typed = values.get("case", {})
    return pd.DataFrame({name: pd.Series([typed.get(name)], dtype=dtypes[kind]) for name, kind in types.items()})


def _predict_many(run: Run, coverage: float) -> None:
    result = run.result
    types = needed_columns(result)
    file = st.file_uploader("Upload cases", help="Columns are matched by name. Others are kept in the output.")
    st.caption(plain(f"It needs these columns: {', '.join(types)}."))
    if file is None:
        return
    key = f"{_CASE_OPTIONS} {file.file_id}"
    options = st.session_state.get(key, ReadOptions())
    with st.expander("Read it differently"):
        if (changes := ask_read_options(Upload(file.name), options)) is not None:
            options = st.session_state[key] = replace(options, **changes)

    def predicted() -> tuple[Source, pd.DataFrame]:
        source = cases_for(result, file.getvalue(), file.name, options)
        return source, _outcome(result, source.table, coverage)

    source, outcome = run.memo.get((file.file_id, repr(options), coverage), predicted)
    for note in source.notes:
        st.caption(plain(note))
    if flagged := int((outcome["outside"] != "").sum()):
        st.warning(
            f"{flagged:,} of {len(outcome):,} rows are outside the range of validity.", icon=":material/warning:"
        )
    table = beside(source.table, outcome)
    show_data(table[[*table.columns[-outcome.shape[1] :], *source.table.columns]], height=420)
    download("Predictions as CSV", lambda: csv_bytes(table), "predictions.csv")

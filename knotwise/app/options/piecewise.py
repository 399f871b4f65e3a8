"""The options of a piecewise run."""

import streamlit as st

from knotwise.app.form import Form
from knotwise.app.options.regression import ask_coverage
from knotwise.app.state.work import Table
from knotwise.app.text import plain

_FORMS = {"additive": "Sum of broken lines", "power": "Power law", "auto": "Best of all forms"}
_LOSSES = {"squared": "Squared error", "relative": "Relative error", "robust": "Robust to outliers"}
_SHAPES = {
    "increasing": ("Increasing in", "The prediction never falls as these rise, beyond the data too."),
    "decreasing": ("Decreasing in", "The prediction never rises as these rise, beyond the data too."),
    "linear": ("Straight in", "These get no knots."),
    "flat_first": ("Flat at the start in", "No slope below the first knot."),
    "flat_last": ("Flat at the end in", "No slope above the last knot."),
    "jumps": ("May jump in", "Allow sudden steps as well as bends."),
}


def ask_form(form: Form) -> None:
    tip = "A power law suits most design formulas. The best of all forms also tries logs, ratios and products."
    form.one("Form", "form", _FORMS, "additive", help=tip)


def ask_knot_count(form: Form) -> None:
    tip = "Left empty, held-out rows decide."
    form.ask(st.number_input, "Number of knots", "n_knots", min_value=0, value=None, placeholder="Automatic", help=tip)


def ask_equation(form: Form, table: Table, inputs: list[str]) -> None:
    numbers = [name for name in inputs if name in table.numbers]
    first, second, third = st.columns(3, gap="medium")
    with first:
        for name, (label, tip) in _SHAPES.items():
            form.several(label, name, numbers, help=tip)
    with second:
        ask_knot_count(form)
        tip = "A cap over all the inputs."
        form.ask(st.number_input, "Most knots", "max_knots", min_value=0, value=None, placeholder="No cap", help=tip)
        _ask_own_knots(form, numbers)
        form.ask(st.checkbox, "Round the knots", "round_knots", False, help="To engineers' numbers; the cost is shown.")
    with third:
        tip = "Relative error weighs small and large results alike. Robust discounts outliers."
        form.one("Fit by", "loss", _LOSSES, "squared", help=tip)
        tip = "Repeat the whole search on this many resamples, for intervals of the knots and slopes. 200 is usual."
        form.ask(st.number_input, "Resamples", "bootstrap", 0, min_value=0, max_value=5000, step=100, help=tip)
        ask_coverage(form)
        _ask_point(form, table, inputs)


def _ask_own_knots(form: Form, numbers: list[str]) -> None:
    earlier = [*(form.chosen("fixed_knots") or ()), *(form.chosen("knot_caps") or ())]
    tip = "Fix knots in single inputs, beside those that the search finds, or cap their number."
    for name in form.several("Set knots of", "own_knots", numbers, list(dict.fromkeys(earlier)), help=tip):
        left, right = st.columns([2, 1])
        with left:
            form.ask(st.text_input, f"Knots of {plain(name)}", ("fixed_knots", name), "", placeholder="7; 28")
        with right:
            form.ask(st.number_input, "At most", ("knot_caps", name), min_value=0, value=None)


def _ask_point(form: Form, table: Table, inputs: list[str]) -> None:
    tip = "Such as zero load at zero deflection."
    if not form.ask(st.checkbox, "Pass through a point", "has_point", bool(form.chosen("through")), help=tip):
        return
    for name in inputs:
        if name in table.numbers:
            form.ask(st.number_input, plain(name), ("through", name), 0.0, format="%g")
        elif levels := list(table.prepared.table[name].dropna().unique()[:200]):
            form.one(plain(name), ("through", name), levels, levels[0])
    form.ask(st.number_input, plain(form.values["target"]), "through_target", 0.0, format="%g")

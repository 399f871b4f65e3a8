"""The options of a forecast and of test curves."""

import streamlit as st

from knotwise.app.form import Form
from knotwise.app.options.piecewise import ask_knot_count
from knotwise.app.options.regression import ask_coverage, ask_seed, ask_target
from knotwise.app.options.search import EFFORTS
from knotwise.app.state.work import Table
from knotwise.runs.curves import likely_specimen
from knotwise.runs.forecast import not_drivers
from splr.errors import InputError

_REFUSE = "Stop and name them"


def ask_forecast(form: Form, table: Table) -> None:
    frame = table.prepared.table
    columns, dates = list(frame.columns), list(frame.select_dtypes(["datetime", "datetimetz"]).columns)
    calendar = [name for part in ("year", "month") for name in columns if name.strip().lower() == part]
    first, second, third = st.columns(3, gap="medium")
    with first:
        tip = "The date column; or the year column, then the month column."
        date = form.several("Date", "date", columns, dates[:1] or calendar[:2], max_selections=2, help=tip)
    with second:
        target = ask_target(form, table, tuple(date))
    with third:
        form.ask(st.number_input, "Periods ahead", "horizon", 1, min_value=1, help="How far to forecast.")
    others = [name for name in columns if name not in (target, *date)]
    left, right = st.columns([2, 1], gap="medium")
    with left:
        unusable = not_drivers(table.prepared)
        usable = [name for name in others if name not in unusable]
        tip = "Columns that may move the target. Only their past values are used, unless they are known in advance."
        drivers = form.several("Drivers", "drivers", others, usable, help=tip, wrap=True)
    with right:
        tip = "Such as working days. Give their coming values in last rows whose target is blank."
        form.several("Known in advance", "known", drivers, help=tip)
    with form.folded("Advanced"):
        first, second, third = st.columns(3, gap="medium")
        with first:
            joins = {"mean": "Take their mean", "sum": "Add them", "last": "Keep the last"}
            form.one("Repeated dates", "repeated", joins, empty=_REFUSE, help="What to do with rows of one date.")
            fills = {"fill": "Fill them in", "zero": "Count them as zero"}
            form.one("Gaps", "gaps", fills, empty=_REFUSE, help="What to do with gaps in the dates.")
        with second:
            form.one("Effort", "effort", EFFORTS, "quick", help="More effort tries more models.")
            recipe = {"steel": "Steel demand paper (Raju 2022)"}
            form.one("Recipe", "recipe", recipe, help="The paper's six tuned models, 112 stacks and tests.")
        with third:
            ask_coverage(form)
            ask_seed(form)
    if not date:
        raise InputError("Choose the column that holds the date.")


def ask_curves(form: Form, table: Table) -> None:
    frame, numbers = table.prepared.table, table.numbers
    if len(numbers) < 2:
        raise InputError("A curve needs two columns of numbers, such as deflection and load.")
    layouts = {
        "long": "One under another",
        "paired": "Side by side, each with its own x",
        "shared": "Side by side, one x",
    }
    pairs = form.chosen("pairs") or ()
    default = "long" if not pairs else "shared" if len({x for x, _ in pairs}) == 1 else "paired"
    layout = form.one("The specimens lie", "layout", layouts, default, st.radio, horizontal=True, help="In your table.")
    first, second, third = st.columns(3, gap="medium")
    if layout == "long":
        with second:
            target = ask_target(form, table)
        with first:
            among = [name for name in numbers if name != target]
            x = form.one("Along", "x", among, among[-1], help="Deflection, strain or the like.")
        with third:
            likely = table.memo.get(("specimen", x), lambda: likely_specimen(frame, x))
            names = {None: "One specimen"} | {name: name for name in frame.columns if name not in (x, target)}
            form.one(
                "Specimen", "specimen", names, likely if likely in names else None, help="The column that names it."
            )
    else:
        _ask_pairs(form, numbers, layout == "shared", (first, second))
    first, second, third = st.columns(3, gap="medium", vertical_alignment="bottom")
    with first:
        ask_knot_count(form)
    with second:
        ask_coverage(form)
    with third:
        form.ask(st.checkbox, "Cut at the peak", "cut_at_peak", False, help="Leave out the falling branch.")


def _ask_pairs(form: Form, numbers: list[str], shared: bool, places: tuple) -> None:
    saved = list(zip(*form.chosen("pairs"), strict=True)) if form.chosen("pairs") else None
    with places[0]:
        if shared:
            xs = [form.one("Along", "x", numbers, numbers[0], help="Deflection, strain or the like.")]
        else:
            xs = form.several("x columns", "xs", numbers, saved[0] if saved else numbers[:-1:2], help="One a specimen.")
    with places[1]:
        rest = [name for name in numbers if name not in xs]
        ys = form.several("y columns", "ys", rest, saved[1] if saved else rest, help="One a specimen, in order.")
    xs = xs * len(ys) if shared else xs
    if not ys or len(xs) != len(ys):
        raise InputError(f"There are {len(xs)} x columns and {len(ys)} y columns. Give each specimen one of each.")
    form.values["pairs"] = list(zip(xs, ys, strict=True))

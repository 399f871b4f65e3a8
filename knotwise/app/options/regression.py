"""The target, the inputs and the validation, which a piecewise run and a search share."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from automl.validation import SCHEMES
from knotwise.app.form import Form
from knotwise.app.state.visit import Visit
from knotwise.app.state.work import Table, read_upload
from knotwise.app.text import plain
from knotwise.preparing.problem import choose_target, giveaways, not_inputs
from knotwise.settings import PiecewiseSettings

COVERAGES = (0.8, 0.9, 0.95, 0.99)
_ROLES = ("groups", "design_code", "weights", "order")


def ask_target(form: Form, table: Table, other_than: tuple[str, ...] = ()) -> str:
    default = choose_target(table.prepared, None, other_than)
    columns = [name for name in table.prepared.table.columns if name not in other_than]

    def drop_giveaways() -> None:
        """Inputs that were picked for another target may hold this one's answer."""
        if (inputs := form.chosen("inputs")) is not None:
            leaking = giveaways(table.prepared, [form.chosen("target")])
            form.visit.choose(inputs=[name for name in inputs if name not in leaking or name == form.chosen("target")])

    target = form.one("Target", "target", columns, default, help="The column to predict.", then=drop_giveaways)
    return choose_target(table.prepared, target)


def ask_variables(form: Form, table: Table, left: DeltaGenerator, right: DeltaGenerator) -> list[str]:
    prepared = table.prepared
    with left:
        target = ask_target(form, table)
        _offer_sets(form.visit, table)
    roles = {role: name for role in _ROLES if (name := form.chosen(role)) in prepared.table}
    others = [name for name in form.chosen("other_targets", ()) if name in table.numbers and name != target]
    left_out = not_inputs(prepared, PiecewiseSettings(target=target, other_targets=tuple(others), **roles))
    taken = {target, *others, *(name for role, name in roles.items() if role != "order")}
    among = [name for name in prepared.table.columns if name not in taken]
    with right:
        default = [name for name in among if name not in left_out]
        inputs = form.several("Inputs", "inputs", among, default, help="The columns to predict it from.", wrap=True)
        if reasons := [reason for name, reason in left_out.items() if name not in inputs]:
            st.caption("Left out: " + plain(" ".join(reasons)))
    return inputs


def ask_validation(form: Form, table: Table) -> None:
    target = form.values["target"]
    columns = [name for name in table.prepared.table.columns if name != target]
    numbers = [name for name in table.numbers if name != target]
    first, second, third = st.columns(3, gap="medium")
    with first:
        form.one(
            "Groups", "groups", columns, help="Rows with one value here, such as a test series, are held out together."
        )
        scheme = form.one("Validation", "scheme", SCHEMES, "kfold", help="How rows are held out to measure the error.")
        _ask_scheme(form, scheme, columns)
    with second:
        form.one("Design code", "design_code", numbers, help="A column of a code's predictions, to compare against.")
        sides = {"over": "Predicting too much (a capacity)", "under": "Predicting too little (a demand)"}
        form.one("Unsafe side", "unsafe", sides, "over", help="Which errors count as unconservative.")
        form.one("Weights", "weights", numbers, help="A column that says how much each row counts.")
        form.several("More targets", "other_targets", numbers, help="Each gets its own run, on the same folds.")
    with third:
        ask_seed(form)
        if form.drawn:
            _ask_test_file(form.visit)


def ask_seed(form: Form) -> None:
    tip = "The same seed always gives the same result."
    form.ask(st.number_input, "Seed", "seed", 0, min_value=0, max_value=2**31 - 1, help=tip)


def ask_coverage(form: Form) -> None:
    shares = {share: f"{share:.0%}" for share in sorted({*COVERAGES, form.chosen("coverage", 0.9)})}
    form.one("Intervals", "coverage", shares, 0.9, help="How often an interval should hold the truth.")


def _ask_scheme(form: Form, scheme: str, columns: list[str]) -> None:
    if scheme.startswith("leave"):
        form.ask(st.number_input, "P", "p", 1, min_value=1, help="How many are left out at a time, in every choice.")
    elif scheme == "split":
        tip = "The part of the rows that is held out."
        form.ask(st.slider, "Held-out share", "test_share", 0.2, min_value=0.01, max_value=0.99, help=tip)
    else:
        tip = "Each fold is predicted by a model fitted without it."
        form.ask(st.number_input, "Folds", "folds", min_value=1, value=None, placeholder="5", help=tip)
    if scheme == "repeated":
        form.ask(st.number_input, "Repeats", "repeats", 3, min_value=1, help="Times that the folds are drawn afresh.")
    if scheme in ("kfold", "split", "grouped"):
        form.ask(st.checkbox, "Shuffle the rows", "shuffle", True, help="Without it, rows are held out in order.")
    if scheme == "rolling" or not form.values.get("shuffle", True):
        form.one("Time order", "order", columns, empty="As in the file", help="The column that sorts the rows.")
    tip = "Otherwise a repeated specimen is predicted from its twin, which flatters the model."
    form.ask(st.checkbox, "Keep rows with equal inputs together", "repeats_together", True, help=tip)


def _offer_sets(visit: Visit, table: Table) -> None:
    if sets := table.prepared.steps.sets:
        with st.popover("Use a saved set"):
            for name, saved in sets.items():
                chosen = {"target": saved.targets[0], "other_targets": saved.targets[1:], "inputs": saved.inputs}
                st.button(plain(name), key=f"set {name}", on_click=visit.choose, kwargs=chosen)


def _ask_test_file(visit: Visit) -> None:
    key = f"test file {id(visit.upload)}"  # Another table starts without one.

    def take() -> None:
        file = st.session_state[key]
        spelling = visit.upload.source.spelling if visit.upload and visit.upload.source else None
        upload = file and read_upload(file.name, file.getvalue(), spelling)
        visit.choose(test=upload and upload.source, test_error=upload and upload.error)

    tip = "Rows that judge the models but never influence them."
    held = st.file_uploader("Separate test file", key=key, on_change=take, help=tip)
    if held and (error := visit.choices.get("test_error")):
        st.error(plain(error))
    if test := visit.choices.get("test"):
        st.button(f"Stop using {plain(test.name)}", on_click=visit.choose, kwargs={"test": None}, type="tertiary")

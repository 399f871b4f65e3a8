"""The Explore page: a look at the table before any fit."""

from functools import partial

import streamlit as st

from knotwise.app.display import lazy_tabs, show_figures, show_table
from knotwise.app.form import Form
from knotwise.app.loader import choose_table
from knotwise.app.options.regression import ask_target
from knotwise.app.state.visit import Visit
from knotwise.app.state.work import Table, change_steps, table_of
from knotwise.app.text import plain
from knotwise.charts import explore
from knotwise.charts.gallery import Figure
from knotwise.settings import ClusterColumn

_CHARTS_AT_ONCE = 12


def show(visit: Visit) -> None:
    if (visit.upload is None or visit.upload.source is None) and not choose_table(visit):
        return
    table = table_of(visit)
    frame, units = table.prepared.table, table.prepared.units
    with st.columns([1, 3])[0]:
        target = ask_target(Form(visit), table)
    title, tab = lazy_tabs(["Summary", "Distributions", "Against the target", "Correlations", "Clusters"], "explore")
    with tab:
        if title == "Summary":
            show_table(table.memo.get("summary", partial(explore.summary, frame, units)), "Summary")
        elif title == "Distributions":
            draws = {name: partial(explore.distribution, frame, name, units) for name in _columns(table, None)}
            show_figures(table.memo, [Figure(title, name, draw) for name, draw in draws.items()], 3)
        elif title == "Against the target":
            draws = {
                name: partial(explore.against_target, frame, name, target, units) for name in _columns(table, target)
            }
            show_figures(table.memo, [Figure(f"against {target}", name, draw) for name, draw in draws.items()], 3)
        elif title == "Correlations":
            _show_correlations(table)
        else:
            _show_clusters(visit, table, target)


def _columns(table: Table, other_than: str | None) -> list[str]:
    columns = [name for name in table.prepared.table.columns if name != other_than]
    if len(columns) <= _CHARTS_AT_ONCE:
        return columns
    usable = [name for name in columns if name not in table.prepared.unusable]
    return st.multiselect("Columns", columns, usable[-_CHARTS_AT_ONCE:], help="Choose the columns to draw.")


def _show_correlations(table: Table) -> None:
    frame = table.prepared.table.drop(columns=list(table.prepared.unusable))
    matrix = table.memo.get("correlations", partial(explore.correlations, frame))
    if len(matrix) < 2:
        st.info("Correlations need two columns of numbers.")
        return
    tree = Figure(
        "", "Columns that move together", partial(explore.column_tree, matrix), "An early join is a near twin."
    )
    show_figures(table.memo, [Figure("", "Correlations", partial(explore.correlation_map, matrix)), tree])


def _show_clusters(visit: Visit, table: Table, target: str) -> None:
    prepared = table.prepared
    numbers = [name for name in table.numbers if name not in prepared.unusable]
    inputs = [name for name in numbers if target not in prepared.made_from([name])]
    st.caption(
        "K-means finds groups of like rows. Held out together, they show how a model copes with a new kind of test."
    )
    with st.form(f"clusters {len(prepared.steps.columns)}", border=False):
        first, second, third = st.columns([3, 1, 1])
        columns = first.multiselect("Cluster by", numbers, inputs, help="They are standardised first.", wrap=True)
        count = second.number_input("Clusters", 2, 50, 4, help="How many groups to find.")
        name = third.text_input("Column name", "cluster", help="What to call the new column.").strip()
        as_groups = st.checkbox("Use them as the validation groups", help="Each cluster is then held out whole.")
        if st.form_submit_button("Add the clusters as a column"):
            added = {"kind": "clusters", "name": name, "inputs": columns, "count": count}
            change_steps(visit, columns=[*prepared.steps.columns, added])
            if as_groups:
                visit.choose(groups=name)
            st.rerun()
    for column in prepared.steps.columns:
        if isinstance(column, ClusterColumn):
            st.markdown(f"**{plain(column.name)}**: the mean of each cluster")
            show_table(explore.cluster_means(prepared.table, column.name, [*column.inputs, target]))
            draw = partial(explore.against_target, prepared.table, column.name, target, prepared.units)
            show_figures(table.memo, [Figure(f"against {target}", column.name, draw)])

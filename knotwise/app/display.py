"""Tables and charts on a page."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from knotwise.app.state.visit import Memo
from knotwise.app.text import plain
from knotwise.charts.gallery import Figure
from knotwise.charts.specification import specification
from knotwise.exports.display import column_label, number_format
from knotwise.exports.text import csv_bytes, file_stem

ROWS_SHOWN = 2_000


def show_data(table: pd.DataFrame, units: dict[str, str] | None = None, height: int = 250) -> None:
    """A user's own table, with its names as they are."""
    shown = table.head(ROWS_SHOWN)
    if shown.index.name in shown.columns:
        shown = shown.rename_axis(None)
    tips = {name: st.column_config.Column(help=plain(unit)) for name, unit in (units or {}).items()}
    st.dataframe(shown, height=min(height, 38 + 35 * len(shown)), column_config=tips, placeholder="")
    if len(table) > ROWS_SHOWN:
        st.caption(f"The first {ROWS_SHOWN:,} of {len(table):,} rows.")


def show_table(table: pd.DataFrame, download_as: str | None = None, whole: pd.DataFrame | None = None) -> None:
    """A table of results, with help on its measures, and a download of it or of the `whole` that it is part of."""
    shown, columns = table.head(ROWS_SHOWN), {}
    for name, column in shown.items():
        label, tip = column_label(str(name))
        if pd.api.types.is_float_dtype(column):
            columns[name] = st.column_config.NumberColumn(label, help=tip, format=number_format(column))
        elif pd.api.types.is_datetime64_any_dtype(column) and (column.dt.normalize() == column).all():
            columns[name] = st.column_config.DateColumn(label)
        elif name == "model":
            width = min(320, 20 + 7 * int(column.str.len().max()))
            columns[name] = st.column_config.Column(label, width=width, pinned=True)
        else:
            columns[name] = st.column_config.Column(label, help=tip)
    texts = dict.fromkeys(shown.columns[shown.dtypes == "object"], "str")
    st.dataframe(shown.astype(texts), hide_index=True, column_config=columns, placeholder="–")
    if download_as is not None:
        content = partial(csv_bytes, table if whole is None else whole)
        download("CSV", content, f"{file_stem(download_as)}.csv", key=download_as, type="tertiary")


def download(label: str, make: Callable[[], bytes | str], file_name: str, key: str = "", **options: Any) -> None:
    """The file is made only when the button is clicked."""
    icon = ":material/download:"
    st.download_button(label, make, file_name, key=f"download {key or label}", on_click="ignore", icon=icon, **options)


def _show_chart(memo: Memo, figure: Figure) -> None:
    spec = memo.get((figure.section, figure.title), partial(specification, figure))
    if spec.get("usermeta", {}).get("keepShape"):
        st.vega_lite_chart(spec=spec | {"autosize": {"type": "pad"}}, width="content")
        return
    # The height is that of the plot; left to fit, the axes and the legend would be squeezed into it.
    st.vega_lite_chart(spec=spec | {"autosize": {"type": "fit-x", "contains": "padding"}}, width="stretch")


def show_figures(memo: Memo, figures: Sequence[Figure], across: int = 2) -> None:
    places: list[Any] = []
    for figure in figures:
        if figure.wide:
            places = [st.container()]
        elif not places:
            places = list(st.columns(across, gap="medium"))
        with places.pop(0):
            st.markdown(f"**{plain(figure.title)}**" + f" &nbsp; :gray[{figure.caption}]" * bool(figure.caption))
            _show_chart(memo, figure)


def lazy_tabs(titles: Sequence[str], key: str) -> tuple[str, Any]:
    """The open tab's title and container. Only that one is computed."""
    tabs = st.tabs(list(titles), key=key, on_change="rerun")
    return next((pair for pair in zip(titles, tabs, strict=True) if pair[1].open), (titles[0], tabs[0]))

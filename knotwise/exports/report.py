"""One HTML file with everything in it: no script, no request to anywhere."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader

from automl.metrics import METRICS
from knotwise.charts.gallery import ABOUT_SECTIONS, figures
from knotwise.exports.display import as_text, metric_views
from knotwise.exports.pictures import Picture, pictures
from knotwise.runs.result import Result
from knotwise.settings import FormulaColumn

_ROWS_SHOWN = 60
_COLUMNS_A_PAGE = 10


@dataclass(frozen=True)
class _Grid:
    title: str
    caption: str
    cells: pd.DataFrame
    numeric: list[bool]
    remarks: list[str]


def report_html(result: Result, drawn: Sequence[Picture] | None = None) -> str:
    """`drawn` saves drawing the charts again where that has been done."""
    template = Environment(loader=PackageLoader("knotwise.exports", ""), autoescape=True).get_template("report.html")
    captions = defaultdict(str, result.captions)
    leading = _grids("Forecast", result.tables["Forecast"], captions["Forecast"]) if "Forecast" in result.tables else []
    for rows, view in metric_views(result.metrics).items():
        leading += _grids(f"Metrics: {rows.lower()}", view) if rows else _grids("Specimens", view, captions["Metrics"])
    details = [
        grid
        for title, table in result.tables.items()
        if title not in ("Forecast", "Metrics", "Predictions") and len(table)
        for grid in _grids(title, table, captions[title], most=_ROWS_SHOWN)
    ]
    return template.render(
        result=result,
        equation=result.model and result.model.equation("text"),
        formulas=[column for column in result.settings.data.columns if isinstance(column, FormulaColumn)],
        leading=leading,
        sections=groupby(pictures(figures(result)) if drawn is None else drawn, lambda one: one.figure.section),
        about=ABOUT_SECTIONS,
        tables=details,
        glossary=METRICS.values() if "model" in result.metrics else (),
    )


def _grids(title: str, table: pd.DataFrame, caption: str = "", most: int | None = None) -> list[_Grid]:
    """A table too wide to print becomes several, which each repeat its first column."""
    remarks = []
    if {"model", "note"} <= set(table):
        # As a column, a long note would squeeze the numbers.
        noted = table[table["note"] != ""].groupby("note", sort=False)["model"]
        remarks, table = [f"{', '.join(models)}: {note}" for note, models in noted], table.drop(columns="note")
    text = as_text(table.iloc[:most])
    if len(text) < len(table):
        caption += f" The first {most} of {len(table):,} rows; the workbook has the rest."
    grids, others = [], np.arange(1, table.shape[1])
    for chosen in np.array_split(others, max(1, -(-len(others) // _COLUMNS_A_PAGE))):
        columns = [0, *chosen]
        numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes.iloc[columns]]
        grids.append(_Grid(title, caption, text.iloc[:, columns], numeric, remarks))
        title, caption, remarks = f"{grids[0].title}, continued", "", []
    return grids

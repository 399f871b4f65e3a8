"""A look at a table before any fit."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import dendrogram, linkage
from scipy.spatial.distance import squareform

from knotwise.charts.style import BLUE, ORANGE, Chart, along, base, scatter, thinned, tip, titled

MAX_COLUMNS = 40


def summary(table: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    """A row for each column: its unit, blanks, distinct values and, for numbers, the usual statistics."""
    numbers = _finite(table)
    counts = pd.DataFrame(
        {"unit": [units.get(name, "") for name in table], "blanks": table.isna().sum(), "distinct": table.nunique()}
    )
    statistics = {"mean": numbers.mean(), "sd": numbers.std(), "min": numbers.min(), "median": numbers.median()}
    return counts.assign(**statistics, max=numbers.max()).rename_axis("column").reset_index()


def distribution(table: pd.DataFrame, column: str, units: Mapping[str, str]) -> Chart:
    values, title = table[column].dropna(), titled(column, units)
    if not pd.api.types.is_numeric_dtype(values):
        if pd.api.types.is_datetime64_any_dtype(values):
            values = values.dt.year
        counts = values.astype(str).value_counts().head(30).rename_axis("x").reset_index(name="rows")
        bars = base(counts, 180).encode(along(alt.X, "x", title, counts["x"], sort=None))
    else:
        heights, edges = np.histogram(values[np.isfinite(values)].astype(float), min(30, max(8, len(values) // 8)))
        counts = pd.DataFrame({"x": edges[:-1], "to": edges[1:], "rows": heights})
        bars = base(counts, 180).encode(
            along(alt.X, "x", title, bin="binned", axis={"format": ".12~r"}), alt.X2("to:Q")
        )
    return bars.mark_bar(color=BLUE, aria=False).encode(alt.Y("rows:Q", title="Rows"), tooltip=[tip("rows", "Rows")])


def against_target(table: pd.DataFrame, column: str, target: str, units: Mapping[str, str]) -> Chart:
    return scatter(table[column], table[target], titled(column, units), titled(target, units), ("Input", "Target"))


def correlations(table: pd.DataFrame) -> pd.DataFrame:
    """Pearson's r between the last `MAX_COLUMNS` columns of numbers that vary."""
    numbers = _finite(thinned(table, 20_000))
    return numbers.loc[:, numbers.std() > 0].iloc[:, -MAX_COLUMNS:].corr().fillna(0)


def correlation_map(matrix: pd.DataFrame) -> Chart:
    cells = matrix.rename_axis(index="a", columns="b").stack().reset_index(name="r")
    grid = base(cells, max(200, min(36 * len(matrix), 640))).encode(
        alt.X("a:N", title=None, sort=None, axis={"labelAngle": -40, "labelOverlap": False}),
        alt.Y("b:N", title=None, sort=None, axis={"labelOverlap": False}),
    )
    heat = grid.mark_rect(aria=False).encode(
        alt.Color("r:Q", title="r", scale={"domain": [-1, 0, 1], "range": [ORANGE, "#f4f4f4", BLUE]}),
        tooltip=[alt.Tooltip("a:N", title="Column"), alt.Tooltip("b:N", title="With"), tip("r", "r")],
    )
    if len(matrix) > 14:
        return heat
    return heat + grid.mark_text(fontSize=10, color="#111", aria=False).encode(alt.Text("r:Q", format=".2f"))


def column_tree(matrix: pd.DataFrame) -> Chart:
    """A dendrogram of two or more columns' correlations: those that join early say nearly the same."""
    distances = squareform((1 - matrix.abs()).clip(lower=0).to_numpy(), checks=False)
    tree = dendrogram(linkage(distances, "average"), no_plot=True)
    links = pd.DataFrame(
        [
            (link, corner, place, distance)
            for link, corners in enumerate(zip(tree["icoord"], tree["dcoord"], strict=True))
            for corner, (place, distance) in enumerate(zip(*corners, strict=True))
        ],
        columns=["link", "corner", "y", "x"],
    )
    # SciPy puts the leaves at 5, 15, 25...
    leaves = pd.DataFrame({"name": matrix.columns[tree["leaves"]], "y": 5 + 10 * np.arange(len(matrix)), "x": 0.0})
    height = max(160, 26 * len(matrix))
    place = alt.Y("y:Q", axis=None, scale={"domain": [0, 10 * len(matrix)]})
    distance = alt.X("x:Q", title="Distance, 1 − |r|", scale={"domain": [0, 1]})
    branches = base(links, height).mark_line(color=BLUE, aria=False).encode(distance, place, alt.Detail("link:N"))
    names = base(leaves, height).mark_text(align="right", dx=-6, limit=150, color=BLUE, aria=False)
    return branches.encode(alt.Order("corner:Q")) + names.encode(distance, place, alt.Text("name:N"))


def cluster_means(table: pd.DataFrame, clusters: str, columns: list[str]) -> pd.DataFrame:
    grouped = table[list(dict.fromkeys(columns))].groupby(table[clusters])
    means = grouped.mean()
    means.index = means.index + grouped.size().map(" ({:,} rows)".format).to_numpy()
    return means.reset_index()


def _finite(table: pd.DataFrame) -> pd.DataFrame:
    numbers = table.select_dtypes("number")
    return numbers.where(np.isfinite(numbers))

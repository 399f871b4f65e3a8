"""What a model has learnt, and how the knot search got there."""

import altair as alt
import pandas as pd

from knotwise.charts.style import BLUE, ORANGE, Chart, along, base, coloured, dashed, scatter, tip, titled
from knotwise.runs.result import Result

_LINES = {"rmse": "Held out", "train_rmse": "Training"}


def broken_line(result: Result, name: str) -> Chart:
    """One input's line over the data, with its knots. The other inputs' effects are taken out of the points."""
    own = result.drawn["effects"][result.drawn["effects"]["input"] == name]
    numeric = own["x"].notna().any()
    own = own[["part", "row", "y"]].assign(x=own["x" if numeric else "level"])
    points, line, knots = (own[own["part"] == part].drop(columns="part") for part in ("points", "line", "knots"))
    points = points.set_index("row")
    chart = scatter(points["x"], points["y"], titled(name, result.units), titled(result.target, result.units))
    if not numeric:
        line = line[line["x"].isin(chart.data["x"])]
        ticks = base(line).mark_tick(color=ORANGE, thickness=3, size=28, aria=False)
        return chart + ticks.encode(alt.X("x:N"), alt.Y("y:Q"))
    return alt.layer(
        chart,
        base(line.assign(row=range(len(line))))
        .mark_line(color=ORANGE, strokeWidth=2.5, aria=False)
        .encode(alt.X("x:Q"), alt.Y("y:Q"), alt.Order("row:Q")),
        base(knots)
        .mark_point(shape="diamond", size=90, fill="white", stroke=ORANGE, strokeWidth=2, opacity=1, aria=False)
        .encode(alt.X("x:Q"), alt.Y("y:Q"), tooltip=[tip("x", "Knot", line["x"]), tip("y", "Value", line["y"])]),
    )


def rmse_by_step(result: Result) -> Chart:
    return _errors_along(result, result.tables["Steps"], "step", "Step of the search")


def error_against_size(result: Result) -> Chart:
    assert result.model is not None
    lines = _errors_along(result, result.tables["Error against size"], "n_terms", "Terms in the equation")
    return lines + dashed(alt.X, result.model.n_terms_)


def importance(result: Result) -> Chart:
    data = result.tables["Importance"].head(25)
    field, title = "importance", titled("Rise in RMSE when shuffled", result.units, result.target)
    if "share" in data:
        field, title = "share", "Share of the equation's effect"
    return (
        base(data[["input", field]], max(60, 24 * len(data)))
        .mark_bar(color=BLUE, aria=False)
        .encode(
            alt.X(f"{field}:Q", title=title, axis={"format": "%" if field == "share" else "~g"}),
            alt.Y("input:N", title=None, sort=None, axis={"labelLimit": 200, "labelOverlap": False}),
            tooltip=[alt.Tooltip("input:N"), tip(field, "Importance")],
        )
    )


def sweep(result: Result, name: str) -> Chart:
    """The mean prediction as one input runs over its range. On a shared scale, a weak input looks flat."""
    heights = result.drawn["sweeps"]["y"]
    shared = {"domain": [float(heights.min()), float(heights.max())], "nice": True, "zero": False}
    own = result.drawn["sweeps"][result.drawn["sweeps"]["input"] == name]
    numeric = own["x"].notna().any()
    data = pd.DataFrame({"x": own["x" if numeric else "level"], "y": own["y"]})
    chart = base(data, 220)
    marks = chart.mark_line(color=BLUE, point={"color": BLUE}) if numeric else chart.mark_circle(color=BLUE, size=90)
    return marks.encode(
        along(alt.X, "x", titled(name, result.units), data["x"]),
        along(alt.Y, "y", titled("Mean prediction", result.units, result.target), scale=shared),
        tooltip=[tip("x", "Input", data["x"]), tip("y", "Prediction")],
    ).configure_mark(aria=False)


def _errors_along(result: Result, table: pd.DataFrame, column: str, title: str) -> alt.Chart:
    data = table.rename(columns={column: "x"} | _LINES).melt("x", list(_LINES.values()), "rows", "y").dropna()
    return (
        base(data)
        .mark_line(point={"aria": False, "size": 25}, aria=False)
        .encode(
            along(alt.X, "x", title, axis={"tickMinStep": 1, "format": "d"}),
            along(alt.Y, "y", titled("RMSE", result.units, result.target)),
            coloured("rows", list(_LINES.values())),
            tooltip=[tip("x", title), tip("y", "RMSE"), alt.Tooltip("rows:N")],
        )
    )

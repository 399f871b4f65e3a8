"""How well a result's models predict rows that they never saw."""

from functools import partial

import altair as alt
import numpy as np
import pandas as pd

from automl.metrics import score_table
from knotwise.charts.style import (
    BLUE,
    GREY,
    HEIGHT,
    ORANGE,
    SKY,
    Chart,
    base,
    coloured,
    dashed,
    scatter,
    tip,
    titled,
)
from knotwise.runs.result import Result

_LEADERS = 20


def held_out_rows(result: Result) -> pd.DataFrame:
    """The predictions table, indexed by the file's row or the date, without the rows that were never tested."""
    table = result.predictions.dropna(subset=["actual", "predicted"])
    return table.set_index("date" if "date" in table else "row")


def leaderboard(result: Result) -> Chart:
    scored = result.metrics.dropna(subset="rmse")
    board = scored[(np.arange(len(scored)) < _LEADERS) | (scored["family"] == "baseline")]
    tied = board.get("tied_with_best", False)
    standing = np.select([board["model"] == result.best, tied], ["Chosen", "Tied with the best"], "Other")
    data = board[["model", "family", "rmse"]].assign(standing=standing)
    colours = {"Chosen": BLUE, "Tied with the best": SKY, "Other": GREY}
    present = [name for name in colours if name in standing]
    return (
        base(data, 22 * len(data))
        .mark_bar(aria=False)
        .encode(
            alt.X("rmse:Q", title=titled("Held-out RMSE", result.units, result.target)),
            alt.Y("model:N", title=None, sort=None, axis={"labelLimit": 220, "labelOverlap": False}),
            coloured("standing", present, [colours[name] for name in present]),
            tooltip=[alt.Tooltip("model:N"), alt.Tooltip("family:N"), tip("rmse", "RMSE")],
        )
    )


def predicted_against_actual(result: Result) -> Chart:
    rows = _named_rows(result)
    values = rows[["actual", "predicted"]].to_numpy()
    ends = [float(values.min()), float(values.max())]
    points = scatter(
        rows["actual"],
        rows["predicted"],
        titled(f"Actual {result.target}", result.units, result.target),
        titled("Predicted, held out", result.units, result.target),
        ("Actual", "Predicted"),
        domain=ends,
        nice=True,
        zero=False,
    )
    equality = base(pd.DataFrame({"x": ends, "y": ends})).mark_line(color=ORANGE, strokeWidth=1.5, aria=False)
    return points + equality.encode(alt.X("x:Q"), alt.Y("y:Q"))


def residuals(result: Result) -> Chart:
    rows = _named_rows(result)
    titles = [titled(name, result.units, result.target) for name in ("Predicted, held out", "Actual − predicted")]
    return scatter(rows["predicted"], rows["error"], titles[0], titles[1], ("Predicted", "Error")) + dashed(alt.Y, 0)


def ratio_against(result: Result, name: str) -> Chart:
    """Test over predicted along one input; the plain error where that ratio means nothing."""
    inputs = result.drawn["inputs"]
    rows = held_out_rows(result).loc[inputs.index]
    if rows["test_over_predicted"].notna().mean() > 0.95:
        values, title, level = rows["test_over_predicted"], "Test / predicted", 1
    else:
        values, title, level = rows["error"], titled("Actual − predicted", result.units, result.target), 0
    points = scatter(inputs[name], values, titled(name, result.units), title, ("Input", "Outcome"))
    return points + dashed(alt.Y, level)


def error_violins(result: Result) -> Chart:
    """The spread of each leading model's errors."""
    predicted, actual = _leaders(result)
    errors = predicted.rsub(actual, axis=0)
    low, high = np.quantile(errors, [0.002, 0.998])
    margin = 0.1 * (high - low) or 1.0
    grid = np.linspace(low - margin, high + margin, 120)
    shapes = []
    for place, (name, own) in enumerate(errors.items()):
        # Silverman's rule, but never narrower than the grid can show.
        width = max(1.06 * min(own.std(), own.quantile([0.25, 0.75]).diff().iloc[1] / 1.34) * len(own) ** -0.2, 0)
        density = np.exp(-0.5 * ((grid[:, None] - own.to_numpy()) / max(width, grid[1] - grid[0])) ** 2).sum(axis=1)
        half = 0.42 * density / max(density.max(), 1e-300)
        shapes.append(pd.DataFrame({"model": name, "x": grid, "y": -place - half, "top": -place + half}))
    violins = base(pd.concat(shapes)).mark_area(opacity=0.85, aria=False)
    return dashed(alt.X, 0) + violins.encode(
        alt.X("x:Q", title=titled("Actual − predicted", result.units, result.target)),
        alt.Y("y:Q", axis=None, scale={"nice": False}),
        coloured("model", list(errors.columns)),
        alt.Y2("top:Q"),
        tooltip=[alt.Tooltip("model:N")],
    )


def taylor_diagram(result: Result) -> Chart:
    """Distance from the origin is a model's spread over the tests', and the angle is its correlation (Taylor 2001)."""
    predicted, actual = _leaders(result)
    models = pd.DataFrame({"spread": predicted.std() / (actual.std() or 1.0), "r": score_table(actual, predicted)["r"]})
    models = models.fillna(0).rename_axis("model").reset_index()
    models = models.assign(x=models["spread"] * models["r"], y=models["spread"] * np.sqrt(1 - models["r"] ** 2))
    reach = max(1.2, 1.1 * float(models["spread"].max()))
    x = alt.X("x:Q", title="Spread over that of the tests", axis={"grid": False})
    left = min(0.0, float(models["x"].min()))
    x = x.scale(domain=[left, 1.1 * reach], nice=False)
    y = alt.Y("y:Q", title=None, axis={"grid": False}, scale={"domain": [0, 1.1 * reach], "nice": False})
    angles = np.linspace(0, np.pi / 2, 40)
    guides = [(radius * np.cos(angles), radius * np.sin(angles)) for radius in (0.5, 1.0, reach)]
    spokes = pd.DataFrame({"r": [0.3, 0.6, 0.8, 0.9, 0.95, 0.99]})
    spokes = spokes.assign(x=reach * spokes["r"], y=reach * np.sqrt(1 - spokes["r"] ** 2))
    guides += [(np.array([0, end.x]), np.array([0, end.y])) for end in spokes.itertuples()]
    lines = pd.concat(pd.DataFrame({"guide": number, "x": xs, "y": ys}) for number, (xs, ys) in enumerate(guides))
    marks = pd.concat([spokes.assign(label="R " + spokes["r"].astype(str)), pd.DataFrame({"x": [1], "y": [0]})])
    square = partial(base, height=HEIGHT, width=round(HEIGHT * (1 - left / (1.1 * reach))))
    return alt.layer(
        square(lines).mark_line(color=GREY, strokeWidth=0.6, aria=False).encode(x, y, alt.Detail("guide:N")),
        square(marks.fillna({"label": "Tests"}))
        .mark_text(color=GREY, align="left", dx=4, dy=-7, aria=False)
        .encode(x, y, alt.Text("label:N")),
        square(marks.tail(1)).mark_point(color=GREY, shape="diamond", filled=True, size=90, aria=False).encode(x, y),
        square(models)
        .mark_circle(size=110, opacity=0.9, aria=False)
        .encode(
            x,
            y,
            coloured("model", list(predicted)),
            tooltip=[alt.Tooltip("model:N"), tip("r", "R"), tip("spread", "Spread")],
        ),
    ).properties(usermeta={"keepShape": True})


def _named_rows(result: Result) -> pd.DataFrame:
    rows = held_out_rows(result)
    return rows.set_axis(rows.index.astype(str)) if isinstance(rows.index, pd.DatetimeIndex) else rows


def _leaders(result: Result) -> tuple[pd.DataFrame, pd.Series]:
    actual = held_out_rows(result)["actual"]
    predicted = result.drawn["held_out"].drop(columns="mean" if result.best != "mean" else [], errors="ignore")
    predicted = predicted[predicted.index.isin(actual.index)].dropna(axis=1)
    return predicted, actual.loc[predicted.index]

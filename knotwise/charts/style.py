"""What all charts share.

Vega reads dots, brackets and quotes in a field's name as syntax, so charts use fixed field names, and users' names
appear only as titles and values. Channels are given as objects, since Altair takes 5 ms to make one from a string.
"""

from collections.abc import Mapping
from typing import Any

import altair as alt
import pandas as pd

from knotwise.runs.wording import enough_digits

Chart = alt.Chart | alt.LayerChart | alt.FacetChart

# Okabe and Ito's colour-blind safe set, less its black and yellow, which vanish on a dark or a light page.
BLUE, ORANGE, GREEN, PINK, SKY, AMBER = "#1f83c4", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00"
GREY = "#8a8f98"
PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, AMBER, GREY]
WIDTH, HEIGHT = 420, 280
MAX_POINTS = 2_000


def titled(name: str, units: Mapping[str, str], like: str | None = None) -> str:
    """An axis title with its unit; `like` names the column whose unit it has."""
    unit = units.get(like or name, "")
    return f"{name} ({unit})" if unit and not any(f"{a}{unit}{b}" in name for a, b in ("()", "[]")) else name


def thinned(frame: pd.DataFrame, most: int = MAX_POINTS) -> pd.DataFrame:
    """A fixed random sample, in order: more points than this only hide each other."""
    if len(frame) <= most:
        return frame
    return frame.reset_index(drop=True).sample(most, random_state=0).sort_index()


def base(data: pd.DataFrame, height: int = HEIGHT, width: int = WIDTH) -> alt.Chart:
    return alt.Chart(data.reset_index(drop=True), width=width, height=height)


def along(channel: Any, field: str, title: str | None, values: pd.Series | None = None, **more: Any) -> Any:
    """An x or y channel, of the type that `values` have; numbers if none are given."""
    if values is None or pd.api.types.is_numeric_dtype(values):
        return channel(f"{field}:Q", title=title, **{"scale": {"zero": False}} | more)
    if pd.api.types.is_datetime64_any_dtype(values):
        return channel(f"{field}:T", title=title, **more)
    crowded = channel is alt.X and sum(len(str(level)) + 2 for level in values.dropna().unique()[:40]) > 40
    return channel(f"{field}:N", title=title, axis={"labelAngle": -35 if crowded else 0}, **more)


def tip(field: str, title: str, values: pd.Series | None = None) -> alt.Tooltip:
    if values is None or pd.api.types.is_numeric_dtype(values):
        return alt.Tooltip(f"{field}:Q", title=title, format=f".{5 if values is None else enough_digits(values, 5)}~g")
    return alt.Tooltip(f"{field}:{'T' if pd.api.types.is_datetime64_any_dtype(values) else 'N'}", title=title)


def scatter(
    x: pd.Series, y: pd.Series, x_title: str, y_title: str, tips: tuple[str, str] = ("x", "y"), **scale: Any
) -> alt.Chart:
    """Points that name their row (the index of `x`) when hovered over."""
    data = thinned(pd.DataFrame({"row": x.index, "x": x.to_numpy(), "y": y.to_numpy()}).dropna())
    if not (pd.api.types.is_numeric_dtype(x) or pd.api.types.is_datetime64_any_dtype(x)):
        data = data[data["x"].isin(data["x"].value_counts().index[:40])]
    size, opacity = (45, 0.8) if len(data) < 150 else (22, 0.45)
    scaled = {"scale": scale} if scale else {}
    return (
        base(data)
        .mark_circle(size=size, opacity=opacity, color=BLUE, aria=False)
        .encode(
            along(alt.X, "x", x_title, data["x"], **scaled),
            along(alt.Y, "y", y_title, y, **scaled),
            tooltip=[alt.Tooltip("row:N", title="Row"), tip("x", tips[0], data["x"]), tip("y", tips[1], y)],
        )
    )


def dashed(channel: type[alt.X | alt.Y], value: float) -> alt.Chart:
    """A line across the chart, where x or y has this value."""
    rule = base(pd.DataFrame({"at": [value]})).mark_rule(color=GREY, strokeDash=[5, 4], aria=False)
    return rule.encode(channel("at:Q"))


def coloured(field: str, names: list[str], colours: list[str] = PALETTE) -> alt.Color:
    """A colour for each name, in this order, with the legend on top."""
    return alt.Color(
        f"{field}:N",
        scale={"domain": names, "range": colours},
        legend={"orient": "top", "title": None, "labelLimit": 220, "columns": 3 if len(names) < 5 else 4},
    )

"""Results that run along an axis: forecasts over time, and test curves."""

import altair as alt
import pandas as pd

from knotwise.charts.accuracy import held_out_rows
from knotwise.charts.style import BLUE, GREY, ORANGE, PALETTE, Chart, along, base, coloured, tip, titled
from knotwise.runs.result import Result
from knotwise.settings import CurveSettings

_WIDE = 860
_PERIODS_DRAWN = 1_500


def forecast(result: Result) -> Chart:
    """The history, the back-test, then the coming periods with their intervals."""
    history, future = result.drawn["history"].tail(_PERIODS_DRAWN), result.tables["Forecast"].head(_PERIODS_DRAWN)
    lines = {
        "Actual": history.set_index("date")["actual"],
        "Back-test": held_out_rows(result)["predicted"].tail(_PERIODS_DRAWN),
        "Forecast": future.set_index("date")["forecast"],
    }
    coming = base(future, width=_WIDE).encode(alt.X("date:T"))
    tips = [tip("date", "Date", future["date"]), *(tip(name, name.title()) for name in ("forecast", "lower", "upper"))]
    return alt.layer(
        coming.mark_area(color=ORANGE, opacity=0.2, aria=False).encode(alt.Y("lower:Q"), alt.Y2("upper:Q")),
        coming.mark_rule(color=ORANGE, opacity=0.4, aria=False).encode(alt.Y("lower:Q"), alt.Y2("upper:Q")),
        _over_time(result, lines, [GREY, BLUE, ORANGE]),
        coming.mark_circle(color=ORANGE, size=35, opacity=1, aria=False).encode(alt.Y("forecast:Q"), tooltip=tips),
    )


def backtest(result: Result) -> Chart:
    rows = held_out_rows(result).tail(_PERIODS_DRAWN)
    return _over_time(result, {"Actual": rows["actual"], "Back-test": rows["predicted"]}, [GREY, BLUE])


def curves(result: Result) -> Chart:
    """Every specimen's readings and broken line, overlaid."""
    assert isinstance(result.settings, CurveSettings)
    readings, lines = result.drawn["readings"], result.drawn["lines"].head(4_000)
    x = along(alt.X, "x", titled(result.settings.x or "", result.units))
    y = along(alt.Y, "y", titled(result.target, result.units))
    names = list(lines["specimen"].unique())
    colour = coloured("specimen", names) if len(names) <= len(PALETTE) else alt.value(BLUE)
    tips = [alt.Tooltip("specimen:N"), tip("x", "x"), tip("y", "y")]
    return alt.layer(
        base(readings, 380, _WIDE)
        .mark_circle(size=10, opacity=0.35, color=GREY, aria=False)
        .encode(x, y, tooltip=tips),
        base(lines, 380, _WIDE).mark_line(aria=False).encode(x, y, alt.Detail("specimen:N"), color=colour),
        base(lines[lines["knot"]], 380, _WIDE)
        .mark_point(shape="diamond", size=80, filled=True, opacity=1, aria=False)
        .encode(x, y, color=colour, tooltip=tips),
    )


def _over_time(result: Result, lines: dict[str, pd.Series], colours: list[str]) -> alt.Chart:
    data = pd.concat(lines, names=["line", "date"]).rename("y").reset_index()
    return (
        base(data, width=_WIDE)
        .mark_line(strokeWidth=1.5, aria=False)
        .encode(
            alt.X("date:T", title="Date"),
            along(alt.Y, "y", titled(result.target, result.units)),
            coloured("line", list(lines), colours),
            tooltip=[tip("date", "Date", data["date"]), alt.Tooltip("line:N"), tip("y", "Value")],
        )
    )

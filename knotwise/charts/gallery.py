"""Which charts a result has. The app, the report and the output folder all show this one list."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from knotwise.charts import accuracy, equation, explore, series
from knotwise.charts.style import Chart
from knotwise.runs.result import Result

MAX_INPUTS = 30
ABOUT_SECTIONS = {
    "Lines": "An input's line over the data, with the other inputs' effects taken out. Diamonds mark the knots.",
    "Size": "What each further term buys. Where the held-out error levels off, a shorter equation does as well.",
    "Bias": "Held-out rows along each input. They should scatter evenly about the dashed line.",
}


@dataclass(frozen=True)
class Figure:
    section: str
    title: str
    draw: Callable[[], Chart]
    caption: str = ""
    wide: bool = False


def figures(result: Result) -> list[Figure]:
    """In reading order. A chart is built only when `draw` is called."""
    job = result.settings.job
    if job == "curves":
        return [Figure("Curves", "The curves and their lines", partial(series.curves, result), wide=True)]
    if job == "forecast":
        return _forecast(result) + _accuracy(result)
    if job == "piecewise":
        return _equation(result) + _accuracy(result) + _inputs(result)
    return _accuracy(result) + _inputs(result)


def _forecast(result: Result) -> list[Figure]:
    found = [
        Figure("Forecast", "History, back-test and forecast", partial(series.forecast, result), wide=True),
        Figure("Forecast", "The test period", partial(series.backtest, result), wide=True),
    ]
    if len(matrix := result.drawn["correlations"]) > 1:
        found.append(Figure("Forecast", "Correlations", partial(explore.correlation_map, matrix), wide=True))
    return found


def _equation(result: Result) -> list[Figure]:
    names = _by_importance(result, list(result.drawn["effects"]["input"].unique()))
    return [
        *(Figure("Lines", f"Line of {name}", partial(equation.broken_line, result, name)) for name in names),
        Figure("Size", "Error against size", partial(equation.error_against_size, result), "Dashed: this equation."),
        Figure("Size", "RMSE by step", partial(equation.rmse_by_step, result), "As the search added terms."),
    ]


def _accuracy(result: Result) -> list[Figure]:
    charts = [
        ("Leaderboard", accuracy.leaderboard, "Shorter is better."),
        ("Predicted against actual", accuracy.predicted_against_actual, "A perfect model lies on the line."),
        ("Residuals", accuracy.residuals, "A trend or a funnel shows where the model is weak."),
        ("Spread of the errors", accuracy.error_violins, "Narrow and centred on zero is best."),
        ("Taylor diagram", accuracy.taylor_diagram, "The nearer to the tests' mark, the better."),
    ]
    return [
        Figure("Accuracy", title, partial(draw, result), caption, wide=draw is accuracy.leaderboard)
        for title, draw, caption in charts
    ]


def _inputs(result: Result) -> list[Figure]:
    found = []
    if len(result.tables.get("Importance", ())):
        found.append(Figure("Inputs", "Importance", partial(equation.importance, result), wide=True))
    if "sweeps" in result.drawn:
        swept = result.drawn["sweeps"]["input"].unique()
        found += [Figure("Inputs", f"Sweep of {name}", partial(equation.sweep, result, name)) for name in swept]
    return found + [
        Figure("Bias", f"Bias along {name}", partial(accuracy.ratio_against, result, name))
        for name in _by_importance(result, getattr(result.settings, "inputs", ()))
    ]


def _by_importance(result: Result, names: Sequence[str]) -> list[str]:
    ranked = result.tables["Importance"]["input"] if "Importance" in result.tables else ()
    return [name for name in dict.fromkeys([*ranked, *names]) if name in names][:MAX_INPUTS]

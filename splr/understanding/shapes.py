"""The shape of each input's effect: its segments, its line for a chart, and its importance."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from splr.terms import Equation
from splr.understanding.profile import Profile, profiles
from splr.understanding.sample import Sample

if TYPE_CHECKING:
    from splr import SPLRegressor

CURVE_POINTS = 16  # Along a segment that a log has bent.
BLANK = "(blank)"
SEGMENT_COLUMNS = ["input", "from", "to", "slope", "rows", "jump", "slope_of"]

# By whether the target and the input are logged.
SLOPE_MEANINGS = {
    (False, False): "target per unit of input",
    (False, True): "target per unit of ln(input)",
    (True, False): "ln(target) per unit of input",
    (True, True): "exponent of a power law",
}


@dataclass(frozen=True)
class Effect:
    """One input's chart. Each frame has columns x and y, in the user's units."""

    kind: Literal["number", "category"]
    used: bool  # Whether the equation has a term in it.
    line: pd.DataFrame  # Vertices in drawing order (a jump has two at one x), or one row for each level.
    knots: pd.DataFrame
    points: pd.DataFrame  # Partial residuals: the rows, with the other inputs' effects taken out.


def segments(model: "SPLRegressor", X: ArrayLike) -> pd.DataFrame:
    """A row for each segment of each numeric input and ratio in the equation.

    Columns: input, from, to, slope, rows, jump (at the segment's start) and slope_of (the slope's scale). The slope of
    an input that is in a product is the average over the rows.
    """
    equation = model.equation_
    return segment_table(equation, profiles(equation, model.input_frame(X)))


def segment_table(equation: Equation, found: dict[str, Profile]) -> pd.DataFrame:
    rows = []
    for profile in found.values():
        if profile.is_category or not profile.parts or len(set(profile.edges)) < 2:
            continue
        edges, (starts, ends) = profile.edges, profile.segment_ends()
        noise = 1e-13 * np.abs([starts, ends]).max()  # So that a flat segment reads 0, and so does no jump.
        rises, jumps = (np.where(np.abs(d) > noise, d, 0.0) for d in (ends - starts, np.r_[0, starts[1:] - ends[:-1]]))
        slopes = rises / np.diff(np.log(edges) if profile.logged else edges)
        places = np.searchsorted(edges[1:-1], profile.values[~np.isnan(profile.values)])
        counts = np.bincount(places, minlength=len(slopes))
        meaning = SLOPE_MEANINGS[equation.log_target, profile.logged]
        rows += [(profile.name, *row, meaning) for row in zip(edges, edges[1:], slopes, counts, jumps, strict=False)]
    return pd.DataFrame(rows, columns=SEGMENT_COLUMNS)


def importances(model: "SPLRegressor", X: ArrayLike) -> pd.DataFrame:
    """Inputs, most important first: input, importance, share, terms.

    The importance is the standard deviation over the rows of the terms that hold the input, so it is in the units of
    the target, or of its log. A product or a ratio counts for each of its inputs.
    """
    equation, frame = model.equation_, model.input_frame(X)
    cells, rows = equation.cells(frame), []
    for name in equation.inputs_by_name:
        terms = [term for term in equation.terms if any(name in (f.column, f.over) for f in term.factors)]
        rows.append((name, cells.sum(terms).std() if terms else 0.0, len(terms)))
    table = pd.DataFrame(rows, columns=["input", "importance", "terms"])
    table.insert(2, "share", table["importance"] / (table["importance"].sum() or 1.0))
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


def effects(model: "SPLRegressor", X: ArrayLike, y: ArrayLike, max_points: int = 2000) -> dict[str, Effect]:
    """For each input and ratio, the prediction along it with the rest at their average, and the rows around that line.

    With one input these are simply the fitted line and the data. Larger tables give a random `max_points` of the rows.
    """
    equation, sample = model.equation_, Sample.of(model, X, y)
    shown = sample.at_most(max_points)
    residuals = shown.response - equation.total(shown.frame)
    shown_profiles = profiles(equation, shown.frame)

    def chart(x: np.ndarray, total: np.ndarray, index: pd.Index | None = None) -> pd.DataFrame:
        labels = np.where(pd.isna(x), BLANK, x) if x.dtype == object else x
        return pd.DataFrame(
            {"x": labels, "y": np.exp(total) if equation.log_target else total}, index=index, copy=False
        )

    found = {}
    for name, profile in profiles(equation, sample.frame).items():
        values = shown_profiles[name].values
        drawn = slice(None) if profile.is_category else ~np.isnan(values)
        points = chart(values[drawn], (profile.at(values) + residuals)[drawn], shown.frame.index[drawn])
        if profile.is_category:
            levels = pd.Series(profile.values, dtype=object).drop_duplicates().sort_values().to_numpy()
            line, knots = chart(levels, profile.at(levels)), np.empty(0)
        else:
            line, knots = chart(*_vertices(profile, equation.log_target)), profile.edges[1:-1]
        kind: Literal["number", "category"] = "category" if profile.is_category else "number"
        found[name] = Effect(kind, bool(profile.parts), line, chart(knots, profile.at(knots)), points)
    return found


def _vertices(profile: Profile, log_target: bool) -> tuple[np.ndarray, np.ndarray]:
    squared = any(len(own) > 1 for _, own in profile.parts)
    count = CURVE_POINTS if profile.parts and (log_target or profile.logged or squared) else 2
    starts, ends = profile.edges[:-1], profile.edges[1:]
    x = (np.geomspace if profile.logged else np.linspace)(starts, ends, count).T.ravel()
    total = profile.at(x, np.repeat((starts + ends) / 2, count))
    distinct = np.ones(len(x), dtype=bool)
    distinct[1:] = (np.diff(x) != 0) | (np.diff(total) != 0)
    return x[distinct], total[distinct]

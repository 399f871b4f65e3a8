"""The equation along one variable (an input or a ratio), with everything else at its average over the rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from splr.terms import Equation, Factor

NUMERIC = ("linear", "above", "below", "step")


@dataclass(frozen=True)
class Profile:
    """`base` plus, for each part, a weight times the product of the variable's own factors."""

    name: str
    values: np.ndarray  # The variable in each row: floats or text, with NaN for a blank.
    base: float
    parts: tuple[tuple[float, tuple[Factor, ...]], ...]

    @property
    def factors(self) -> list[Factor]:
        return [factor for _, own in self.parts for factor in own]

    @property
    def is_category(self) -> bool:
        return self.values.dtype == object

    @property
    def logged(self) -> bool:
        return any(factor.log for factor in self.factors)

    @cached_property
    def edges(self) -> np.ndarray:
        """The ends of the data and the knots between them."""
        known = self.values[~np.isnan(self.values)]
        if not len(known):
            return known
        low, high = known.min(), known.max()
        knots = {factor.knot for factor in self.factors if factor.kind in ("above", "below", "step")}
        return np.array([low, *sorted(knot for knot in knots if low < knot < high), high])

    def at(self, points: np.ndarray, side: np.ndarray | None = None) -> np.ndarray:
        """The equation's total. Steps are read at `side`, which picks either end of a jump."""

        def value(factor: Factor) -> np.ndarray:
            if factor.kind in NUMERIC:
                return factor.shape(side if factor.kind == "step" and side is not None else points)
            return (pd.isna(points) if factor.kind == "blank" else points == factor.level).astype(float)

        total = np.full(len(points), self.base)
        for weight, own in self.parts:
            total += weight * math.prod(map(value, own))
        return total

    def segment_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The total at the start and at the end of each segment."""
        starts, ends = self.edges[:-1], self.edges[1:]
        middles = (starts + ends) / 2
        return self.at(starts, middles), self.at(ends, middles)


def profiles(equation: Equation, frame: pd.DataFrame) -> dict[str, Profile]:
    """Of every input, used or not, and of every ratio in the equation."""
    inputs, cells = equation.inputs_by_name, equation.cells(frame)
    values = {
        name: frame[name].to_numpy(dtype=object) if known.levels else cells.numbers(name)
        for name, known in inputs.items()
    }
    parts: dict[str, list[tuple[float, tuple[Factor, ...]]]] = {name: [] for name in inputs}
    shares = dict.fromkeys(inputs, 0.0)
    mean_total = equation.intercept
    for term in equation.terms:
        share = term.coefficient * cells.basis(term).mean()
        mean_total += share
        for name in dict.fromkeys(factor.variable for factor in term.factors):
            own = tuple(factor for factor in term.factors if factor.variable == name)
            others = [cells.values(factor).mean() for factor in term.factors if factor.variable != name]
            parts.setdefault(name, []).append((term.coefficient * math.prod(others), own))
            if others:
                share = term.coefficient * math.prod(cells.values(factor).mean() for factor in term.factors)
            shares[name] = shares.get(name, 0.0) + share
            if own[0].log or own[0].over is not None:
                blank = np.isnan(cells.numbers(own[0].column) + cells.numbers(own[0].over or own[0].column))
                values[name] = np.where(blank, np.nan, cells.argument(own[0]))
    return {name: Profile(name, values[name], mean_total - shares[name], tuple(parts[name])) for name in parts}

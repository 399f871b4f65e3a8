"""The fitted equation as frozen plain data. It alone predicts, and every export is a rendering of it.

    total      = intercept + sum of coefficient * min(product of factors, term's cap)
    prediction = total, or exp(min(total, equation's cap)) for a log target

All knots are in the user's units. Frames come from `splr.inputs`: floats or text, with NaN for blanks.
"""

import copy
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from splr.threads import row_blocks

Kind = Literal["linear", "above", "below", "step", "level", "blank"]
#: Rows that are predicted together, so that their terms stay in the processor's cache.
BLOCK = 16_384


@dataclass(frozen=True)
class Input:
    """A column that the model was given, whether or not a term uses it."""

    name: str
    #: The categories seen in training; None for a numeric input.
    levels: tuple[str, ...] | None = None
    #: What a blank number counts as: the training median.
    fill: float = 0.0
    #: Whether training had blanks here. If not, a blank is still filled, but lies outside the range of validity.
    has_blanks: bool = False
    #: Set when the input is logged or in a ratio: there, and only there, it counts as max(x, floor), floor > 0.
    floor: float | None = None


@dataclass(frozen=True)
class Factor:
    """One function of v, which is `column`, or `column / over` for a ratio.

    ======  ======================  ========================
    kind    value                   value with `log`
    ======  ======================  ========================
    linear  v - knot                ln(v / knot)
    above   max(0, v - knot)        max(0, ln(v / knot))
    below   max(0, knot - v)        max(0, ln(knot / v))
    step    1 if v > knot           (never logged)
    level   1 if the text is level  (never logged)
    blank   1 if the cell is blank  (never logged)
    ======  ======================  ========================

    The knot of a linear factor is only an origin: 0 (1 with `log`) unless the input lies far from zero.
    """

    column: str
    kind: Kind
    knot: float = 0.0
    level: str | None = None
    over: str | None = None
    log: bool = False

    @property
    def variable(self) -> str:
        """The name of v, which is also its key in `knots_`."""
        return self.column if self.over is None else f"{self.column} / {self.over}"

    def shape(self, v: np.ndarray) -> np.ndarray:
        """The value of a numeric factor at v."""
        if self.kind == "step":
            return (v > self.knot).astype(float)
        above, below = (self.knot, v) if self.kind == "below" else (v, self.knot)
        distance = np.log(above / below) if self.log else np.subtract(above, below)
        return distance if self.kind == "linear" else np.maximum(distance, 0.0)


@dataclass(frozen=True)
class Term:
    """A coefficient times one factor, or times a product of two."""

    coefficient: float
    factors: tuple[Factor, ...]
    #: Products only (their factors are never negative): the upper limit that stops them exploding outside the data.
    cap: float | None = None


class Cells:
    """A frame as the terms read it. Each column is prepared once, however many terms it is in."""

    def __init__(self, frame: pd.DataFrame, inputs: Mapping[str, Input]) -> None:
        self._frame, self._inputs, self._rows = frame, inputs, slice(None)
        self._numbers: dict[str, np.ndarray] = {}
        self._codes: dict[str, tuple[np.ndarray, dict[str | None, int]]] = {}
        self._arguments: dict[tuple[str, str | None, bool], np.ndarray] = {}

    def _part(self, rows: slice) -> "Cells":
        part = copy.copy(self)
        part._rows, part._arguments = rows, {}
        return part

    def numbers(self, column: str) -> np.ndarray:
        if column not in self._numbers:
            self._numbers[column] = self._frame[column].to_numpy(dtype=float)
        return self._numbers[column][self._rows]

    def codes(self, column: str) -> tuple[np.ndarray, dict[str | None, int]]:
        """Each row's code, which is -1 for a blank, and the code of each level that occurs."""
        if column not in self._codes:
            codes, levels = pd.factorize(self._frame[column].to_numpy(dtype=object))
            self._codes[column] = codes, {level: code for code, level in enumerate(levels)}
        codes, by_level = self._codes[column]
        return codes[self._rows], by_level

    def argument(self, factor: Factor) -> np.ndarray:
        """The factor's v for each row, with blanks filled and floors applied."""

        def filled(column: str) -> np.ndarray:
            values, known = self.numbers(column).copy(), self._inputs[column]
            values[np.isnan(values)] = known.fill
            if known.floor is not None and (factor.log or factor.over is not None):
                return np.maximum(values, known.floor)
            return values

        column, over, _ = key = factor.column, factor.over, factor.log
        if key not in self._arguments:
            self._arguments[key] = filled(column) if over is None else filled(column) / filled(over)
        return self._arguments[key]

    def values(self, factor: Factor) -> np.ndarray:
        if factor.kind not in ("level", "blank"):
            return factor.shape(self.argument(factor))
        if self._inputs[factor.column].levels is None:
            return np.isnan(self.numbers(factor.column)).astype(float)
        codes, by_level = self.codes(factor.column)
        return (codes == (-1 if factor.kind == "blank" else by_level.get(factor.level, -2))).astype(float)

    def basis(self, term: Term) -> np.ndarray:
        """The term for each row, before its coefficient."""
        product = self.values(term.factors[0])
        for factor in term.factors[1:]:
            product *= self.values(factor)
        return product if term.cap is None else np.minimum(product, term.cap)

    def sum(self, terms: Iterable[Term]) -> np.ndarray:
        total = np.zeros(len(self._frame))
        by_column: dict[str, list[Term]] = defaultdict(list)
        others: list[Term] = []
        for term in terms:
            first = term.factors[0]
            alone = first.kind == "level" and len(term.factors) == 1 and term.cap is None
            (by_column[first.column] if alone else others).append(term)
        # A row has one level, so all of a category's constants are one look-up.
        for column, own in by_column.items():
            codes, by_level = self.codes(column)
            constants = np.zeros(len(by_level) + 2)
            for term in own:
                constants[by_level.get(term.factors[0].level, -2)] += term.coefficient
            total += constants[codes]
        for rows in row_blocks(len(total), BLOCK):
            part, out = self._part(rows), total[rows]
            for term in others:
                out += term.coefficient * part.basis(term)
        return total


@dataclass(frozen=True)
class Equation:
    target: str
    inputs: tuple[Input, ...]
    #: For a log target this includes the correction for the bias of transforming back.
    intercept: float
    terms: tuple[Term, ...]
    log_target: bool = False
    #: Log targets only: the upper limit of the exponent.
    cap: float | None = None

    @property
    def inputs_by_name(self) -> dict[str, Input]:
        return {known.name: known for known in self.inputs}

    @property
    def knots(self) -> dict[str, list[float]]:
        """Sorted bends and jumps of every numeric input (none for a straight or unused one) and of each ratio used."""
        found: dict[str, set[float]] = {known.name: set() for known in self.inputs if known.levels is None}
        for term in self.terms:
            for factor in term.factors:
                if factor.kind in ("above", "below", "step"):
                    found.setdefault(factor.variable, set()).add(factor.knot)
        return {name: sorted(knots) for name, knots in found.items()}

    @property
    def combines_inputs(self) -> bool:
        """Whether any term is a product or holds a ratio."""
        return any(len(term.factors) > 1 or term.factors[0].over is not None for term in self.terms)

    def cells(self, frame: pd.DataFrame) -> Cells:
        return Cells(frame, self.inputs_by_name)

    def basis(self, frame: pd.DataFrame) -> np.ndarray:
        """Rows by terms, without the intercept or the coefficients."""
        cells = self.cells(frame)
        columns = np.empty((len(frame), len(self.terms)), order="F")
        for position, term in enumerate(self.terms):
            columns[:, position] = cells.basis(term)
        return columns

    def total(self, frame: pd.DataFrame) -> np.ndarray:
        """The intercept plus the terms: the prediction, or its log."""
        return self.intercept + self.cells(frame).sum(self.terms)

    def from_total(self, total: np.ndarray) -> np.ndarray:
        if not self.log_target:
            return total
        return np.exp(total if self.cap is None else np.minimum(total, self.cap))

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return self.from_total(self.total(frame))

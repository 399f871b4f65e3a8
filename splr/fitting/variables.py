"""What the search may build terms from: each number or its log, each level, and each blank."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from splr.fitting.options import Options
from splr.fitting.training import Training
from splr.search.kernels import LINEAR
from splr.search.least_squares import raw_products
from splr.search.problem import Piece, Problem, Rule
from splr.terms import Factor, Input

#: Of one input, the commonest levels that may get a term.
MOST_LEVELS = 200


class Variable(NamedTuple):
    """z = (value - origin) / scale, where the value is the linear factor's, or a code for an indicator."""

    factor: Factor
    origin: float = 0.0
    scale: float = 1.0
    #: The code that an indicator marks.
    level: int | None = None

    @property
    def is_indicator(self) -> bool:
        return self.level is not None

    @property
    def source(self) -> Factor | str:
        """The indicators of one column have the same values, and share them."""
        return self.factor.column if self.is_indicator else self.factor

    def values(self, columns: Mapping[str, np.ndarray], inputs: Mapping[str, Input]) -> np.ndarray:
        def filled(name: str) -> np.ndarray:
            values = columns[name]
            return np.where(np.isnan(values), inputs[name].fill, values) if inputs[name].has_blanks else values

        factor = self.factor
        if self.is_indicator:
            cells = columns[factor.column]
            return np.isnan(cells) if inputs[factor.column].levels is None else cells
        values = filled(factor.column) if factor.over is None else filled(factor.column) / filled(factor.over)
        return np.log(values) if factor.log else values

    def standardise(self, knot: float) -> float:
        return float(((np.log(knot) if self.factor.log else knot) - self.origin) / self.scale)

    def restore(self, knot: float) -> float:
        """A knot in the user's units, without the last digits, which are only the round trip's."""
        value = knot * self.scale + self.origin
        if self.factor.log:
            return float(f"{np.exp(value):.13g}")
        return round(value, 10 - int(np.floor(np.log10(self.scale))))


def list_variables(training: Training, logged: Sequence[str]) -> list[Variable]:
    variables = []
    for known, limits in zip(training.inputs, training.validity.inputs, strict=True):
        name, levels = known.name, known.levels
        if levels:
            counts = np.bincount(training.columns[name].astype(np.intp), minlength=len(levels))[: len(levels)]
            codes = counts.argsort(kind="stable")[-MOST_LEVELS:].tolist()
            # Of two levels one says it all. A level seen once could only memorise its row.
            codes = codes[:-1] if len(codes) <= 2 and not known.has_blanks else codes
            codes = [code for code in codes if counts[code] > 1 or len(levels) <= 2]
            variables += [Variable(Factor(name, "level", level=levels[code]), level=code) for code in codes]
        elif limits.low != limits.high:
            variables.append(Variable(Factor(name, "linear", float(name in logged), log=name in logged)))
        if known.has_blanks and (levels or limits.low is not None):
            variables.append(Variable(Factor(name, "blank"), level=len(levels) if levels else 1))
    return variables


def rows_of_z(variables: Sequence[Variable]) -> tuple[list[int], list[Variable]]:
    """Each variable's row, and a variable that has each row's values."""
    sources = {variable.source: variable for variable in variables}
    rows = {source: row for row, source in enumerate(sources)}
    return [rows[variable.source] for variable in variables], list(sources.values())


def moments(rows: np.ndarray) -> tuple[list[float], list[float], np.ndarray]:
    """Each row's mean and standard deviation (1 for a constant), and the rows centred."""
    origins, widths = rows.mean(axis=1), np.ptp(rows, axis=1)
    # Dividing by the range first keeps the squares of very large or small numbers in bounds.
    z = (rows - origins[:, None]) / np.where(widths > 0, widths, np.inf)[:, None]
    scales = np.where(widths > 0, widths * np.sqrt(np.einsum("ij,ij->i", z, z) / rows.shape[1]), 1.0)
    return origins.tolist(), scales.tolist(), z


def standardised_on(variables: Sequence[Variable], sample: Training) -> tuple[list[Variable], Problem]:
    """The variables with their origins and scales, and the sample's rows, centred but not yet to that scale."""
    inputs, (rows, sources) = {known.name: known for known in sample.inputs}, rows_of_z(variables)
    values = np.array([source.values(sample.columns, inputs) for source in sources], dtype=float)
    origins, scales, z = moments(values.reshape(len(sources), len(sample.y)))
    for row, source in enumerate(sources):
        if source.is_indicator:
            origins[row], scales[row], z[row] = 0.0, 1.0, values[row]
    scaled = [
        Variable(one.factor, origins[row], scales[row], one.level) for one, row in zip(variables, rows, strict=True)
    ]
    rules = tuple(Rule(row, one.level) for one, row in zip(variables, rows, strict=True))
    return scaled, Problem(z, np.zeros(len(sample.y)), np.ones(len(sample.y)), rules)


def without_twins(variables: list[Variable], rows: Problem, options: Options) -> list[Variable]:
    """Of variables that are one another's straight function, keep those with rules, or else the first."""
    if len(variables) < 2:
        return variables
    raw = raw_products(rows, [Piece(place, LINEAR) for place in range(len(variables))])
    gram = raw[:-2, :-2] - np.outer(raw[-1, :-2], raw[-1, :-2] / raw[-1, -1])
    twins = gram**2 > (1 - 1e-12) * gram.diagonal() * gram.diagonal()[:, None]
    ruled = np.array([not one.is_indicator and options.restricts(one.factor.column) for one in variables], dtype=bool)
    redundant = (np.tri(len(variables), k=-1, dtype=bool) | ruled) & twins
    return [one for one, drop in zip(variables, redundant.any(axis=1) & ~ruled, strict=True) if not drop]

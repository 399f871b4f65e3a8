"""One form of the equation: how inputs become the search's standardised variables, and its pieces become terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from splr.errors import InputError
from splr.fitting.options import Options
from splr.fitting.training import Training, coded
from splr.search.kernels import LINEAR
from splr.search.least_squares import raw_products
from splr.search.paths import HEADROOM
from splr.search.problem import UNLIMITED, Piece, Problem, Rule
from splr.terms import Factor, Input
from splr.threads import in_threads, row_blocks

#: Of one input, the commonest levels that may get a term.
MOST_LEVELS = 200
#: Rows that are standardised together, so that a row-major table is read from memory once.
BLOCK = 32_768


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


def positive_inputs(training: Training, options: Options) -> dict[str, tuple[float, float]]:
    """The range of each input that can be logged."""
    point = options.through[0] if options.through else {}
    ranges = {
        known.name: (min(known.low, point.get(known.name, np.inf)), known.high)
        for known in training.validity.inputs
        if known.low is not None and known.high is not None and known.low < known.high
    }
    return {name: limits for name, limits in ranges.items() if limits[0] > 0}


def _variables(training: Training, logged: Sequence[str]) -> list[Variable]:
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


def _rows_of_z(variables: Sequence[Variable]) -> tuple[list[int], list[Variable]]:
    """Each variable's row, and a variable that has each row's values."""
    sources = {variable.source: variable for variable in variables}
    rows = {source: row for row, source in enumerate(sources)}
    return [rows[variable.source] for variable in variables], list(sources.values())


def _moments(rows: np.ndarray) -> tuple[list[float], list[float], np.ndarray]:
    """Each row's mean and standard deviation (1 for a constant), and the rows centred."""
    origins, widths = rows.mean(axis=1), np.ptp(rows, axis=1)
    # Dividing by the range first keeps the squares of very large or small numbers in bounds.
    z = (rows - origins[:, None]) / np.where(widths > 0, widths, np.inf)[:, None]
    scales = np.where(widths > 0, widths * np.sqrt(np.einsum("ij,ij->i", z, z) / rows.shape[1]), 1.0)
    return origins.tolist(), scales.tolist(), z


def _standardised(variables: Sequence[Variable], sample: Training) -> tuple[list[Variable], Problem]:
    """The variables with their origins and scales, and the sample's rows, centred but not yet to that scale."""
    inputs, (rows, sources) = {known.name: known for known in sample.inputs}, _rows_of_z(variables)
    values = np.array([source.values(sample.columns, inputs) for source in sources], dtype=float)
    origins, scales, z = _moments(values.reshape(len(sources), len(sample.y)))
    for row, source in enumerate(sources):
        if source.is_indicator:
            origins[row], scales[row], z[row] = 0.0, 1.0, values[row]
    scaled = [
        Variable(one.factor, origins[row], scales[row], one.level) for one, row in zip(variables, rows, strict=True)
    ]
    rules = tuple(Rule(row, one.level) for one, row in zip(variables, rows, strict=True))
    return scaled, Problem(z, np.zeros(len(sample.y)), np.ones(len(sample.y)), rules)


def _without_twins(variables: list[Variable], rows: Problem, options: Options) -> list[Variable]:
    """Of variables that are one another's straight function, keep those with rules, or else the first."""
    if len(variables) < 2:
        return variables
    raw = raw_products(rows, [Piece(place, LINEAR) for place in range(len(variables))])
    gram = raw[:-2, :-2] - np.outer(raw[-1, :-2], raw[-1, :-2] / raw[-1, -1])
    twins = gram**2 > (1 - 1e-12) * gram.diagonal() * gram.diagonal()[:, None]
    ruled = np.array([not one.is_indicator and options.restricts(one.factor.column) for one in variables], dtype=bool)
    redundant = (np.tri(len(variables), k=-1, dtype=bool) | ruled) & twins
    return [one for one, drop in zip(variables, redundant.any(axis=1) & ~ruled, strict=True) if not drop]


@dataclass(frozen=True)
class Encoding:
    training: Training
    options: Options
    variables: tuple[Variable, ...]
    log_target: bool
    y_origin: float
    y_scale: float
    #: Knots that must come back exactly as they went in: (variable, standardised knot) -> the user's number.
    exact: dict[tuple[int, float], float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, training: Training, sample: Training, options: Options, logged: Sequence[str], log_target: bool
    ) -> "Encoding":
        variables = _without_twins(*_standardised(_variables(training, logged), sample), options)
        # With nothing that varies, an indicator of nothing lets the search run and find the mean.
        first = training.inputs[0]
        variables = variables or [Variable(Factor(first.name, "level"), level=len(first.levels or ()) + 2)]
        origins, scales, _ = _moments((np.log(sample.y) if log_target else sample.y)[None])
        return cls(training, options, tuple(variables), log_target, origins[0], scales[0])

    def with_ratios(self, sample: Training, ratios: Sequence[Factor]) -> "Encoding":
        return replace(self, variables=(*self.variables, *_standardised(list(map(Variable, ratios)), sample)[0]))

    def standardise(self, variable: int, knot: float) -> float:
        """Also remembers the knot, so that the equation shows it digit for digit."""
        standardised = self.variables[variable].standardise(knot)
        self.exact[variable, standardised] = knot
        return standardised

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        options, rules = self.options, []
        sizes = {limits.name for limits in self.training.validity.inputs if (limits.low or 0) >= 0}
        for place, (variable, row) in enumerate(zip(self.variables, _rows_of_z(self.variables)[0], strict=True)):
            name = variable.factor.column
            if variable.is_indicator or variable.factor.over:
                ratio = not variable.is_indicator
                rules.append(Rule(row, variable.level, is_ratio=ratio, in_products=not ratio))
                continue
            rule = Rule(
                row,
                direction=options.monotone.get(name, 0),
                flat_first=options.flat.get(name) in ("first", "both"),
                flat_last=options.flat.get(name) in ("last", "both"),
                fixed=tuple(self.standardise(place, knot) for knot in options.fixed.get(name, ())),
                max_knots=options.caps.get(name, UNLIMITED),
                jumps=name in options.jumps,
                in_products=not options.restricts(name),
                lowest=variable.standardise(0.0) if name in sizes and not variable.factor.log else -np.inf,
            )
            rules.append(rule)
        return tuple(rules)

    def problem(self, rows: Training) -> Problem:
        """The search's view of `rows`, followed by the point to pass through if there is one."""
        inputs, through = {known.name: known for known in rows.inputs}, self.options.through
        count, sources = len(rows.y), _rows_of_z(self.variables)[1]
        z = np.empty((len(sources), count + bool(through)))

        def fill(columns: Mapping[str, np.ndarray], block: slice) -> None:
            for source, out in zip(sources, z[:, block], strict=True):
                np.subtract(source.values(columns, inputs), source.origin, out=out)
            z[:, block] /= [[source.scale] for source in sources]

        def fill_rows(block: slice) -> None:
            fill({name: values[block] for name, values in rows.columns.items()}, block)

        in_threads(fill_rows, row_blocks(count, BLOCK), rows.threads)
        if through:
            point = {name: coded(np.array([cell], dtype=object), inputs[name]) for name, cell in through[0].items()}
            fill(point, slice(count, None))
        # Errors in a log are already relative.
        relative = self.options.loss == "relative" and not self.log_target
        y, w = rows.y, rows.w * (np.abs(rows.y).min() / rows.y) ** 2 if relative else rows.w
        w = w / w.mean()
        if through:
            y, w = np.append(y, through[1]), np.append(w, 0.0)
        y = (np.log(y) if self.log_target else y) - self.y_origin
        y /= self.y_scale
        cap = self.options.total_cap
        return Problem(z, y, w, self.rules, bool(through), UNLIMITED if cap is None else cap, rows.threads)

    @cached_property
    def exponent_cap(self) -> float:
        """A log target that the user asked for may extrapolate far. One that the search chose is trusted less."""
        largest = max(self.training.y.max(), self.options.through[1] if self.options.through else 0.0)
        return min(float(np.log(largest) + np.log(HEADROOM if self.options.form == "auto" else 1000.0)), 700.0)

    def in_user_units(self, predicted: np.ndarray, shift: np.ndarray) -> np.ndarray:
        total = predicted * self.y_scale
        total += self.y_origin
        return np.exp(np.minimum(total + shift[..., None], self.exponent_cap)) if self.log_target else total

    def bias(self, problem: Problem, predicted: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """What to add to a log so that its exponential is the mean (Duan's smearing), along the last axis."""
        if not self.log_target or problem.anchored:
            return np.zeros(predicted.shape[:-1])
        ratios = np.exp(np.minimum((problem.y[rows] - predicted) * self.y_scale, 50))
        return np.log(ratios @ problem.w[rows] / problem.w[rows].sum())


def refuse_unsuitable(training: Training, options: Options) -> None:
    """Name any option that these data cannot satisfy."""
    target = training.target
    if options.logs_target and training.y.min() <= 0:
        raise InputError(
            f'form="{options.form}" takes the log of {target!r}, which is zero or negative in '
            f'{np.count_nonzero(training.y <= 0)} of its rows. Leave those rows out, or use form="additive".'
        )
    if options.logs_target and options.through and options.through[1] <= 0:
        raise InputError(f'form="{options.form}" and through conflict: this form never reaches zero or less.')
    if options.loss == "relative" and not training.y.all():
        raise InputError(
            f'loss="relative" divides by {target!r}, which is zero in {np.count_nonzero(training.y == 0)} of its rows. '
            'Leave those rows out, or use loss="squared".'
        )
    for limits in training.validity.inputs:
        for knot in options.fixed.get(limits.name, ()):
            if limits.low is None or limits.high is None or not limits.low < knot < limits.high:
                raise InputError(
                    f"The knot {knot:g} of {limits.name!r} needs data on both sides, but the data run from "
                    f"{limits.low} to {limits.high}. Move it inside that range."
                )

"""One form of the equation: how inputs become the search's standardised variables, and its pieces become terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from splr.errors import InputError
from splr.fitting.options import Options
from splr.fitting.training import Training, coded
from splr.fitting.variables import Variable, list_variables, moments, rows_of_z, standardised_on, without_twins
from splr.search.paths import HEADROOM
from splr.search.problem import UNLIMITED, Problem, Rule
from splr.terms import Factor
from splr.threads import in_threads, row_blocks

#: Rows that are standardised together, so that a row-major table is read from memory once.
BLOCK = 32_768


def positive_inputs(training: Training, options: Options) -> dict[str, tuple[float, float]]:
    """The range of each input that can be logged."""
    point = options.through[0] if options.through else {}
    ranges = {
        known.name: (min(known.low, point.get(known.name, np.inf)), known.high)
        for known in training.validity.inputs
        if known.low is not None and known.high is not None and known.low < known.high
    }
    return {name: limits for name, limits in ranges.items() if limits[0] > 0}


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
        variables = without_twins(*standardised_on(list_variables(training, logged), sample), options)
        # With nothing that varies, an indicator of nothing lets the search run and find the mean.
        first = training.inputs[0]
        variables = variables or [Variable(Factor(first.name, "level"), level=len(first.levels or ()) + 2)]
        origins, scales, _ = moments((np.log(sample.y) if log_target else sample.y)[None])
        return cls(training, options, tuple(variables), log_target, origins[0], scales[0])

    def with_ratios(self, sample: Training, ratios: Sequence[Factor]) -> "Encoding":
        return replace(self, variables=(*self.variables, *standardised_on(list(map(Variable, ratios)), sample)[0]))

    def standardise(self, variable: int, knot: float) -> float:
        """Also remembers the knot, so that the equation shows it digit for digit."""
        standardised = self.variables[variable].standardise(knot)
        self.exact[variable, standardised] = knot
        return standardised

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        options, rules = self.options, []
        sizes = {limits.name for limits in self.training.validity.inputs if (limits.low or 0) >= 0}
        for place, (variable, row) in enumerate(zip(self.variables, rows_of_z(self.variables)[0], strict=True)):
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
        count, sources = len(rows.y), rows_of_z(self.variables)[1]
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

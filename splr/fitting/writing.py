"""Write the search's standardised fits as equations in the user's names and units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from splr.fitting.encoding import Encoding, positive_inputs
from splr.fitting.variables import Variable
from splr.search.kernels import ABOVE, BELOW, LINEAR, STEP
from splr.search.least_squares import Fit
from splr.search.paths import HEADROOM
from splr.search.problem import Piece, Problem
from splr.terms import Equation, Factor, Kind, Term

KINDS: dict[int, Kind] = {ABOVE: "above", BELOW: "below", STEP: "step", LINEAR: "linear"}
#: A logged input counts as no less than this share of its smallest training value: less where the user asked for logs.
CHOSEN_FLOOR, ASKED_FLOOR = 0.5, 0.1
#: An input this many spreads from zero has its slope written from a nearby origin, to keep the intercept moderate.
FAR_FROM_ZERO = 1e4


@dataclass(frozen=True)
class Writer:
    """Holds no training rows, so a model may keep it and write its other equations only when they are wanted."""

    #: The equation with no terms.
    empty: Equation
    variables: tuple[Variable, ...]
    y_scale: float
    exact: dict[tuple[int, float], float]
    #: Of each product, in standardised units.
    caps: dict[Piece, float]

    @classmethod
    def of(cls, encoding: Encoding, fits: Sequence[Fit], problem: Problem) -> "Writer":
        """For `fits`, whose products are capped by their largest values in `problem`."""
        training, factors = encoding.training, [variable.factor for variable in encoding.variables]
        floored = {name for one in factors if one.log or one.over for name in (one.column, one.over)}
        ranges = positive_inputs(training, encoding.options) if floored else {}
        share = CHOSEN_FLOOR if encoding.options.form == "auto" else ASKED_FLOOR
        inputs = tuple(
            replace(known, floor=float(f"{ranges[known.name][0] * share:.2g}")) if known.name in floored else known
            for known in training.inputs
        )
        cap = encoding.exponent_cap if encoding.log_target else None
        empty = Equation(training.target, inputs, encoding.y_origin, (), encoding.log_target, cap)
        products = {piece for fit in fits for piece in fit.pieces if piece.parent}
        caps = {piece: HEADROOM * float(problem.columns([piece]).max()) for piece in products}
        return cls(empty, encoding.variables, encoding.y_scale, encoding.exact, caps)

    def _factor(self, piece: Piece) -> tuple[Factor, float, float]:
        """The user's factor, with the gain and the offset for which piece = gain * factor + offset."""
        variable = self.variables[piece.variable]
        factor, gain = variable.factor, 1 / variable.scale
        if variable.is_indicator:
            return factor, 1.0, 0.0
        if piece.kind == LINEAR:
            if not factor.log and abs(variable.origin) > FAR_FROM_ZERO * variable.scale:
                factor = replace(factor, knot=round(variable.origin, -1 - int(np.floor(np.log10(variable.scale)))))
            return factor, gain, ((0.0 if factor.log else factor.knot) - variable.origin) * gain
        knot = self.exact.get((piece.variable, piece.knot))
        knot = variable.restore(piece.knot) if knot is None else knot
        if piece.kind == STEP:
            return Factor(factor.column, "step", knot), 1.0, 0.0
        return Factor(factor.column, KINDS[piece.kind], knot, None, factor.over, factor.log), gain, 0.0

    def term(self, piece: Piece, coefficient: float = 1.0) -> tuple[Term, float]:
        """The term, and what it adds to the intercept."""
        factor, gain, offset = self._factor(piece)
        coefficient *= self.y_scale
        if piece.parent is None:
            return Term(coefficient * gain, (factor,)), coefficient * offset
        parent, parent_gain, _ = self._factor(piece.parent)
        gain *= parent_gain
        return Term(coefficient * gain, (parent, factor), self.caps[piece] / gain), 0.0

    def equation(self, fit: Fit, bias: float) -> Equation:
        pairs = sorted(
            zip(fit.pieces, fit.coefficients.tolist(), strict=True), key=lambda pair: _reading_order(pair[0])
        )
        written = [self.term(*pair) for pair in pairs]
        intercept = self.empty.intercept + fit.intercept * self.y_scale + bias + sum(offset for _, offset in written)
        return replace(self.empty, intercept=float(intercept), terms=tuple(term for term, _ in written))


def _reading_order(piece: Piece) -> tuple[bool, int, bool, float]:
    return piece.parent is not None, piece.variable, piece.kind != LINEAR, piece.knot

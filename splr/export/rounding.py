"""The fewest digits with which a printed equation still reproduces its predictions."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from splr.terms import Equation, Factor, Input, Term
from splr.validity import Validity

TOLERANCE = 1e-3  # Of the target's standard deviation, anywhere in the range of validity.
PROBES = 512


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def is_power_law(equation: Equation) -> bool:
    """Whether the equation reads best as a constant times powers, and that constant is a printable number."""
    logs = any(factor.log for term in equation.terms for factor in term.factors)
    return equation.log_target and logs and abs(equation.intercept) < 200


def round_equation(equation: Equation, validity: Validity, spread: float) -> Equation:
    """Round every number, keeping the predictions within `TOLERANCE` times `spread`."""
    probes = _probes(equation, validity)
    widths = {known.name: (known.high or 0.0) - (known.low or 0.0) for known in validity.inputs}
    exact = equation.basis(probes) * [term.coefficient for term in equation.terms]
    allowed = TOLERANCE * spread
    if equation.log_target:  # An error in the exponent is a relative one, so the largest prediction decides.
        allowed /= max(_largest_prediction(equation, exact), np.finfo(float).tiny)
    for digits in range(3, 15):
        rounded = _round(equation, digits, widths, allowed)
        # Adding up each term's worst error bounds that of any row, whichever inputs meet in it.
        errors = np.abs(rounded.basis(probes) * [term.coefficient for term in rounded.terms] - exact).max(axis=0)
        worst = errors.sum() + abs(rounded.intercept - equation.intercept)
        if max(worst, abs((rounded.cap or 0.0) - (equation.cap or 0.0))) <= allowed:
            return rounded
    return equation


def _largest_prediction(equation: Equation, contributions: np.ndarray) -> float:
    """With every input at its most favourable value at once, which no single probe need have."""
    owners = [str(sorted(factor.variable for factor in term.factors)) for term in equation.terms]
    peaks = pd.DataFrame(contributions.T).groupby(owners).sum().max(axis=1).sum() if owners else 0.0
    return float(equation.from_total(np.array(equation.intercept + peaks)))


def _probes(equation: Equation, validity: Validity) -> pd.DataFrame:
    """Rows that combine the ends of the ranges, where a term's rounding error peaks, and some points between."""
    generator = np.random.default_rng(0)
    columns, with_terms = {}, {(factor.column, factor.level) for term in equation.terms for factor in term.factors}
    for known in validity.inputs:
        blank = [np.nan] if known.blanks else []
        if known.kind == "category":
            # Of very many levels only those with a term matter, and one for all the rest.
            levels = [level for level in known.levels if (known.name, level) in with_terms]
            rest = [level for level in known.levels if (known.name, level) not in with_terms][:1]
            columns[known.name] = np.resize(generator.permutation(np.array([*levels, *rest, *blank], object)), PROBES)
            continue
        fill = equation.inputs_by_name[known.name].fill
        low, high = (fill, fill) if known.low is None or known.high is None else (known.low, known.high)
        ends, between = generator.choice([low, high, *blank], PROBES // 2), generator.uniform(low, high, PROBES // 2)
        columns[known.name] = np.concatenate([ends, between])
    return pd.DataFrame(columns)


def _round(equation: Equation, digits: int, widths: dict[str, float], allowed: float) -> Equation:
    def against(value: float, scale: float) -> float:
        # A number far larger than the scale on which it matters needs that many more digits.
        extra = int(math.log10(abs(value) / scale)) if 0 < scale < abs(value) else 0
        return significant(value, min(digits + extra, 17))

    def factor(old: Factor) -> Factor:
        if old.kind == "step":  # Moving a jump, however little, moves some row by its whole height.
            return old
        return replace(old, knot=against(old.knot, widths[old.column] if old.over is None else 0.0))

    def term(old: Term) -> Term:
        cap = None if old.cap is None else significant(old.cap, digits)
        return Term(significant(old.coefficient, digits), tuple(map(factor, old.factors)), cap)

    def known(old: Input) -> Input:
        floor = None if old.floor is None else against(old.floor, widths[old.name])
        return replace(old, fill=against(old.fill, widths[old.name]), floor=floor)

    def by_antilog(value: float) -> float:
        return math.log(significant(math.exp(value), digits))

    intercept = equation.intercept
    return replace(
        equation,
        inputs=tuple(map(known, equation.inputs)),
        intercept=by_antilog(intercept) if is_power_law(equation) else against(intercept, allowed / TOLERANCE),
        terms=tuple(map(term, equation.terms)),
        cap=None if equation.cap is None else by_antilog(equation.cap),
    )

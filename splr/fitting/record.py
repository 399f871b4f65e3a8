"""What a fit leaves behind: the equation, and the record of how it was reached."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from splr.export import term_label
from splr.fitting.encoding import Encoding
from splr.fitting.forms import Attempt
from splr.fitting.rounding import round_fit
from splr.fitting.training import Training
from splr.fitting.writing import Writer
from splr.intervals import ErrorBand
from splr.search.folds import CrossValidation
from splr.search.least_squares import Fit
from splr.search.paths import Path
from splr.search.solution import REJECTED_SIZES, Solution
from splr.terms import Equation

ERROR_BAND_ROWS = 20_000


def form_name(encoding: Encoding, equation: Equation) -> str:
    logged = any(variable.factor.log for variable in encoding.variables)
    if encoding.log_target:
        name = "power" if logged or encoding.options.form == "power" else "log target"
    else:
        name = "log inputs" if logged else "additive"
    return f"{name} with products" if equation.combines_inputs else name


def _rmse(predicted: np.ndarray, y: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    errors = predicted - y
    errors *= errors
    return np.sqrt(errors @ w / w.sum())


@dataclass(frozen=True)
class Scorer:
    """Errors in the user's units and with the user's weights, whatever the form and the loss."""

    encoding: Encoding
    sample: Training
    validation: CrossValidation

    def training(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bias correction and the RMSE."""
        bias = self.encoding.bias(self.validation.problem, predicted)
        predicted = self.encoding.in_user_units(predicted, bias)[..., : len(self.sample.y)]
        return bias, _rmse(predicted, self.sample.y, self.sample.w)

    def along_path(self, path: Path, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`training` at each size. The search already knows it if it minimised that very error."""
        problem, encoding = self.validation.problem, self.encoding
        if path.problem.y is problem.y and not encoding.log_target and encoding.options.loss == "squared":
            return np.zeros(len(sizes)), encoding.y_scale * np.sqrt(path.errors[sizes] / path.problem.w.sum())
        return self.training(path.predict(path.coefficients[sizes], problem))

    def held_out(self, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The predictions, the actual values and the weights."""
        rows = self.validation.rows
        bias = self.encoding.bias(self.validation.problem, predicted, rows)
        return self.encoding.in_user_units(predicted, bias), self.sample.y[rows], self.sample.w[rows]


class Tables(NamedTuple):
    steps: pd.DataFrame
    path: pd.DataFrame
    path_equations: tuple[Equation, ...]


@dataclass(frozen=True)
class History:
    """Each size on the path, then the finished equation. Tabulating it would take a third of a small fit's time."""

    writer: Writer
    fits: list[Fit]
    biases: np.ndarray
    train_rmse: np.ndarray
    rmse: np.ndarray
    accepted: np.ndarray

    @cached_property
    def tables(self) -> Tables:
        n_terms, last = np.array([len(fit.pieces) + 1 for fit in self.fits]), len(self.fits) - 1
        scores = {"n_terms": n_terms, "train_rmse": self.train_rmse, "rmse": self.rmse}
        added = [term_label(self.writer.term(fit.pieces[-1])[0]) for fit in self.fits[1:-1]]
        steps = {
            "step": np.arange(last + 1),
            "action": ["start", *["add"] * len(added), "finish"],
            "term": ["given terms" if n_terms[0] > 1 else "constant", *added, "knots settled, spare terms removed"],
            **scores,
            "accepted": self.accepted,
        }
        # The finished equation takes the place of any on the path that has as many terms.
        kept = last - np.unique(n_terms[::-1], return_index=True)[1]
        path = {name: values[kept] for name, values in scores.items()} | {"chosen": kept == last}
        equations = tuple(self.writer.equation(self.fits[place], self.biases[place]) for place in kept)
        return Tables(pd.DataFrame(steps), pd.DataFrame(path), equations)


def bare_equation(attempt: Attempt, solution: Solution) -> Equation:
    """The equation of `fitted_state`, without the cost of its record and its held-out errors."""
    encoding, problem = attempt.encoding, solution.validation.problem
    fit = round_fit(encoding, solution.fitted_to, solution.fit, encoding.options.round_knots)
    bias = float(encoding.bias(problem, fit.predict(problem)))
    return Writer.of(encoding, [fit], solution.fitted_to).equation(fit, bias)


def fitted_state(attempt: Attempt, solution: Solution) -> dict[str, Any]:
    """The arguments of `SPLRegressor.restore`."""
    encoding, sample = attempt.encoding, attempt.sample
    path, validation, rounds = solution.path, solution.validation, encoding.options.round_knots
    scorer, problem = Scorer(encoding, sample, validation), validation.problem
    sizes = np.arange(path.forced, min(solution.size + REJECTED_SIZES, path.longest) + 1)
    fits = [round_fit(encoding, path.problem, path.fit_at(size), rounds) for size in sizes.tolist()]
    fits.append(round_fit(encoding, solution.fitted_to, solution.fit, rounds))
    if rounds:
        biases, train = scorer.training(np.array([fit.predict(problem) for fit in fits]))
    else:
        biases, train = map(np.append, scorer.along_path(path, sizes), scorer.training(fits[-1].predict(problem)))
    by_repeat = _rmse(*scorer.held_out(validation.held_out[:, np.minimum(sizes, validation.longest)]))
    predicted, actual, weights = scorer.held_out(solution.held_out())
    rmse = np.append(np.sqrt((by_repeat**2).mean(axis=0)), _rmse(predicted, actual, weights))

    writer = Writer.of(encoding, fits, solution.fitted_to)
    history = History(writer, fits, biases, train, rmse, np.append(sizes <= solution.size, True))
    equation = writer.equation(fits[-1], biases[-1])
    spread = float(_rmse(sample.y, sample.y @ sample.w / sample.w.sum(), sample.w))
    unrounded = float(scorer.training(solution.fit.predict(problem))[1]) if rounds else 0.0
    thinned = slice(None, None, 1 + len(actual) // ERROR_BAND_ROWS)
    return {
        "equation": equation,
        "form": form_name(encoding, equation),
        "target_spread": spread,
        "validity": encoding.training.validity,
        "error_band": ErrorBand.fit(actual[thinned], predicted[thinned], weights[thinned]),
        "rounding_cost": float(train[-1] - unrounded) / max(unrounded, 1e-6 * spread, 1e-300) if rounds else None,
        "stop_reason": solution.reason,
        "history": history,
    }

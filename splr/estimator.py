"""The scikit-learn estimator."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from splr import export
from splr.blas import one_blas_thread
from splr.errors import InputError
from splr.fitting.forms import Attempt
from splr.fitting.options import read_knots, read_options
from splr.fitting.procedure import find_solution
from splr.fitting.record import History, Tables, bare_equation, fitted_state
from splr.fitting.training import read_training
from splr.inputs import prediction_frame
from splr.intervals import ErrorBand
from splr.search.solution import Solution
from splr.terms import Equation
from splr.validity import Validity


class SPLRegressor(RegressorMixin, BaseEstimator):
    """Sequential piecewise linear regression: a sum of broken lines, short enough to check by hand.

    Inputs are named by their column, or x0, x1, ... in an array. Text columns are categories; blanks are allowed.

    Parameters
    ----------
    n_knots : "auto" or int
        Chosen by held-out error, or exactly this many in all, fitted by plain least squares.
    form : "additive", "power", "log inputs", "log target" or "auto"
        In the user's units; in logs of the target and the positive inputs; with a log on one side only; or the best
        of those four, with products of two hinges and ratios where they clearly help.
    monotone : {name: 1 or -1}
        Inputs with which the prediction never falls (1) or never rises (-1), beyond the data too.
    linear : names
        Inputs that get no knot.
    flat : {name: "first", "last" or "both"}
        End segments that have no slope.
    fixed_knots : {name: [x, ...]}
        Knots that the equation must have, beside any that the search finds.
    max_knots : int or {name: int}
        The most knots in all, or of each input named.
    through : ({name: value}, y)
        A point that the equation must pass through.
    round_knots : bool
        Round the knots to engineers' numbers and refit the coefficients.
    loss : "squared", "relative" or "robust"
        Least squares, least squares of error / target, or a fit that discounts outliers.
    jumps : names or True
        Inputs whose line may step as well as bend.
    n_jobs : int
        Threads for large tables; -1 is one for each core. The model does not depend on it.
    random_state : int or None
        Seeds the inner folds.

    Attributes
    ----------
    equation_ : splr.terms.Equation
    form_ : str
    steps_, path_ : DataFrame
        Each step of the search, and the training and held-out RMSE at each size.
    stop_reason_ : str
    rounding_cost_ : float or None
        The rise in training RMSE from rounding the knots, as a fraction.

    Examples
    --------
    >>> x = np.arange(10.0)
    >>> SPLRegressor().fit(x[:, None], np.abs(x - 4.5)).knots_
    {'x0': [4.5]}
    """

    def __init__(
        self,
        n_knots: int | str = "auto",
        form: str = "additive",
        monotone: Mapping[str, int] | None = None,
        linear: Sequence[str] = (),
        flat: Mapping[str, str] | None = None,
        fixed_knots: Mapping[str, Sequence[float]] | None = None,
        max_knots: int | Mapping[str, int] | None = None,
        through: tuple[Mapping[str, Any], float] | None = None,
        round_knots: bool = False,
        loss: str = "squared",
        jumps: Sequence[str] | bool = (),
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_knots = n_knots
        self.form = form
        self.monotone = monotone
        self.linear = linear
        self.flat = flat
        self.fixed_knots = fixed_knots
        self.max_knots = max_knots
        self.through = through
        self.round_knots = round_knots
        self.loss = loss
        self.jumps = jumps
        self.n_jobs = n_jobs
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Find the equation. Rows that share a label in `groups` are held out together when its size is chosen."""
        with one_blas_thread():
            self.restore(**fitted_state(*self._search(X, y, sample_weight, groups)))
        if not isinstance(X, pd.DataFrame):
            del self.feature_names_in_
        return self

    def equation_for(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Equation:
        """The equation that `fit` would find, sooner: with no intervals or path, and leaving this model as it is."""
        with one_blas_thread():
            return bare_equation(*self._search(X, y, sample_weight, groups))

    def _search(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> tuple[Attempt, Solution]:
        training = read_training(X, y, sample_weight, groups, self._threads())
        return find_solution(training, read_options(vars(self), training.inputs), self._random())

    def _threads(self) -> int:
        if self.n_jobs is None or self.n_jobs == 1:
            return 1
        if not isinstance(self.n_jobs, Integral) or self.n_jobs == 0:
            raise InputError(f"n_jobs must be a number of threads, or -1 for all cores; got {self.n_jobs!r}.")
        return effective_n_jobs(self.n_jobs)

    def _random(self) -> np.random.Generator:
        try:
            return np.random.default_rng(self.random_state)
        except (TypeError, ValueError):
            raise InputError(f"random_state must be a whole number, zero or more; got {self.random_state!r}.") from None

    def restore(
        self,
        *,
        equation: Equation,
        form: str,
        target_spread: float,
        validity: Validity,
        error_band: ErrorBand,
        rounding_cost: float | None,
        stop_reason: str,
        history: History | None = None,
        **tables: Any,
    ) -> Self:
        """Take on a fitted state: a search's, with its `history`, or a saved model's, with its `Tables`."""
        self.equation_, self.form_, self.target_spread_ = equation, form, target_spread
        self.validity_, self.error_band_, self.rounding_cost_ = validity, error_band, rounding_cost
        self.stop_reason_, self._history = stop_reason, history or Tables(**tables)
        self.n_features_in_ = len(equation.inputs)
        self.feature_names_in_ = np.array([known.name for known in equation.inputs], dtype=object)
        return self

    @property
    def _tables(self) -> Tables:
        return self._history.tables if isinstance(self._history, History) else self._history

    @property
    def steps_(self) -> pd.DataFrame:
        return self._tables.steps

    @property
    def path_(self) -> pd.DataFrame:
        return self._tables.path

    @property
    def path_equations_(self) -> tuple[Equation, ...]:
        return self._tables.path_equations

    @property
    def knots_(self) -> dict[str, list[float]]:
        """Each numeric input's knots, sorted, in its own units."""
        return self.equation_.knots

    @property
    def n_terms_(self) -> int:
        """The coefficients in the equation, the intercept included."""
        return len(self.equation_.terms) + 1

    @property
    def target_name_(self) -> str:
        return self.equation_.target

    def input_frame(self, X: Any) -> pd.DataFrame:
        """The model's inputs from X, in their order: floats or text, with NaN for blanks."""
        check_is_fitted(self)
        return prediction_frame(X, self.equation_.inputs)

    def predict(self, X: Any) -> np.ndarray:
        frame = self.input_frame(X)
        return self.equation_.predict(frame)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Lower and upper limits, shape (rows, 2), for a share `coverage` of new results."""
        predicted = self.predict(X)
        return self.error_band_.interval(predicted, coverage)

    def predict_bound(self, X: Any, level: float = 0.05) -> np.ndarray:
        """The value that a share `level` of new results fall below: 0.05 gives the characteristic value."""
        predicted = self.predict(X)
        return self.error_band_.bound(predicted, level)

    def outside(self, X: Any) -> pd.Series:
        """For each row, why it is outside the range of validity, or "" if it is inside."""
        frame = self.input_frame(X)
        return self.validity_.flags(frame)

    def equation(self, style: str = "text") -> str:
        """The equation as "text", "latex", an "excel" formula or "python" source that defines `predict`."""
        check_is_fitted(self)
        return export.write_equation(self.equation_, style, self.validity_, self.target_spread_)

    def to_json(self) -> str:
        check_is_fitted(self)
        return export.to_json(self)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        return export.from_json(text, cls)

    def shortened(self, n_terms: int) -> Self:
        """The model with this many terms from `path_`, without a new search."""
        check_is_fitted(self)
        sizes = self.path_["n_terms"].tolist()
        if n_terms not in sizes:
            raise InputError(f"The path has equations of {', '.join(map(str, sizes))} terms; got {n_terms!r}.")
        model, place = copy.copy(self), sizes.index(n_terms)
        if self.path_["chosen"].iloc[place]:
            return model
        model.equation_, model.rounding_cost_ = self.path_equations_[place], None
        model.form_ = self.form_.removesuffix(" with products") + " with products" * model.equation_.combines_inputs
        model._history = self._tables._replace(path=self.path_.assign(chosen=self.path_["n_terms"] == n_terms))
        model.stop_reason_ = f"The equation of {n_terms} terms was taken from the path."
        # Errors keep their shape and grow with the held-out RMSE.
        before, after = self.path_["rmse"][self.path_["chosen"]].iloc[0], self.path_["rmse"].iloc[place]
        growth = max(after, 1e-300) / max(before, 1e-300)
        model.error_band_ = replace(self.error_band_, spreads=tuple(growth * one for one in self.error_band_.spreads))
        return model

    def with_knots(
        self, X: Any, y: Any, knots: Mapping[str, Sequence[float]], sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """A least-squares model of the same form and constraints with exactly these knots, and none elsewhere."""
        frame = self.input_frame(X)
        if self.equation_.combines_inputs:
            raise InputError('Knots cannot be edited in an equation with products or ratios. Use form="additive".')
        fixed = read_knots(knots, self.equation_.inputs_by_name)
        factors = [term.factors[0] for term in self.equation_.terms]
        model = clone(self).set_params(
            n_knots=sum(map(len, fixed.values())),
            fixed_knots={name: list(values) for name, values in fixed.items()},
            form=self.form_,
            max_knots=None,
            jumps=sorted({factor.column for factor in factors if factor.kind == "step"}),
        )
        return model.fit(frame, y, sample_weight, groups)

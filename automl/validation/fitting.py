"""Fit any scikit-learn estimator, giving it weights and groups where it takes them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from splr.errors import InputError
from splr.inputs import target_values, weight_values

UNWEIGHTED_NOTE = "Takes no weights: fitted without them, scored with them."


def checked_target(y: Any, n_rows: int) -> np.ndarray:
    target = target_values(y, n_rows)[1]
    if len(target) > 1 and np.ptp(target) == 0:
        raise InputError(f"The target is {target[0]:g} in every row, so there is nothing to predict. Choose another.")
    return target


def checked_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weight = weight_values(sample_weight, n_rows)
    return np.ones(n_rows) if weight is None else weight


def counted_rows(X: np.ndarray, y: np.ndarray, sample_weight: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows whose weight is above zero, and those weights scaled to a mean of one."""
    weight = checked_weights(sample_weight, len(y))
    counted = weight > 0
    return X[counted], y[counted].astype(float), weight[counted] / weight[counted].mean()


def take(data: Any, rows: np.ndarray) -> Any:
    """The rows at these positions of a frame, series or array; None stays None."""
    if data is None:
        return None
    return data.iloc[rows] if isinstance(data, pd.DataFrame | pd.Series) else np.asarray(data)[rows]


def fit_keyword(estimator: Any, parameter: str) -> str | None:
    """The keyword that carries `parameter` to the regressor inside `estimator`, or None if it has no use for it."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        keyword = fit_keyword(last, parameter)
        return keyword and f"{name}__{keyword}"
    if isinstance(estimator, TransformedTargetRegressor) and estimator.regressor is not None:
        return fit_keyword(estimator.regressor, parameter)
    return parameter if has_fit_parameter(estimator, parameter) else None


def fit_estimator(estimator: Any, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Any:
    """Fit a clone of `estimator` and return it. One that takes no weights at least never sees rows of weight zero."""
    if sample_weight is not None and not fit_keyword(estimator, "sample_weight"):
        counted = np.flatnonzero(np.asarray(sample_weight) > 0)
        X, y, groups = take(X, counted), take(y, counted), take(groups, counted)
    extras = {
        keyword: values
        for parameter, values in (("sample_weight", sample_weight), ("groups", groups))
        if values is not None and (keyword := fit_keyword(estimator, parameter))
    }
    fitted = clone(estimator)
    fitted.fit(X, y, **extras)
    return fitted


def failure_note(error: BaseException) -> str:
    """One line for the leaderboard on why a model has no score."""
    lines = str(error).strip().splitlines()
    return f"Failed: {lines[0] if lines else type(error).__name__}"

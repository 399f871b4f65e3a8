"""Input columns that are themselves learnt: an earlier model's prediction, or a row's K-means cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from automl.loading import load
from automl.validation import Validation, fit_estimator, take
from splr.errors import InputError

_CLUSTER_ROWS = 20_000


class Clusters(BaseEstimator):
    """K-means on standardised columns. Predicts "cluster 1" for the largest, "cluster 2" for the next, and so on."""

    def __init__(self, count: int = 3, random_state: int = 0) -> None:
        self.count = count
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: None = None) -> Self:
        rows = X.sample(min(len(X), _CLUSTER_ROWS), random_state=self.random_state)
        if (distinct := len(rows.drop_duplicates())) < self.count:
            raise InputError(f"Only {distinct} rows differ in these columns, too few for {self.count} clusters.")
        self.pipeline_ = make_pipeline(
            load("sklearn.impute:SimpleImputer")(keep_empty_features=True),
            StandardScaler(),
            load("sklearn.cluster:KMeans")(self.count, n_init=4, random_state=self.random_state),
        ).fit(rows)
        sizes = np.bincount(self.pipeline_[-1].labels_, minlength=self.count)
        ranks = (-sizes).argsort(kind="stable").argsort()
        self.names_ = np.array([f"cluster {rank + 1}" for rank in ranks], dtype=object)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.names_[self.pipeline_.predict(X)]


@dataclass(frozen=True)
class LearnedColumn:
    name: str
    estimator: Any
    inputs: tuple[str, ...]
    target: str | None = None
    """The column of X that it predicts. None for the target of the fit, and for clusters, which have none."""


class LearnedColumns(BaseEstimator):
    """Adds the learnt columns in order, then keeps `keep`. Given as `derive=`, it is refitted inside each fold."""

    def __init__(self, columns: Sequence[LearnedColumn], keep: Sequence[str]) -> None:
        self.columns = columns
        self.keep = keep

    def fit_transform(self, X: pd.DataFrame, y: Any, groups: Any = None) -> pd.DataFrame:
        """Predictions for these rows are out of fold: otherwise the next model would trust them too much."""
        self.fitted_: dict[str, Any] = {}
        X = X.copy()
        for column in self.columns:
            inputs = X[list(column.inputs)]
            if isinstance(column.estimator, Clusters):
                self.fitted_[column.name] = clone(column.estimator).fit(inputs)
                X[column.name] = self.fitted_[column.name].predict(inputs)
                continue
            target = np.asarray(y if column.target is None else X[column.target], dtype=float)
            values = np.empty(len(X))
            for train, test in Validation().split(inputs, target, groups).splits:
                values[test] = _fit_known(column, inputs, target, groups, train).predict(inputs.iloc[test])
            self.fitted_[column.name] = _fit_known(column, inputs, target, groups, np.arange(len(X)))
            X[column.name] = values
        return X[list(self.keep)]

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy()
        for column in self.columns:
            X[column.name] = self.fitted_[column.name].predict(X[list(column.inputs)])
        return X[list(self.keep)]


def _fit_known(column: LearnedColumn, X: pd.DataFrame, y: np.ndarray, groups: Any, rows: np.ndarray) -> Any:
    known = rows[np.isfinite(y[rows])]
    return fit_estimator(column.estimator, X.iloc[known], y[known], groups=take(groups, known))

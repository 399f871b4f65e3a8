"""Support vector regression that predicts by matrix products. libsvm takes one pair of rows at a time."""

from typing import Any, Self

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVR
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from automl.halting import checkpoint

_PAIRS_AT_ONCE = 400_000


class BatchedSVR(SVR):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        named = {"auto": 1 / self.n_features_in_, "scale": 1 / (self.n_features_in_ * np.var(np.asarray(X)) or 1)}
        self.kernel_settings_ = {"gamma": named.get(self.gamma, self.gamma), "degree": self.degree, "coef0": self.coef0}
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        predicted = np.full(len(X), self.intercept_[0])
        if self.kernel == "linear":
            return predicted + X @ self.coef_[0]
        for rows in gen_batches(len(X), 1 + _PAIRS_AT_ONCE // len(self.support_)) if len(self.support_) else ():
            checkpoint()
            near = pairwise_kernels(
                X[rows], self.support_vectors_, self.kernel, filter_params=True, **self.kernel_settings_
            )
            predicted[rows] += near @ self.dual_coef_[0]
        return predicted

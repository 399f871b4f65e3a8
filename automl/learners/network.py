"""A small neural network, trained by Levenberg-Marquardt with its penalty set by the evidence (MacKay 1992)."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import BayesianRidge
from sklearn.utils.validation import check_is_fitted, validate_data

from automl.halting import checkpoint
from automl.learners import lapack
from automl.validation.fitting import counted_rows
from splr.errors import InputError

# A step costs the square of the number of weights, so a table wider than the first is narrowed to the second.
_MOST_INPUTS, _NARROWED = 40, 16
_PENALTY_EVERY = 3


class _Linearised:
    """Solves with J'J + cI through whichever of J'J and JJ' is the smaller."""

    def __init__(self, jacobian: np.ndarray) -> None:
        self.jacobian, self.wide = jacobian, jacobian.shape[0] < jacobian.shape[1]
        self.gram = jacobian @ jacobian.T if self.wide else jacobian.T @ jacobian

    def _factor(self, shift: float) -> np.ndarray:
        matrix = self.gram.copy()
        matrix.flat[:: len(matrix) + 1] += shift + 1e-12 * self.gram.trace()
        return lapack.cholesky(matrix)

    def step(self, downhill: np.ndarray, shift: float) -> np.ndarray:
        if not self.wide:
            return lapack.solve(self._factor(shift), downhill)
        return (downhill - lapack.solve(self._factor(shift), self.jacobian @ downhill) @ self.jacobian) / shift

    def effective_weights(self, penalty: float) -> float:
        return len(self.gram) - penalty * lapack.invert(self._factor(penalty)).trace()


def _narrowing(X: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A map to the inputs that weigh most in a ridge regression, and to that regression's sum over all the rest.

    An input also counts by the bend that it leaves in the errors, or one with an optimum in mid-range would be lost.
    """
    line = BayesianRidge().fit(X, y, weight)
    slopes, errors, folded = line.coef_, y - line.predict(X), np.abs(X - X.mean(axis=0))
    bends = (weight * errors) @ (folded - folded.mean(axis=0)) / len(y) / np.maximum(folded.std(axis=0), 1e-9)
    kept = np.argsort(-np.hypot(slopes * X.std(axis=0), bends), kind="stable")[: _NARROWED - 1]
    axes = np.zeros((len(slopes), _NARROWED))
    axes[:, -1] = slopes
    axes[kept] = np.eye(_NARROWED)[:-1]
    return axes


class NeuralNetwork(RegressorMixin, BaseEstimator):
    """One hidden layer of `n_hidden` sigmoid units, for standardised inputs and target.

    `alpha` is the penalty on the squared weights; None learns it from the learning rows.
    """

    def __init__(
        self, n_hidden: int = 15, alpha: float | None = None, max_iter: int = 36, random_state: int | None = 0
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        if not (isinstance(self.n_hidden, Integral) and 1 <= int(self.n_hidden) <= 200) or (self.alpha or 0) < 0:
            raise InputError("The neural network needs a whole n_hidden from 1 to 200, and an alpha of 0 or more.")
        X, y, weight = counted_rows(X, y, sample_weight)
        self.axes_: Any = _narrowing(X, y, weight) if X.shape[1] > _MOST_INPUTS else None
        inputs = self._inputs(X)
        rng = np.random.default_rng(self.random_state)
        first = rng.normal(size=(self.n_hidden, inputs.shape[1])) * 1.5 / np.sqrt((inputs**2).sum(axis=1).mean())
        start = np.concatenate([first.ravel(), 0.1 * rng.normal(size=self.n_hidden), [0.0]])
        self.weights_: np.ndarray = self._descend(start, inputs, y, np.sqrt(weight))
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._forward(self.weights_, self._inputs(validate_data(self, X, dtype=float, reset=False)))[1]

    def _inputs(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([X if self.axes_ is None else X @ self.axes_, np.ones(len(X))])

    def _forward(self, weights: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hidden units, centred on zero, and the output."""
        hidden = np.tanh(inputs @ weights[: -self.n_hidden - 1].reshape(self.n_hidden, -1).T / 2)
        return hidden, hidden @ weights[-self.n_hidden - 1 : -1] + weights[-1]

    def _jacobian(self, weights: np.ndarray, inputs: np.ndarray, hidden: np.ndarray, root: np.ndarray) -> np.ndarray:
        slopes = (1 - hidden**2) * weights[-self.n_hidden - 1 : -1] * root[:, None] / 2
        by_weight = np.empty((len(weights), len(inputs)))
        first = by_weight[: -self.n_hidden - 1].reshape(self.n_hidden, -1, len(inputs))
        np.multiply(slopes.T.copy()[:, None], inputs.T.copy(), out=first)
        by_weight[-self.n_hidden - 1 : -1], by_weight[-1] = hidden.T * root, root
        return by_weight.T

    def _descend(self, weights: np.ndarray, inputs: np.ndarray, y: np.ndarray, root: np.ndarray) -> np.ndarray:
        penalty, damping = 0.3 if self.alpha is None else max(self.alpha, 1e-9), 1.0
        hidden, output = self._forward(weights, inputs)
        residual = root * (y - output)
        for iteration in range(1, self.max_iter + 1):
            checkpoint()
            local = _Linearised(self._jacobian(weights, inputs, hidden, root))
            if self.alpha is None and iteration % _PENALTY_EVERY == 0:
                used = local.effective_weights(penalty)
                noise = residual @ residual / max(len(y) - used, 1)
                penalty = float(np.clip(noise * used / (weights @ weights + 1e-12), 1e-7, 1e3))
            loss = residual @ residual + penalty * weights @ weights
            downhill = residual @ local.jacobian - penalty * weights
            while True:
                trial = weights + local.step(downhill, penalty + damping)
                hidden, output = self._forward(trial, inputs)
                residual = root * (y - output)
                if residual @ residual + penalty * trial @ trial < loss:
                    break
                damping *= 4
                if damping > 1e8:
                    return weights
            weights, damping = trial, damping / 3
        return weights

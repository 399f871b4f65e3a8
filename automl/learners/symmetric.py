"""Gradient boosting of symmetric trees, in which every node of a level asks the same question.

Such a tree is a small table over a few inputs, which suits designed experiments, and it overfits less than a free one.
After Prokhorenkova and others (2018).
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import BayesianRidge
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from automl.halting import checkpoint
from automl.learners.compiling import kernel
from automl.validation.fitting import counted_rows
from splr.errors import InputError

_INPUTS_TRIED = 16
_SUBSAMPLE = 0.8
_CELLS_BETWEEN_CHECKPOINTS = 400_000


@kernel
def _best_cut(
    bins: np.ndarray, n_bins: int, leaf: np.ndarray, n_leaves: int, pull: np.ndarray, mass: np.ndarray, l2: float,
    luck: np.ndarray, sums: np.ndarray, masses: np.ndarray,
) -> tuple[float, int]:  # fmt: skip
    """The cut of one input that explains most over all the leaves, after adding each cut's `luck` to its score."""
    for slot in range(n_bins * n_leaves):
        sums[slot] = masses[slot] = 0.0
    for row in range(len(leaf)):
        place = np.uint32(bins[row] * n_leaves + leaf[row])
        sums[place] += pull[row]
        masses[place] += mass[row]
    for slot in range(n_leaves, n_bins * n_leaves):
        sums[slot] += sums[slot - n_leaves]
        masses[slot] += masses[slot - n_leaves]
    all_sums, all_masses = sums[(n_bins - 1) * n_leaves :], masses[(n_bins - 1) * n_leaves :]
    best, best_cut = -np.inf, 0
    for cut in range(n_bins - 1):
        left_sums, left_masses, gain = sums[cut * n_leaves :], masses[cut * n_leaves :], 0.0
        for node in range(n_leaves):
            gain += left_sums[node] ** 2 / (left_masses[node] + l2)
            gain += (all_sums[node] - left_sums[node]) ** 2 / (all_masses[node] - left_masses[node] + l2)
        if np.sqrt(gain) + luck[cut] > best:
            best, best_cut = np.sqrt(gain) + luck[cut], cut
    return best, best_cut


@kernel
def _grow(
    bins: np.ndarray, n_bins: np.ndarray, residual: np.ndarray, weight: np.ndarray, rate: float, l2: float,
    tried: np.ndarray, drawn: np.ndarray, luck: np.ndarray, inputs: np.ndarray, cuts: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    """Fill `inputs`, `cuts` and `values` with more trees, and take their predictions off `residual`."""
    n_rows, n_leaves = len(residual), values.shape[1]
    leaf, pull, mass = np.empty(n_rows, np.uint8), np.empty(n_rows), np.empty(n_rows)
    sums, masses = np.empty(256 * n_leaves), np.empty(256 * n_leaves)
    for tree in range(len(values)):
        squares = 1e-300
        for row in range(n_rows):
            squares += weight[row] * residual[row] ** 2
        for row in range(n_rows):
            leaf[row], mass[row] = 0, weight[row] * drawn[tree, row]
            pull[row] = mass[row] * residual[row] / np.sqrt(squares / n_rows)
        for level in range(inputs.shape[1]):
            best = -np.inf
            for turn, k in enumerate(tried[tree, level]):
                dice = luck[(tree * 7919 + level * 1543 + turn * 257) % (len(luck) - 256) :]
                score, cut = _best_cut(bins[k], n_bins[k], leaf, 1 << level, pull, mass, l2, dice, sums, masses)
                if score > best:
                    best, inputs[tree, level], cuts[tree, level] = score, k, cut
            chosen, cut = bins[inputs[tree, level]], cuts[tree, level]
            for row in range(n_rows):
                leaf[row] += (chosen[row] > cut) << level
        for node in range(n_leaves):
            sums[node] = masses[node] = 0.0
        for row in range(n_rows):
            sums[leaf[row]] += weight[row] * residual[row]
            masses[leaf[row]] += weight[row]
        for node in range(n_leaves):
            values[tree, node] = rate * sums[node] / (masses[node] + l2)
        for row in range(n_rows):
            residual[row] -= values[tree, leaf[row]]


@kernel
def _add_trees(bins: np.ndarray, inputs: np.ndarray, cuts: np.ndarray, values: np.ndarray, total: np.ndarray) -> None:
    leaf = np.empty(len(total), np.uint8)
    for tree in range(len(values)):
        for row in range(len(total)):
            leaf[row] = 0
        for level in range(inputs.shape[1]):
            chosen, cut = bins[inputs[tree, level]], cuts[tree, level]
            for row in range(len(total)):
                leaf[row] += (chosen[row] > cut) << level
        for row in range(len(total)):
            total[row] += values[tree, leaf[row]]


def _edges(column: np.ndarray, most_bins: int) -> np.ndarray:
    """Cuts midway between neighbouring values: all of them, or those at evenly spaced quantiles."""
    values = np.unique(column)
    middles = (values[1:] + values[:-1]) / 2
    if len(values) <= most_bins:
        return middles
    quantiles = np.quantile(column, np.arange(1, most_bins) / most_bins, method="lower")
    return middles[np.unique(np.searchsorted(values, quantiles).clip(max=len(middles) - 1))]


class SymmetricBoosting(RegressorMixin, BaseEstimator):
    """`n_estimators` symmetric trees of one `depth`, each fitted to what the others left.

    `l2` shrinks the leaves, and `randomness` shakes the choice of cuts, in standard errors. With `linear_start` the
    trees begin from a ridge regression, which lets the model follow a trend beyond the data.
    """

    def __init__(
        self,
        n_estimators: int = 1000,
        depth: int = 5,
        learning_rate: float = 0.08,
        l2: float = 1.0,
        randomness: float = 0.3,
        linear_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.depth = depth
        self.learning_rate = learning_rate
        self.l2 = l2
        self.randomness = randomness
        self.linear_start = linear_start
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        if not (self.depth in range(1, 9) and self.n_estimators >= 1 and self.l2 > 0 and 0 < self.learning_rate <= 1):
            raise InputError("Symmetric boosting needs a depth of 1 to 8, a learning_rate in 0..1, trees, and l2 > 0.")
        X, y, weight = counted_rows(X, y, sample_weight)
        self.slopes_ = BayesianRidge().fit(X, y, weight).coef_ if self.linear_start else np.zeros(X.shape[1])
        self.intercept_ = np.average(y - X @ self.slopes_, weights=weight)
        self.edges_ = [_edges(column, int(np.clip(len(y) // 16, 64, 256))) for column in X.T]
        self._boost(self._bins(X), y - X @ self.slopes_ - self.intercept_, weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        total = X @ self.slopes_ + self.intercept_
        for rows in gen_batches(len(X), 4096):
            checkpoint()
            _add_trees(self._bins(X[rows]), self.inputs_, self.cuts_, self.values_, total[rows])
        return total

    def _bins(self, X: np.ndarray) -> np.ndarray:
        return np.array([np.searchsorted(edges, x) for edges, x in zip(self.edges_, X.T, strict=True)], dtype=np.uint8)

    def _boost(self, bins: np.ndarray, residual: np.ndarray, weight: np.ndarray) -> None:
        rng, (n_inputs, n_rows), depth = np.random.default_rng(self.random_state), bins.shape, int(self.depth)
        n_bins = np.array([len(edges) + 1 for edges in self.edges_])
        self.inputs_, self.cuts_ = np.zeros((2, self.n_estimators, depth), dtype=np.int64)
        self.values_ = np.zeros((self.n_estimators, 2**depth))
        rate, l2 = float(self.learning_rate), float(self.l2)
        for trees in gen_batches(self.n_estimators, max(1, _CELLS_BETWEEN_CHECKPOINTS // (n_rows + n_inputs))):
            checkpoint()
            count = trees.stop - trees.start
            tried = rng.random((count, depth, n_inputs)).argsort(axis=2)[:, :, :_INPUTS_TRIED].copy()
            drawn, luck = rng.random((count, n_rows)) < _SUBSAMPLE, self.randomness * rng.normal(size=10_007)
            grown = self.inputs_[trees], self.cuts_[trees], self.values_[trees]
            _grow(bins, n_bins, residual, weight, rate, l2, tried, drawn, luck, *grown)

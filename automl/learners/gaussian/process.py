"""The Gaussian process regressor: exact on small tables, and a patchwork of local ones on large tables."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from automl.halting import checkpoint
from automl.learners import lapack
from automl.learners.gaussian.covariance import points_at, weighted_sums
from automl.learners.gaussian.likelihood import Block, Posterior, trend_inputs
from automl.learners.gaussian.warping import InputScales, TargetScale
from automl.validation.fitting import checked_weights
from splr.errors import InputError

EXACT_ROWS = 2_000
_CELL_ROWS, _EXPERT_ROWS = 500, 1_000
_LOCAL_BLOCKS = 3
_BATCH = 10_000


@dataclass(frozen=True, eq=False)
class _Cell:
    """A box in the space of the inputs, and the rows inside it."""

    low: np.ndarray
    high: np.ndarray
    rows: np.ndarray

    def holds(self, points: np.ndarray) -> np.ndarray:
        cut = np.isfinite(self.low) | np.isfinite(self.high)
        return ((points[cut] >= self.low[cut, None]) & (points[cut] < self.high[cut, None])).all(axis=0)

    def nearest(self, points: np.ndarray, count: int) -> np.ndarray:
        gaps = points - points.clip(self.low[:, None], self.high[:, None])
        return np.argsort((gaps**2).sum(axis=0), kind="stable")[:count]


def _cells(points: np.ndarray, most_rows: int) -> list[_Cell]:
    """Boxes that cover all of space, halved along their widest input until each has few enough rows."""
    everywhere = np.full(len(points), np.inf)
    waiting, done = [_Cell(-everywhere, everywhere, np.arange(points.shape[1]))], []
    while waiting:
        cell = waiting.pop()
        inside = points[:, cell.rows]
        if len(cell.rows) <= most_rows or not np.ptp(inside, axis=1).any():
            done.append(cell)
            continue
        widest = np.ptp(inside, axis=1).astype(bool) * (inside.std(axis=1) + 1e-300)
        along = np.arange(len(points)) == widest.argmax()
        values = inside[along][0]
        cut = max(np.median(values), values[values > values.min()].min())
        waiting.append(_Cell(cell.low, np.where(along, cut, cell.high), cell.rows[values < cut]))
        waiting.append(_Cell(np.where(along, cut, cell.low), cell.high, cell.rows[values >= cut]))
    return done


class GaussianProcess(RegressorMixin, BaseEstimator):
    """A Matérn process with a length scale for each input and a learnt smoothness, plus a linear trend.

    `covariance` is "radial", or "product" for a sum of one-input curves and their interactions. `warp` "log" or
    "rank" lets the likelihood move each input towards its logarithm or rank, and the target towards its logarithm.
    `prior_sd` is how far the log length scales are expected to differ. They are fitted on blocks of at most
    `block_rows` rows. Above 2,000 rows, each region is predicted from the 1,000 rows nearest to it.
    """

    def __init__(
        self,
        covariance: str = "radial",
        warp: str = "none",
        prior_sd: float = 1.0,
        max_iter: int = 30,
        block_rows: int = 700,
        random_state: int | None = 0,
    ) -> None:
        self.covariance = covariance
        self.warp = warp
        self.prior_sd = prior_sd
        self.max_iter = max_iter
        self.block_rows = block_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self._check_settings()
        weight = checked_weights(sample_weight, len(y))
        X, y, weight = X[weight > 0], y[weight > 0].astype(float), weight[weight > 0] / weight[weight > 0].mean()
        self.constant_ = None if np.ptp(y) else float(y[0])
        if self.constant_ is not None:
            return self
        self.input_scales_, self.target_scale_ = InputScales(X, self.warp), TargetScale(y)
        views = self.input_scales_(X)
        blocks = [Block(views, weight, rows) for rows in self._block_rows(views[-1])]
        posterior = Posterior(blocks, y, self.target_scale_, self.covariance == "product", self.prior_sd)
        self.hyper_ = posterior.best(self.max_iter)

        z = self.target_scale_.forward(y, self.hyper_.power)[0]
        self.centre_, self.spread_ = z.mean(), z.std()
        # A warp's inverse grows exponentially, so it may carry a prediction only so far beyond the data.
        reach = np.inf if self.warp == "none" else np.ptp(z)
        self.limits_ = z.min() - reach, z.max() + reach / 2
        self._solve(views, (z - self.centre_) / self.spread_, weight)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        if self.constant_ is not None:
            return np.full(len(X), self.constant_)
        views, hyper = self.input_scales_(X), self.hyper_
        points, inputs, z = hyper.positions(views), trend_inputs(views), np.empty(len(X))
        for cell, known, alpha, slopes in self.experts_:
            inside = np.flatnonzero(cell.holds(points))
            for batch in gen_batches(len(inside), _BATCH) if len(inside) else ():
                checkpoint()
                rows = inside[batch]
                sums = np.empty(len(rows))
                weighted_sums(points_at(points[:, rows]), known, hyper.smoothness, hyper.shares, alpha, sums)
                z[rows] = sums + slopes @ inputs[:, rows]
        z = np.clip(self.centre_ + self.spread_ * z, *self.limits_)
        return self.target_scale_.mean(z, np.sqrt(hyper.noise) * self.spread_, hyper.power)

    def _check_settings(self) -> None:
        if self.covariance not in ("radial", "product") or self.warp not in ("none", "log", "rank"):
            raise InputError(
                'A Gaussian process has covariance "radial" or "product", and warp "none", "log" or "rank".'
            )
        if not (self.prior_sd > 0 and self.max_iter >= 1 and 10 <= self.block_rows <= 5_000):
            raise InputError("A Gaussian process needs a positive prior_sd and max_iter, and 10 to 5,000 block_rows.")

    def _block_rows(self, points: np.ndarray) -> list[np.ndarray]:
        """Sets of neighbouring rows, which show the fine detail, and on a large table a random set for the trend."""
        n_rows = points.shape[1]
        if n_rows <= 2 * self.block_rows:
            return [cell.rows[: self.block_rows] for cell in _cells(points, self.block_rows)]
        rng, size = np.random.default_rng(self.random_state), self.block_rows // 2
        neighbours = []
        for centre in rng.choice(n_rows, _LOCAL_BLOCKS, replace=False):
            neighbours.append(np.argsort(((points - points[:, [centre]]) ** 2).sum(axis=0), kind="stable")[:size])
        return [*neighbours, rng.choice(n_rows, size, replace=False)]

    def _solve(self, views: np.ndarray, z: np.ndarray, weight: np.ndarray) -> None:
        hyper, exact = self.hyper_, len(z) <= EXACT_ROWS
        points, inputs = hyper.positions(views), trend_inputs(views)
        self.experts_ = []
        for cell in _cells(points, EXACT_ROWS if exact else _CELL_ROWS):
            checkpoint()
            rows = cell.rows if exact else cell.nearest(points, _EXPERT_ROWS)
            known, linear = points_at(points[:, rows]), inputs[:, rows]
            alpha = lapack.solve(hyper.factor(known, linear, weight[rows], np.empty((len(rows),) * 2)), z[rows])
            self.experts_.append((cell, known, hyper.signal * alpha, hyper.trend * linear @ alpha))

"""The Gaussian process regressor: exact on small tables, and a patchwork of local ones on large tables."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from automl.halting import checkpoint
from automl.learners.gaussian.categories import Categories
from automl.learners.gaussian.cells import Cell, cells
from automl.learners.gaussian.covariance import Points, weighted_sums
from automl.learners.gaussian.descent import descend
from automl.learners.gaussian.likelihood import Block, Hyper, Inputs, Posterior
from automl.learners.gaussian.warping import InputScales, TargetScale
from automl.validation.fitting import counted_rows
from splr.errors import InputError

EXACT_ROWS = 2_000
_CELL_ROWS, _EXPERT_ROWS = 500, 1_000
_LOCAL_BLOCKS = 3
_BATCH = 20_000
_STUDENT_DEGREES = 4


class GaussianProcess(RegressorMixin, BaseEstimator):
    """A Matérn process with a length scale for each input and a learnt smoothness, plus a linear trend.

    `covariance` is "radial", or "product" for a sum of one-input curves and their interactions. `warp` "log"
    lets the likelihood move each input and the target towards its logarithm.
    `prior_sd` is how far the log length scales are expected to differ. They are fitted on blocks of at most
    `block_rows` rows. Above 2,000 rows, each region is predicted from the 1,000 rows nearest to it. `robust` fits
    again with less weight on the rows that the others predict badly, as Student's t errors would give them.
    """

    def __init__(
        self,
        covariance: str = "radial",
        warp: str = "none",
        prior_sd: float = 1.0,
        max_iter: int = 30,
        block_rows: int = 700,
        random_state: int | None = 0,
        robust: bool = False,
    ) -> None:
        self.covariance = covariance
        self.warp = warp
        self.prior_sd = prior_sd
        self.max_iter = max_iter
        self.block_rows = block_rows
        self.random_state = random_state
        self.robust = robust

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True)
        self._check_settings()
        X, y, weight = counted_rows(X, y, sample_weight)
        self.constant_ = None if np.ptp(y) else float(y[0])
        if self.constant_ is not None:
            return self
        self.categories_, self.target_scale_ = Categories(X), TargetScale(y)
        self.input_scales_ = InputScales(self.categories_.numbers(X), self.warp)
        inputs = self._inputs(X)
        theta, z = self._learn(inputs, y, weight, None)
        if self.robust:
            surprises = np.zeros(len(y))
            for cell, block in self._solved(inputs, z, weight):
                own = np.isin(block.rows, cell.rows)
                surprises[block.rows[own]] = block.surprises()[own]
            weight = weight / (_STUDENT_DEGREES + surprises)
            weight /= weight.mean()
            z = self._learn(inputs, y, weight, theta)[1]
        hyper = self.hyper_
        self.experts_ = [
            (cell, block.points, hyper.signal * block.alpha, hyper.trend * block.linear @ block.alpha)
            for cell, block in self._solved(inputs, z, weight)
        ]
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        if self.constant_ is not None:
            return np.full(len(X), self.constant_)
        z = np.concatenate([self._standardised(self._inputs(X[rows])) for rows in gen_batches(len(X), _BATCH)])
        z = np.clip(self.centre_ + self.spread_ * z, *self.limits_)
        return self.target_scale_.mean(z, np.sqrt(self.hyper_.noise) * self.spread_, self.hyper_.power)

    def _check_settings(self) -> None:
        if self.covariance not in ("radial", "product") or self.warp not in ("none", "log"):
            raise InputError('A Gaussian process has covariance "radial" or "product", and warp "none" or "log".')
        if not (self.prior_sd > 0 and self.max_iter >= 1 and 10 <= self.block_rows <= 5_000):
            raise InputError("A Gaussian process needs a positive prior_sd and max_iter, and 10 to 5,000 block_rows.")

    def _inputs(self, X: np.ndarray) -> Inputs:
        return Inputs(self.input_scales_(self.categories_.numbers(X)), self.categories_.codes(X))

    def _learn(
        self, inputs: Inputs, y: np.ndarray, weight: np.ndarray, start: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Choose the hyper-parameters. Return them as a vector, and the target on the scale that they give it."""
        blocks = [Block(inputs, weight, rows) for rows in self._block_rows(inputs.views[-1])]
        posterior = Posterior(blocks, y, self.target_scale_, self.covariance == "product", self.prior_sd)
        theta = descend(posterior, posterior.start if start is None else start, self.max_iter)
        self.hyper_ = Hyper.unpack(theta, inputs)
        z = self.target_scale_.forward(y, self.hyper_.power)[0]
        self.centre_, self.spread_ = z.mean(), z.std()
        # A warp's inverse grows exponentially, so it may carry a prediction only so far beyond the data.
        reach = np.inf if self.warp == "none" else np.ptp(z)
        self.limits_ = z.min() - reach, z.max() + reach / 2
        return theta, (z - self.centre_) / self.spread_

    def _block_rows(self, points: np.ndarray) -> list[np.ndarray]:
        """Sets of neighbouring rows, which show the fine detail, and on a large table a random set for the trend."""
        n_rows = points.shape[1]
        if n_rows <= 2 * self.block_rows:
            return [cell.rows[: self.block_rows] for cell in cells(points, self.block_rows)]
        rng, size = np.random.default_rng(self.random_state), self.block_rows // 2
        neighbours = []
        for centre in rng.choice(n_rows, _LOCAL_BLOCKS, replace=False):
            neighbours.append(np.argsort(((points - points[:, [centre]]) ** 2).sum(axis=0), kind="stable")[:size])
        return [*neighbours, rng.choice(n_rows, size, replace=False)]

    def _solved(self, inputs: Inputs, z: np.ndarray, weight: np.ndarray) -> Iterator[tuple[Cell, Block]]:
        places, exact = self.hyper_.points(inputs).u, len(z) <= EXACT_ROWS
        for cell in cells(places, EXACT_ROWS if exact else _CELL_ROWS):
            block = Block(inputs, weight, cell.rows if exact else cell.nearest(places, _EXPERT_ROWS))
            block.solve(self.hyper_, z)
            yield cell, block

    def _standardised(self, inputs: Inputs) -> np.ndarray:
        points, linear = self.hyper_.points(inputs), inputs.linear
        z = np.empty(linear.shape[1])
        for cell, known, alpha, slopes in self.experts_:
            checkpoint()
            if len(rows := np.flatnonzero(cell.holds(points.u))):
                inside, sums = Points(*(part.take(rows, axis=1) for part in points)), np.empty(len(rows))
                weighted_sums(inside, known, self.hyper_.shape, alpha, sums)
                z[rows] = sums + slopes @ linear[:, rows]
        return z

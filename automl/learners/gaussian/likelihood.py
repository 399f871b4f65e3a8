"""A Gaussian process's hyper-parameters, and their choice by marginal likelihood."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from automl.halting import checkpoint
from automl.learners import lapack
from automl.learners.gaussian import covariance
from automl.learners.gaussian.covariance import Points, points_at
from automl.learners.gaussian.descent import descend
from automl.learners.gaussian.warping import TargetScale

# The smoothness and the power live on 0..1, so the optimiser takes smaller steps in them than in the logarithms.
_SHORT_STEP = 0.2


@dataclass(frozen=True, eq=False)
class Hyper:
    """covariance = signal * (radial or product) + trend * (linear) + noise, for the standardised target."""

    stretch: np.ndarray  # Inverse length scales, (views, inputs).
    shares: np.ndarray  # Of each input in the product covariance; empty for the radial one.
    smoothness: float
    signal: float
    trend: float
    noise: float
    power: float

    @classmethod
    def unpack(cls, theta: np.ndarray, shape: tuple[int, ...]) -> Self:
        count = shape[0] * shape[1]
        stretch, shares = np.exp(theta[:count]).reshape(shape[:2]), expit(theta[count:-5])
        signal, trend, noise = np.exp(theta[-4:-1])
        return cls(stretch, shares, theta[-5] * _SHORT_STEP, signal, trend, noise, theta[-1] * _SHORT_STEP)

    def positions(self, views: np.ndarray) -> np.ndarray:
        """In length scales, (inputs, rows), bounded so that their exponentials can be multiplied."""
        return np.einsum("vk,vkn->kn", self.stretch, views).clip(-300, 300)

    def factor(self, points: Points, inputs: np.ndarray, weight: np.ndarray, out: np.ndarray) -> np.ndarray:
        """The Cholesky factor of the covariance. A row of twice the weight has half the noise."""
        np.matmul(inputs.T, self.trend * inputs, out=out)
        covariance.add_correlations(points, self.smoothness, self.shares, self.signal, out)
        out.flat[:: len(out) + 1] += self.noise / weight + 1e-11 * out.diagonal()
        return lapack.cholesky(out)


def trend_inputs(views: np.ndarray) -> np.ndarray:
    """What the linear term is linear in, (inputs, rows): the warped view, whose tails are the tamer."""
    return views[-1] / np.sqrt(views.shape[1])


class Block:
    """Rows whose joint likelihood is computed exactly. Different blocks count as independent."""

    def __init__(self, views: np.ndarray, weight: np.ndarray, rows: np.ndarray) -> None:
        self.views, self.weight, self.rows = np.ascontiguousarray(views[:, :, rows]), weight[rows], rows
        self.inputs, self.matrix = trend_inputs(self.views), np.empty((len(rows), len(rows)))

    def loss(self, hyper: Hyper, z: np.ndarray) -> float:
        """The negative log likelihood."""
        self.hyper, self.z, self.points = hyper, z[self.rows], points_at(hyper.positions(self.views))
        self.alpha = lapack.solve(hyper.factor(self.points, self.inputs, self.weight, self.matrix), self.z)
        return 0.5 * self.z @ self.alpha + np.log(self.matrix.diagonal()).sum()

    def slopes(self, z_by_power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the curvature of the last `loss`, in the order of `Hyper.unpack`.

        Let D be the derivative of the covariance K by a parameter, and its pull be D alpha. The gradient is
        (trace(K⁻¹ D) - alpha' pull) / 2, and the curvature is the average information of Gilmour, Thompson and
        Cullis (1995), pull' K⁻¹ pull / 2.
        """
        hyper, alpha, inverse = self.hyper, self.alpha, lapack.invert(self.matrix)
        by_theta = np.concatenate([hyper.stretch.ravel(), hyper.shares * (1 - hyper.shares), [_SHORT_STEP]])
        scales = hyper.signal * by_theta
        traces, pulls = np.zeros(len(scales)), np.zeros((len(scales), len(alpha)))
        covariance.derivatives(self.points, self.views, hyper.smoothness, hyper.shares, inverse, alpha, traces, pulls)
        by_trend, by_noise = hyper.trend * (self.inputs @ alpha) @ self.inputs, hyper.noise * alpha / self.weight
        # The power moves z and not K. This vector gives its gradient by the same formula, and a safe curvature.
        by_power = -2 * _SHORT_STEP * z_by_power[self.rows]
        pulls = np.vstack([scales[:, None] * pulls, self.z - by_trend - by_noise, by_trend, by_noise, by_power])
        of_noise = hyper.noise * inverse.diagonal() @ (1 / self.weight)
        # Only the lower triangle is there: with its diagonal halved, it and its transpose add up to the whole.
        inverse.flat[:: len(alpha) + 1] *= 0.5
        of_trend = 2 * hyper.trend * np.vdot(self.inputs @ inverse, self.inputs)
        traces = np.append(scales * traces, [len(alpha) - of_trend - of_noise, of_trend, of_noise, 0])
        half = pulls @ inverse @ pulls.T
        return (traces - pulls @ alpha) / 2, (half + half.T) / 2


class Posterior:
    """The likelihood of some blocks under a prior that draws the inputs' length scales towards one another.

    Without that prior a small table gives each input a length scale that fits its noise.
    """

    def __init__(self, blocks: list[Block], y: np.ndarray, scale: TargetScale, product: bool, prior_sd: float) -> None:
        self.blocks, self.y, self.scale = blocks, y, scale
        self.plain_spread = scale.forward(y, 1.0)[0].std()
        self.shape = blocks[0].views.shape
        self.n_rows = sum(len(block.rows) for block in blocks)
        views, inputs = self.shape[:2]
        n_stretches, n_shares = views * inputs, inputs if product else 0
        stretch = np.log(0.7 / views / (1 if product else np.sqrt(inputs)))
        share = logit(min(0.2, 2 / inputs))
        power, least_power = (0.5, 0.0) if views > 1 else (1.0, 1.0)
        # The prior's centre, the start's offset from it, and the bounds. The start is on the smooth side, because from
        # the rough side the search can settle before it finds a smooth law.
        table = [(stretch, -0.7, -8.0, 4.0)] * n_stretches + [(share, 0, -8.0, 6.0)] * n_shares
        table += [(0.8 / _SHORT_STEP, 0, 0.0, 1 / _SHORT_STEP)]
        table += [(0.0, 0.7, -6.0, 8.0), (-1.5, 0, -10.0, 4.0), (-2.3, -1, -13.0, 1.0)]
        table += [(power / _SHORT_STEP, 0, least_power / _SHORT_STEP, 1 / _SHORT_STEP)]
        self.centre, self.offset, self.low, self.high = np.array(table).T
        alike = [_alike(count, prior_sd) for count in (n_stretches, n_shares) if count]
        # The three log variances have an sd of 3; the smoothness and the power have only their bounds.
        self.precision = block_diag(*alike, np.diag([0, 1, 1, 1, 0]) / 3**2)

    def best(self, max_iter: int) -> Hyper:
        return Hyper.unpack(descend(self, self.centre + self.offset, max_iter), self.shape)

    def loss(self, theta: np.ndarray) -> float:
        """The negative log posterior."""
        checkpoint()
        hyper, self.moved = Hyper.unpack(theta, self.shape), theta - self.centre
        z, by_power = self.scale.forward(self.y, hyper.power)
        spread = z.std()
        self.z, self.by_power = (z - z.mean()) / spread, (by_power - by_power.mean()) / spread
        loss = self.moved @ self.precision @ self.moved / 2 + self.n_rows * np.log(spread / self.plain_spread)
        return loss + sum(block.loss(hyper, self.z) for block in self.blocks)

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        gradient, curvature = self.precision @ self.moved, self.precision.copy()
        log_spread_by_power = np.mean(self.z * self.by_power)
        gradient[-1] += self.n_rows * log_spread_by_power * _SHORT_STEP
        for block in self.blocks:
            steeper, more = block.slopes(self.by_power - self.z * log_spread_by_power)
            gradient, curvature = gradient + steeper, curvature + more
        return gradient, curvature


def _alike(count: int, sd: float) -> np.ndarray:
    """The precision of values that lie around their mean with this `sd`, when that mean has an sd of 2."""
    return (np.eye(count) - 1 / count) / sd**2 + 1 / (2 * count) ** 2

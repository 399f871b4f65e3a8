"""A Gaussian process's hyper-parameters, and the marginal likelihood that chooses them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from automl.halting import checkpoint
from automl.learners import lapack
from automl.learners.gaussian import covariance
from automl.learners.gaussian.covariance import Points, Shape, points_at
from automl.learners.gaussian.warping import TargetScale

# The smoothness and the power live on 0..1, so the optimiser takes smaller steps in them than in the logarithms.
_SHORT_STEP = 0.2


@dataclass(frozen=True, eq=False)
class Inputs:
    """`views` is (views, inputs, rows), and `codes` is (categories, rows)."""

    views: np.ndarray
    codes: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Inputs":
        return Inputs(self.views.take(rows, axis=2), self.codes.take(rows, axis=1))

    @property
    def linear(self) -> np.ndarray:
        """What the trend is linear in, (inputs, rows): the warped view, whose tails are the tamer."""
        return self.views[-1] / np.sqrt(self.views.shape[1])


@dataclass(frozen=True, eq=False)
class Hyper:
    """covariance = signal * (correlation of this shape) + trend * (linear) + noise, for the standardised target."""

    stretch: np.ndarray  # Inverse length scales, (views, inputs).
    shape: Shape
    signal: float
    trend: float
    noise: float
    power: float

    @classmethod
    def unpack(cls, theta: np.ndarray, inputs: Inputs) -> Self:
        (n_views, n_inputs, _), n_categories = inputs.views.shape, len(inputs.codes)
        ends = [n_views * n_inputs, -5 - 2 * n_categories, -5 - n_categories, -5, -4, -1]
        stretch, shares, kinships, offsets, smoothness, variances, power = np.split(theta, ends)
        shape = Shape(smoothness[0] * _SHORT_STEP, expit(shares), expit(kinships), np.exp(offsets))
        signal, trend, noise = np.exp(variances)
        return cls(np.exp(stretch).reshape(n_views, -1), shape, signal, trend, noise, power[0] * _SHORT_STEP)

    def points(self, inputs: Inputs) -> Points:
        """Positions in length scales, bounded so that their exponentials can be multiplied."""
        return points_at(np.einsum("vk,vkn->kn", self.stretch, inputs.views).clip(-300, 300), inputs.codes)


class Block:
    """Rows whose joint likelihood is computed exactly. Different blocks count as independent.

    One matrix holds in turn their covariance K, its factor and its inverse. Twice the weight means half the noise.
    """

    def __init__(self, inputs: Inputs, weight: np.ndarray, rows: np.ndarray) -> None:
        self.inputs, self.weight, self.rows = inputs[rows], weight[rows], rows
        self.linear, self.matrix = self.inputs.linear, np.empty((len(rows), len(rows)))

    def solve(self, hyper: Hyper, z: np.ndarray) -> float:
        """Find `alpha` = K⁻¹ z for these rows of z, and return the negative log likelihood."""
        checkpoint()
        self.hyper, self.z, self.points = hyper, z[self.rows], hyper.points(self.inputs)
        np.matmul(self.linear.T, hyper.trend * self.linear, out=self.matrix)
        covariance.add_correlations(self.points, hyper.shape, hyper.signal, self.matrix)
        self.matrix.flat[:: len(self.rows) + 1] += hyper.noise / self.weight + 1e-11 * self.matrix.diagonal()
        self.alpha = lapack.solve(lapack.cholesky(self.matrix), self.z)
        return 0.5 * self.z @ self.alpha + np.log(self.matrix.diagonal()).sum()

    def surprises(self) -> np.ndarray:
        """After `solve`: each row's squared error when the others predict it, over the variance of that error."""
        return self.alpha**2 / lapack.invert(self.matrix).diagonal()

    def slopes(self, z_by_power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """After `solve`: the gradient and the curvature of its result, in the order of `Hyper.unpack`.

        Let D be the derivative of K by a parameter, and its pull be D alpha. The gradient is
        (trace(K⁻¹ D) - alpha' pull) / 2, and the curvature is the average information of Gilmour, Thompson and
        Cullis (1995), pull' K⁻¹ pull / 2.
        """
        hyper, shape, alpha, inverse = self.hyper, self.hyper.shape, self.alpha, lapack.invert(self.matrix)
        by_theta = hyper.stretch.ravel(), shape.shares * (1 - shape.shares), 1 - shape.kinships, shape.offsets
        scales = hyper.signal * np.concatenate([*by_theta, [_SHORT_STEP]])
        traces, pulls = np.zeros(len(scales)), np.zeros((len(scales), len(alpha)))
        covariance.derivatives(self.points, self.inputs.views, shape, inverse, alpha, traces, pulls)
        by_trend, by_noise = hyper.trend * (self.linear @ alpha) @ self.linear, hyper.noise * alpha / self.weight
        # The power moves z and not K. This vector gives its gradient by the same formula, and a safe curvature.
        by_power = -2 * _SHORT_STEP * z_by_power[self.rows]
        pulls = np.vstack([scales[:, None] * pulls, self.z - by_trend - by_noise, by_trend, by_noise, by_power])
        of_noise = hyper.noise * inverse.diagonal() @ (1 / self.weight)
        # Only the lower triangle is there: with its diagonal halved, it and its transpose add up to the whole.
        inverse.flat[:: len(alpha) + 1] *= 0.5
        of_trend = 2 * hyper.trend * np.vdot(self.linear @ inverse, self.linear)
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
        self.n_rows = sum(len(block.rows) for block in blocks)
        (views, inputs, _), n_categories = blocks[0].inputs.views.shape, len(blocks[0].inputs.codes)
        n_stretches, n_shares = views * inputs, inputs if product else 0
        stretch = np.log(0.7 / views / (1 if product else np.sqrt(inputs)))
        share = logit(min(0.2, 2 / inputs))
        power, least_power = (0.5, 0.0) if views > 1 else (1.0, 1.0)
        # The prior's centre, the start's shift from it, and the bounds. The start is on the smooth side, because from
        # the rough side the search can settle before it finds a smooth law.
        table = [(stretch, -0.7, -8.0, 4.0)] * n_stretches + [(share, 0, -8.0, 6.0)] * n_shares
        table += [(3.0, 0, -6.0, 14.0)] * n_categories + [(-3.0, 0, -14.0, 8.0)] * n_categories
        table += [(0.8 / _SHORT_STEP, 0, 0.0, 1 / _SHORT_STEP)]
        table += [(0.0, 0.7, -6.0, 8.0), (-1.5, 0, -10.0, 4.0), (-2.3, -1, -13.0, 1.0)]
        table += [(power / _SHORT_STEP, 0, least_power / _SHORT_STEP, 1 / _SHORT_STEP)]
        self.centre, shift, self.low, self.high = np.array(table).T
        self.start = self.centre + shift
        alike = [_alike(count, prior_sd) for count in (n_stretches, n_shares) if count]
        # The rest have an sd of 3, except the smoothness and the power, which have only their bounds.
        self.precision = block_diag(*alike, np.diag([1] * 2 * n_categories + [0, 1, 1, 1, 0]) / 3**2)

    def loss(self, theta: np.ndarray) -> float:
        """The negative log posterior."""
        hyper, self.moved = Hyper.unpack(theta, self.blocks[0].inputs), theta - self.centre
        z, by_power = self.scale.forward(self.y, hyper.power)
        spread = z.std()
        self.z, self.by_power = (z - z.mean()) / spread, (by_power - by_power.mean()) / spread
        loss = self.moved @ self.precision @ self.moved / 2 + self.n_rows * np.log(spread / self.plain_spread)
        return loss + sum(block.solve(hyper, self.z) for block in self.blocks)

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        gradient, curvature = self.precision @ self.moved, self.precision
        log_spread_by_power = np.mean(self.z * self.by_power)
        gradient[-1] += self.n_rows * log_spread_by_power * _SHORT_STEP
        for block in self.blocks:
            steeper, more = block.slopes(self.by_power - self.z * log_spread_by_power)
            gradient, curvature = gradient + steeper, curvature + more
        return gradient, curvature


def _alike(count: int, sd: float) -> np.ndarray:
    """The precision of values that lie around their mean with this `sd`, when that mean has an sd of 2."""
    return (np.eye(count) - 1 / count) / sd**2 + 1 / (2 * count) ** 2

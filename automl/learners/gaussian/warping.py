"""The scales on which a Gaussian process sees the inputs and the target."""

import numpy as np

# Three-point Gauss-Hermite rule for the mean of a function of a normal variable.
_NODES, _NODE_WEIGHTS = np.array([-1.0, 0.0, 1.0]) * np.sqrt(3), np.array([1.0, 4.0, 1.0]) / 6


class InputScales:
    """Standardised views of the inputs: as they are and, with a `warp`, as logarithms too.

    The likelihood gives each view of each input its own length scale, and so learns how far to warp that input.
    """

    def __init__(self, X: np.ndarray, warp: str) -> None:
        self.warp = warp
        low, high = X.min(axis=0), X.max(axis=0)
        two_valued = ((low == X) | (high == X)).all(axis=0)
        self.logged = (low >= 0) & ~two_valued
        self.shift = np.where(low > 0, 0.0, 0.1 * X.mean(axis=0))[self.logged]
        self.floor = (low[self.logged] + self.shift) / 2
        views = self._raw(X)
        self.centre = views.mean(axis=2, keepdims=True)
        # By its range, a rare category stays as near to the other rows as a common one.
        spread = np.where(two_valued, np.ptp(views, axis=2) / 2, views.std(axis=2))
        self.spread = np.where(high > low, np.maximum(spread, 1e-300), np.inf)[:, :, None]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """Shape (views, inputs, rows)."""
        return (self._raw(X) - self.centre) / self.spread

    def _raw(self, X: np.ndarray) -> np.ndarray:
        views = np.empty((1 if self.warp == "none" else 2, *X.T.shape))
        views[:] = X.T
        if self.warp == "log":
            shifted = X[:, self.logged] + self.shift
            # Below the floor the logarithm goes on as its tangent, so that zero and negative values stay finite.
            tangent = np.minimum(shifted - self.floor, 0) / self.floor
            views[1, self.logged] = (np.log(np.maximum(shifted, self.floor)) + tangent).T
        return views


class TargetScale:
    """The Box-Cox family, from a logarithm (power 0) to the target as it is (power 1).

    Dividing by the geometric mean first makes the Jacobian the same at every power, so likelihoods can be compared.
    """

    def __init__(self, y: np.ndarray) -> None:
        self.shift = 0.0 if y.min() > 0 else 0.1 * (y.std() or 1.0) - y.min()
        self.unit = np.exp(np.log(y + self.shift).mean())

    def forward(self, y: np.ndarray, power: float) -> tuple[np.ndarray, np.ndarray]:
        """The transformed target, and its derivative by the power."""
        logs = np.log((y + self.shift) / self.unit)
        if power < 1e-6:
            return logs, logs**2 / 2
        z = np.expm1(power * logs) / power
        return z, ((1 + power * z) * logs - z) / power

    def mean(self, z: np.ndarray, noise_sd: float, power: float) -> np.ndarray:
        """The mean target when its transform is normal around `z`; the plain inverse would give the lower median."""
        nodes = z[:, None] + noise_sd * _NODES
        if power == 1:
            ratios = 1 + nodes
        else:
            ratios = np.exp(nodes) if power < 1e-6 else np.maximum(1 + power * nodes, 0) ** (1 / power)
        return ratios @ _NODE_WEIGHTS * self.unit - self.shift

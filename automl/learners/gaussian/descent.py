"""Newton's method with damping and bounds, for a loss whose curvature is known roughly."""

from typing import Protocol

import numpy as np

# In log likelihood. Further steps would move the parameters by a small part of their own uncertainty.
_ENOUGH = 0.3
_LONGEST_STEP = 2.0
_MOST_DAMPING = 1e6


class Objective(Protocol):
    low: np.ndarray
    high: np.ndarray

    def loss(self, theta: np.ndarray) -> float: ...

    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the curvature where `loss` was last asked."""


def descend(objective: Objective, theta: np.ndarray, max_iter: int) -> np.ndarray:
    """SciPy's bounded methods either ignore the curvature or need several times as many steps."""
    loss, damping = objective.loss(theta), 1.0
    for _ in range(max_iter):
        gradient, curvature = objective.slopes()
        low, high = np.clip([objective.low - theta, objective.high - theta], -_LONGEST_STEP, _LONGEST_STEP)
        while True:
            step = _bounded_step(gradient, curvature + damping * np.eye(len(theta)), low, high)
            trial = np.clip(theta + step, objective.low, objective.high)
            if (gain := loss - objective.loss(trial)) > 0:
                break
            if (damping := 6 * damping + 1) > _MOST_DAMPING:
                return theta
        theta, loss = trial, loss - gain
        foreseen = -step @ (gradient + curvature @ step / 2)
        if max(gain, foreseen) < _ENOUGH:
            break
        damping = damping / 3 if gain > 0.7 * foreseen else damping if gain > 0.3 * foreseen else 2 * damping + 0.5
    return theta


def _bounded_step(gradient: np.ndarray, curvature: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whatever would cross a bound is held there, and the rest is solved again."""
    step, free = np.zeros(len(gradient)), np.where(gradient > 0, low < 0, high > 0)
    while True:
        step[free] = 0
        step[free] = -np.linalg.solve(curvature[np.ix_(free, free)], (gradient + curvature @ step)[free])
        crossed = (step < low) | (step > high)
        if not crossed.any():
            return step
        step, free = step.clip(low, high), free & ~crossed

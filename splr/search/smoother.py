"""A smooth additive model for the equation to follow where no few bends explain the data.

Each variable gets a slope, a few hinges (gentle curvature, which extrapolates) and a run of ramps (a random walk,
which is flat beyond the data). Each of the three has a Gaussian prior whose variance is set by the evidence
(MacKay 1992) and pulled towards that of its kind on the other variables.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, lapack
from scipy.sparse import csr_array

from splr.search.candidates import grid_knots
from splr.search.kernels import ABOVE, LINEAR
from splr.search.least_squares import Fit, System, normal_equations
from splr.search.problem import Piece, Problem

SLOPE, HINGE, RAMP = range(3)
MOST_RAMPS = 20
MOST_HINGES = 5
ALL_RAMPS = 160
ROUNDS = 3
#: Each round goes this many times as far as MacKay's update, which creeps, and so does the work of two.
STRIDE = 1.5
#: How many well-determined coefficients the pull towards the common variance is worth.
POOLING = 4.0


def _steadying(problem: Problem, predicted: np.ndarray) -> np.ndarray:
    """Factors on the weights that fall as the scatter grows, so that a few huge rows cannot steer the fit."""
    w, sizes = problem.w, np.abs(problem.y - predicted)
    typical, centred = (w @ sizes) / w.sum() + 1e-12, predicted - (w @ predicted) / w.sum()
    trend = (w * centred) @ sizes / ((w * centred) @ centred + 1e-12)
    factors = 1 / np.maximum(typical + trend * centred, 0.4 * typical)
    return factors * (w.sum() / (w @ factors))


class Smoother(NamedTuple):
    pieces: list[Piece]
    mixing: csr_array  #: features x pieces
    group: np.ndarray  #: by feature: kind * variables + variable

    @classmethod
    def over(cls, ordered: list[np.ndarray], edge: int) -> "Smoother":
        """Lay out the features, given each variable's sorted values."""
        variables = len(ordered)
        continuous = sum(bool(x.searchsorted(x[0], "right") < x.searchsorted(x[-1])) for x in ordered)
        ramps = int(np.clip(ALL_RAMPS // max(continuous, 1), 2, MOST_RAMPS))
        pieces: list[Piece] = []
        blocks, group = [], []
        for variable, x in enumerate(ordered):
            ends = grid_knots(x, ramps + 1)
            if len(ends) <= 2:
                pieces.append(Piece(variable, LINEAR))
                blocks.append(np.array([[2 / (ends[-1] - ends[0])]]))
                group.append(variable)
                continue
            inner = ends[1:-1][(ends[1:-1] >= x[edge - 1]) & (ends[1:-1] <= x[-edge])]
            bends = grid_knots(inner, MOST_HINGES) if len(inner) else inner
            pieces += [Piece(variable, LINEAR), *(Piece(variable, ABOVE, knot) for knot in ends.tolist())]
            unit = np.eye(len(ends) + 1)
            hinges = unit[1 + ends.searchsorted(bends)] - (bends < x[len(x) // 2])[:, None] * unit[0]
            rises = (unit[1:-1] - unit[2:]) / np.diff(ends)[:, None]
            blocks.append(np.vstack([unit[:1], hinges / np.sqrt(max(len(hinges), 1)), rises / np.sqrt(len(rises))]))
            kinds = [SLOPE] + [HINGE] * len(hinges) + [RAMP] * len(rises)
            group += [kind * variables + variable for kind in kinds]
        return cls(pieces, csr_array(block_diag(*blocks)), np.array(group))

    def fit(self, problem: Problem, pilot: np.ndarray) -> Fit:
        """If the scatter grows with the `pilot` predictions, the mean of a plain fit and one that allows for it."""
        systems, steadying = [self._system(problem)], _steadying(problem, pilot)
        if steadying.max() >= 2 * steadying.min():
            systems.append(self._system(replace(problem, w=problem.w * steadying)))
        weights = [_solve(system, self._ridge(system, problem))[0] for system in systems]
        intercepts = [system.y_centre - own @ system.centres for system, own in zip(systems, weights, strict=True)]
        return Fit(self.pieces, np.mean(weights, axis=0) @ self.mixing, float(np.mean(intercepts)))

    def _system(self, problem: Problem) -> System:
        """Of the features."""
        own, mixing = normal_equations(problem, self.pieces), self.mixing
        return own._replace(gram=mixing @ (mixing @ own.gram).T, cross=mixing @ own.cross, centres=mixing @ own.centres)

    def _ridge(self, system: System, problem: Problem) -> np.ndarray:
        """By feature: the noise's variance over the prior's."""
        spread, variables = system.total / problem.rows + 1e-12, len(problem.rules)
        prior = np.full((3, variables), spread / variables)
        prior[RAMP] *= 0.1
        ridge = 0.3 * spread / prior.ravel()[self.group]
        for _ in range(ROUNDS):
            weights, factor = _solve(system, ridge)
            root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            determined = np.maximum(1 - ridge * np.einsum("ij,ij->j", root, root), 0)
            error = system.total - weights @ (system.cross + ridge * weights)
            noise = max(error / max(problem.rows - 1 - determined.sum(), 1), 1e-6 * spread)
            counts = np.bincount(self.group, determined, prior.size).reshape(prior.shape)
            squares = np.bincount(self.group, weights**2, prior.size).reshape(prior.shape)
            common = ((squares / prior).sum(axis=1) + 1e-9) / (counts.sum(axis=1) + 1e-9) / (1 / prior).mean(axis=1)
            updated = (squares + POOLING * common[:, None]) / (counts + POOLING)
            prior = np.clip(prior * (updated / prior) ** STRIDE, 1e-8 * spread, 100 * spread)
            ridge = noise / prior.ravel()[self.group]
        return ridge


def _solve(system: System, ridge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights, and the Cholesky factor."""
    matrix = system.gram.copy()
    matrix.flat[:: len(matrix) + 1] += ridge
    factor = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)[0]
    return lapack.dpotrs(factor, system.cross, lower=True)[0], factor

"""How well a specimen's line is known, although neighbouring readings err alike.

A thousand such readings are not a thousand pieces of evidence. The errors are taken for jitter plus autoregressive
drift, whose cosine transform has independent terms. One curve cannot settle how strong and how slow the drift is, so
the limits are averaged over all likely drifts, each weighted by its restricted likelihood (Harville 1974).
"""

import numpy as np
from scipy.fft import dct
from scipy.optimize import brentq
from scipy.special import softmax, stdtr, stdtrit

#: The slowest waves of the residuals, which alone say much about drift.
WAVES = 256
#: The drift's power over the jitter's in the slowest waves.
STRENGTHS = np.geomspace(0.5, 1e5, 16)
#: The slowest drift lasts this share of the test. Anything slower cannot be told from the curve's shape.
SLOWEST = 0.15
#: Before the readings are seen: the chance that there is no drift.
NO_DRIFT = 0.8
SPARE_BLOCKS = 6  # Blocks beyond the number of parameters: the degrees of freedom of the noise.


def blocks(readings: int, n_knots: int) -> np.ndarray:
    """The block of each reading."""
    return np.arange(readings) * min(2 * n_knots + 2 + SPARE_BLOCKS, readings) // readings


def block_scatter(residuals: np.ndarray, n_knots: int) -> float:
    """The sum of squares of the residuals' block means."""
    block = blocks(len(residuals), n_knots)
    return float((np.bincount(block, residuals) ** 2 / np.bincount(block)).sum())


def margins(x: np.ndarray, residuals: np.ndarray, knots: np.ndarray, slopes: np.ndarray, coverage: float) -> np.ndarray:
    """Half the interval of the knots' x, then the knots' y, then the slopes; NaN if a segment has too few readings.

    Near the fit the segments are separate straight lines and a knot is where two of them cross, so each quantity is
    a weighted sum of the readings.
    """
    segment, count = np.searchsorted(knots, x), len(slopes)
    rows = np.bincount(segment, minlength=count)
    centres = np.bincount(segment, x, count) / np.maximum(rows, 1)
    offsets = x - centres[segment]
    squares = np.bincount(segment, offsets**2, count)
    if len(x) <= 2 * count or not squares.all() or not np.diff(slopes).all():
        return np.full(3 * count - 2, np.nan)

    def slope(place: int) -> np.ndarray:
        return (segment == place) * offsets / squares[place]

    def height(place: int, at: float) -> np.ndarray:
        return (segment == place) / rows[place] + (at - centres[place]) * slope(place)

    across, up = [], []
    for place, knot in enumerate(knots):
        left, right, turn = height(place, knot), height(place + 1, knot), slopes[place + 1] - slopes[place]
        across.append((left - right) / turn)
        up.append((slopes[place + 1] * left - slopes[place] * right) / turn)
    tilts = [slope(place) for place in range(count)]
    lines = np.array([*tilts, *(segment == place for place in range(count))])
    return _margins_of_sums(np.array([*across, *up, *tilts]), lines, residuals, coverage)


def _spectra(readings: int) -> tuple[np.ndarray, np.ndarray]:
    """Noises x waves: the variance of each wave, with the jitter's as 1. Then each noise's prior probability."""
    decays = np.exp(-1 / np.geomspace(0.5, max(SLOWEST * readings, 1), 12))[:, None]
    cosines = np.cos(np.pi * np.arange(min(readings, WAVES)) / readings)
    drifts = (STRENGTHS[:, None, None] * (1 - decays) ** 2 / (1 - 2 * decays * cosines + decays**2)).reshape(
        -1, len(cosines)
    )
    prior = np.append(NO_DRIFT, np.full(len(drifts), (1 - NO_DRIFT) / len(drifts)))
    return 1 + np.vstack([np.zeros(len(cosines)), drifts]), prior


def _margins_of_sums(weights: np.ndarray, lines: np.ndarray, residuals: np.ndarray, coverage: float) -> np.ndarray:
    """For each row of `weights`, of that sum of the readings. The rows of `lines` were fitted to give `residuals`."""
    if not residuals.any():
        return np.zeros(len(weights))
    spectra, prior = _spectra(len(residuals))
    waves, size = spectra.shape[1], np.abs(residuals).max()
    columns = np.linalg.qr(dct(np.vstack([lines, residuals / size]), norm="ortho")[:, :waves].T)
    # The last pivot of each factor is the root of that noise's generalised least-squares error.
    pivots = np.linalg.cholesky(columns.Q.T / spectra[:, None] @ columns.Q).diagonal(axis1=1, axis2=2)
    freedom = waves - len(lines)
    evidence = -np.log(spectra).sum(axis=1) / 2 - np.log(pivots[:, :-1]).sum(axis=1) - freedom * np.log(pivots[:, -1])
    chances = softmax(evidence + np.log(prior))
    powers = dct(weights, norm="ortho") ** 2
    variances = powers[:, :waves] @ spectra.T + powers[:, waves:].sum(axis=1, keepdims=True) * spectra[:, -1]
    level, unit = (1 + coverage) / 2, size * abs(columns.R[-1, -1]) / np.sqrt(freedom)

    def margin(errors: np.ndarray) -> float:
        scale, reach = errors.min(), stdtrit(freedom, level)
        widest = 2 * reach * errors.max() / scale
        return scale * brentq(lambda at: chances @ stdtr(freedom, at * scale / errors) - level, 0, widest)

    return unit * np.array([margin(errors) for errors in np.sqrt(variances) * pivots[:, -1]])

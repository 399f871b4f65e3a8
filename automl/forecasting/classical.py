"""The forecasts that need no learner: the naive ones, and statsmodels' exponential smoothing and ARIMA."""

from typing import Any

import numpy as np
import pandas as pd

from automl.forecasting.stage import Stage

# Longer seasons make the state too large to fit in good time; their average profile is taken out first instead.
_LONGEST_ARIMA_SEASON = 12
_LONGEST_SMOOTHED_SEASON = 24
_MOST_LEARNT = 1_000
_KPSS_AT_5_PERCENT = 0.463


def last_value(stage: Stage) -> np.ndarray:
    return np.repeat(stage.past[stage.origins, None], stage.steps, axis=1)


def last_season(stage: Stage) -> np.ndarray:
    """The latest known value at the same point of the season."""
    return stage.past[_a_season_back(stage)]


def last_season_with_growth(stage: Stage) -> np.ndarray:
    """Last season's value plus the mean rise, from one season to the next, over the latest season."""
    season, source = stage.season(1), _a_season_back(stage)
    rises = pd.Series(stage.scaled).diff(season).rolling(max(season, 8), min_periods=1).mean().fillna(0).to_numpy()
    return stage.restore(stage.scaled[source] + rises[stage.origins, None] * (stage.targets - source) / season)


def _a_season_back(stage: Stage) -> np.ndarray:
    season = stage.season(1)
    return stage.origins[:, None] + 1 - season + np.arange(stage.steps) % season


def exponential_smoothing(stage: Stage) -> np.ndarray:
    """Additive errors, a season if an F test finds one, and the trend (none, damped or straight) chosen by AICc."""
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    series, profile, season = _seasonally_adjusted(stage, _LONGEST_SMOOTHED_SEASON)
    start = max(0, stage.learnt - _MOST_LEARNT)
    trends: list[dict[str, Any]] = [{}, {"trend": "add", "damped_trend": True}, {"trend": "add"}]
    forms = [trend | ({"seasonal": "add", "seasonal_periods": season} if season > 1 else {}) for trend in trends]
    fits = [ETSModel(series[start : stage.learnt], **form).fit(disp=False, maxiter=60) for form in forms]
    best = int(np.argmin([_aicc(fit) for fit in fits]))
    run = ETSModel(series[start:], **forms[best]).smooth(fits[best].params)
    at, ahead = stage.origins[:, None] - start, np.arange(1, stage.steps + 1)
    paths = run.level[at] + profile
    if "trend" in forms[best]:
        paths = paths + run.slope[at] * np.cumsum(getattr(run, "damping_trend", 1.0) ** ahead)
    if "seasonal" in forms[best]:
        paths = paths + run.season[at + 1 - season + (ahead - 1) % season]
    return stage.restore(paths)


def arima(stage: Stage) -> np.ndarray:
    """Differences by an F test of the season and a KPSS test, then the orders by AICc from a short list."""
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    series, profile, season = _seasonally_adjusted(stage, _LONGEST_ARIMA_SEASON)
    start = max(0, stage.learnt - _MOST_LEARNT)
    learning = series[start : stage.learnt]
    seasonal = season > 1
    d = int(_wanders(learning[season:] - learning[:-season] if seasonal else learning) or _wanders(learning))
    forms = [
        {
            "order": (p, d, q),
            "seasonal_order": (0, 1, 1, season) if seasonal else (0, 0, 0, 0),
            "trend": trend,
            "concentrate_scale": True,
        }
        for p, q in ((0, 1), (1, 1), (2, 1))
        for trend in (["n"] if seasonal and d else ["n", "c"] if d else ["c"])
    ]
    # Each search stops at two parts in a million of the likelihood, far below what AICc can tell apart.
    models = (SARIMAX(learning, simple_differencing=True, **form) for form in forms)
    fits = [model.fit(disp=False, cov_type="none", factr=1e10) for model in models]
    best = int(np.argmin([_aicc(fit) for fit in fits]))
    run = SARIMAX(series[start:], **forms[best]).filter(fits[best].params, cov_type="none").filter_results
    state, paths = run.predicted_state[:, stage.origins + 1 - start], []
    for _ in range(stage.steps):
        paths.append(run.design[0, :, 0] @ state)
        state = run.transition[:, :, 0] @ state + run.state_intercept[:, :1]
    return stage.restore(np.column_stack(paths) + profile)


def _aicc(fit: Any) -> float:
    return float(np.nan_to_num(fit.aicc, nan=np.inf))


def _wanders(series: np.ndarray) -> bool:
    """The KPSS test: do the partial sums stray further than those of a series with a steady mean?"""
    # statsmodels has this test, but no way to call it that is quiet in both 0.14 and 0.15.
    n, centred = len(series), series - series.mean()
    window = 1 + int(3 * np.sqrt(n) / 13)
    long_run_variance = (np.convolve(centred, np.ones(window)) ** 2).sum() / (n * window)
    return bool((centred.cumsum() ** 2).sum() > _KPSS_AT_5_PERCENT * n**2 * long_run_variance)


def _is_seasonal(series: np.ndarray, season: int) -> bool:
    """An F test, at 5 %, of whether the change from one period to the next depends on the point of the season."""
    from scipy.stats import f_oneway

    changes = np.diff(series)
    return bool(f_oneway(*(changes[phase::season] for phase in range(season))).pvalue < 0.05)


def _seasonally_adjusted(stage: Stage, longest: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The scaled series, the profile to add back to its forecasts, and the season left for the model to handle."""
    season = stage.season(2)
    if season <= longest:
        found = season > 1 and _is_seasonal(stage.scaled[: stage.learnt], season)
        return stage.scaled, np.zeros(stage.targets.shape), season if found else 1
    profile = seasonal_profile(stage.scaled[: stage.learnt], season)
    return stage.scaled - profile[np.arange(len(stage.scaled)) % season], profile[stage.targets % season], 1


def seasonal_profile(series: np.ndarray, season: int) -> np.ndarray:
    """The mean departure from the moving average at each point of the season, without the waves that noise explains."""
    departures = pd.Series(series - pd.Series(series).rolling(season, center=True).mean())
    phases = departures.groupby(np.arange(len(series)) % season)
    waves = np.fft.rfft(phases.mean().to_numpy())
    noise = np.nan_to_num(season * (phases.var() / phases.count()).mean())
    waves *= np.maximum(1 - 2 * noise / np.maximum(np.abs(waves) ** 2, 1e-300), 0)
    waves[0] = 0
    return np.fft.irfft(waves, season)

import numpy as np
import pandas as pd
import pytest

from automl.forecasting import classical
from automl.forecasting.backtest import Backtest
from automl.forecasting.history import History
from automl.forecasting.intervals import limits


@pytest.mark.parametrize(("periods", "growing"), [(24, False), (120, False), (120, True)])
def test_intervals_hold_as_often_as_they_claim_at_every_step(periods, growing):
    rng, dates, none = np.random.default_rng(0), pd.date_range("2000", periods=periods + 6), pd.DataFrame()
    held = []
    for _ in range(400):
        walk = rng.normal(size=periods + 6).cumsum()
        values = np.exp(walk / 5) if growing else walk - 100
        backtest = Backtest.of(History(dates, values[:periods], np.ones(periods, bool), none, none, "daily", ()), 6)
        paths = backtest.joined([classical.last_value(stage) for stage in backtest.stages])
        lower, upper = limits(backtest, paths, backtest.stages[-1], 0.9)
        held.append((lower[0] <= values[periods:]) & (values[periods:] <= upper[0]))
    np.testing.assert_allclose(np.mean(held, axis=0), 0.9, atol=0.05)


def test_intervals_follow_calm_and_rough_spells():
    rng, none, periods = np.random.default_rng(0), pd.DataFrame(), 4000
    rough = np.arange(periods) % 240 < 120
    values = (rng.normal(size=periods) * np.where(rough, 3, 1)).cumsum() - 1000
    dates = pd.date_range("2000", periods=periods + 1, freq="h")
    backtest = Backtest.of(History(dates, values, np.ones(periods, bool), none, none, "hourly", ()), 1)
    paths = backtest.joined([classical.last_value(stage) for stage in backtest.stages])
    stages = backtest.stages[-5:-1]
    lower, upper = np.hstack([limits(backtest, paths, stage, 0.9) for stage in stages])[..., 0]
    targets = np.concatenate([stage.targets[:, 0] for stage in stages])
    held = (lower <= values[targets]) & (values[targets] <= upper)
    np.testing.assert_allclose([held[rough[targets]].mean(), held[~rough[targets]].mean()], 0.9, atol=0.05)


def test_an_interval_knows_nothing_after_its_origin():
    none, dates = pd.DataFrame(), pd.date_range("2000", periods=203)
    values, found = np.random.default_rng(0).normal(size=200), []
    for later in (1, 50):
        changed = np.where(np.arange(200) > 190, later * values, values)
        backtest = Backtest.of(History(dates, changed, np.ones(200, bool), none, none, "daily", ()), 3)
        paths = backtest.joined([classical.last_value(stage) for stage in backtest.stages])
        found.append(limits(backtest, paths, backtest.stages[-2], 0.9)[1])
    before = backtest.stages[-2].origins <= 190
    assert before.any()
    np.testing.assert_array_equal(found[0][before], found[1][before])
    assert (found[0][~before] != found[1][~before]).all()

"""Rolling the origin forward: first to choose a model, then to test it, and last to forecast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from automl.forecasting.history import History
from automl.forecasting.stage import Stage

TEST_SHARE = 0.3
_CHOICE_STAGES, _TEST_STAGES = 3, 4
_FEWEST_CHOICE_ORIGINS, _MOST_CHOICE_ORIGINS = 4, 750
_LONGEST_REACH = 200
_LONG_HISTORY = 2_000


@dataclass(frozen=True, eq=False)
class Backtest:
    """Which forecasts are made, and which of them count for what.

    A model's *paths* are an (origins, steps) array with a row for every origin in turn. The last row is the real
    forecast and runs to the `horizon`; the others are blank beyond the `reach`, the longest step that the history is
    long enough to test.
    """

    history: History
    horizon: int
    reach: int
    first_origin: int
    test_start: int

    @classmethod
    def of(cls, history: History, horizon: int) -> "Backtest":
        n = len(history.values)
        test_start = n - round(TEST_SHARE * n)
        latest = test_start - _FEWEST_CHOICE_ORIGINS - 1
        # A forecast from less than one whole season says nothing about the seasonal models.
        season = max((length for length in history.seasons if length - 1 <= latest), default=1)
        earliest = min(max(season - 1, 5), latest)
        reach = min(horizon, n // 5, _LONGEST_REACH, test_start - _FEWEST_CHOICE_ORIGINS - earliest)
        if (yearly := history.yearly_from) is not None and yearly < 0.8 * test_start:
            earliest, reach = yearly, min(reach, (test_start - yearly) // 2)
        first_origin = max(earliest, min((test_start - reach) // 2, test_start - 2 * reach - _FEWEST_CHOICE_ORIGINS))
        first_origin = max(first_origin, test_start - reach - _MOST_CHOICE_ORIGINS)
        return cls(history, horizon, reach, first_origin, test_start)

    @property
    def first_test_origin(self) -> int:
        """Where the first test period is forecast from. Choices rest on the values up to here and no later."""
        return self.test_start - self.reach

    @cached_property
    def origins(self) -> np.ndarray:
        return np.arange(self.first_origin, len(self.history.values))

    @cached_property
    def stages(self) -> list[Stage]:
        """Models are fitted again at the start of each stage, and fed each new value in between."""
        choice, test = np.split(self.origins[:-1], [self.first_test_origin - self.first_origin])
        # After a long history, the few periods of the choice would hardly change a fit.
        refits = 1 if self.first_origin > _LONG_HISTORY else _CHOICE_STAGES
        parts = [*np.array_split(choice, refits), *np.array_split(test, _TEST_STAGES)]
        rolled = [Stage(self.history, origins, self.reach) for origins in parts if len(origins)]
        return [*rolled, Stage(self.history, self.origins[-1:], self.horizon)]

    @cached_property
    def targets(self) -> np.ndarray:
        return self.origins[:, None] + np.arange(1, self.reach + 1)

    @cached_property
    def actual(self) -> np.ndarray:
        """What each forecast within the reach should have said; NaN where that is not known or was filled in."""
        values = np.where(self.history.observed, self.history.values, np.nan)
        return np.append(values, np.full(self.reach, np.nan))[self.targets]

    def known_at(self, origin: int) -> np.ndarray:
        """Which forecasts within the reach could be checked by then."""
        return (self.targets <= origin) & ~np.isnan(self.actual)

    def rows(self, stage: Stage) -> slice:
        return slice(stage.origins[0] - self.first_origin, stage.origins[-1] - self.first_origin + 1)

    def joined(self, parts: list[np.ndarray]) -> np.ndarray:
        """One model's paths from those of each stage."""
        paths = np.full((len(self.origins), self.horizon), np.nan)
        for stage, part in zip(self.stages, parts, strict=True):
            paths[self.rows(stage), : stage.steps] = part
        return self.floored(paths)

    def floored(self, paths: np.ndarray) -> np.ndarray:
        """No forecast is negative unless the series has been, by its origin."""
        never_negative = np.minimum.accumulate(self.history.values)[self.origins] >= 0
        return np.maximum(paths, np.where(never_negative, 0, -np.inf)[:, None])

    def is_complete(self, paths: np.ndarray) -> bool:
        return bool(np.isfinite(paths[:, : self.reach]).all() and np.isfinite(paths[-1]).all())


def useful_length(horizon: int) -> int:
    """The most periods worth keeping: the work grows with periods times steps, and the distant past adds little."""
    return min(10_000, max(2_000, 100_000 // horizon))

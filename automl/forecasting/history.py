"""From a planner's sheet to one row a period, in order, with repeats and gaps dealt with."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from automl.forecasting.dates import Calendar, infer_calendar, name_dates, read_dates
from splr.errors import InputError

REPEAT_REMEDIES = ("mean", "sum", "last")
GAP_REMEDIES = ("fill", "zero")
FEWEST_PERIODS = 12
_SEASONS_FOR_A_FILL = 4
_YEARS_TO_SEE_A_WAVE = 1.5


@dataclass(frozen=True, eq=False)
class History:
    """A regular series. `dates` and the drivers run `horizon` periods past `values`.

    `observed` is False where a value was filled in. Row t of `lagged` holds the drivers as they stood `horizon`
    periods before t, so nothing in it is news to a forecast of t.
    """

    dates: pd.DatetimeIndex
    values: np.ndarray
    observed: np.ndarray
    known: pd.DataFrame
    lagged: pd.DataFrame
    frequency: str
    seasons: tuple[int, ...]
    notes: tuple[str, ...] = ()

    @property
    def years(self) -> np.ndarray:
        return ((self.dates - self.dates[0]) / pd.Timedelta(days=365.25)).to_numpy()

    @property
    def yearly_from(self) -> int | None:
        """How many periods it takes to see a yearly wave; None if the year is already a season, or is out of sight."""
        years = self.years[: len(self.values)]
        if years[-1] < _YEARS_TO_SEE_A_WAVE or len(years) / years[-1] < 100:
            return None
        return int(np.searchsorted(years, _YEARS_TO_SEE_A_WAVE))

    def latest(self, count: int) -> "History":
        """Only the last `count` periods of the past."""
        start = max(0, len(self.values) - count)
        cut = {name: getattr(self, name)[start:] for name in ("dates", "values", "observed")}
        drivers = {name: getattr(self, name).iloc[start:].reset_index(drop=True) for name in ("known", "lagged")}
        return replace(self, **cut, **drivers)


def read_history(
    table: pd.DataFrame,
    date: Hashable | Sequence[Hashable],
    target: Hashable,
    horizon: int = 1,
    drivers: Sequence[Hashable] | None = None,
    known: Sequence[Hashable] = (),
    repeated: str | None = None,
    gaps: str | None = None,
) -> History:
    """Sort the rows onto their calendar. Raises InputError naming any repeats or gaps that have no remedy given."""
    date_columns, known = _listed(date), _listed(known)
    names = _driver_names(table, date_columns, target, None if drivers is None else _listed(drivers), known)
    for what, remedy, remedies in (("repeated dates", repeated, REPEAT_REMEDIES), ("gaps", gaps, GAP_REMEDIES)):
        if remedy is not None and remedy not in remedies:
            raise InputError(f"There is no remedy {remedy!r} for {what}. Choose from: {', '.join(remedies)}.")
    table = table.reset_index(drop=True)
    rows, dates = table[names].copy(), read_dates(table, date_columns)
    rows[target] = _numbers(table[target])
    if undated := int((dates.isna() & rows[target].notna()).sum()):
        raise InputError(f"{target} has a value but no date in {undated:,} of the rows. Date them or remove them.")
    rows, dates = rows[dates.notna()], pd.DatetimeIndex(dates.dropna())
    calendar = infer_calendar(dates, horizon)
    notes = [] if dates.is_monotonic_increasing else ["The rows were sorted by date."]
    rows = _one_row_a_period(rows, dates, calendar, target, repeated, notes)

    given = rows.index[rows[target].notna()]
    if len(given) < FEWEST_PERIODS:
        raise InputError(f"{target} has values for {len(given)} periods; a forecast needs at least {FEWEST_PERIODS}.")
    rows = rows.reindex(range(given[0], given[-1] + 1 + horizon)).reset_index(drop=True)
    periods = calendar.periods[given[0] : given[-1] + 1 + horizon]
    values, observed = _without_gaps(rows[target].to_numpy()[:-horizon], periods, calendar, gaps, notes)
    for name in known:
        if (blank := rows[name].iloc[-horizon:].isna().to_numpy()).any():
            raise InputError(
                f"{name} is marked as known in advance but has no value for {name_dates(periods[-horizon:][blank])}. "
                f"Add a row for each such date with {name} filled in and {target} blank, shorten the horizon, "
                "or unmark it."
            )
    inputs = rows[names].replace([np.inf, -np.inf], np.nan)
    lagged = inputs.drop(columns=known).ffill().shift(horizon)
    return History(periods, values, observed, inputs[known], lagged, calendar.frequency, calendar.seasons, tuple(notes))


def _listed(names: Hashable | Sequence[Hashable]) -> list[Hashable]:
    return list(dict.fromkeys(names)) if isinstance(names, list | tuple | pd.Index) else [names]


def _driver_names(
    table: pd.DataFrame, date: list[Hashable], target: Hashable, drivers: list[Hashable] | None, known: list[Hashable]
) -> list[Hashable]:
    if table.columns.has_duplicates:
        raise InputError(f"Two columns are named {table.columns[table.columns.duplicated()][0]}. Rename one.")
    for name in (*date, target, *(drivers or ()), *known):
        if name not in table.columns:
            raise InputError(f"There is no column {name!r}. The columns are: {', '.join(map(str, table.columns))}.")
    if len(date) not in (1, 2) or target in date:
        raise InputError("Choose one date column, or a year column and a month column, and a different target.")
    if clash := [name for name in (*(drivers or ()), *known) if name == target or name in date]:
        raise InputError(f"{clash[0]} is the target or the date, so it cannot also be a driver. Leave it out.")
    if drivers is None:
        drivers = [
            name for name in table.select_dtypes(exclude=["datetime", "datetimetz"]) if name not in (*date, target)
        ]
    return list(dict.fromkeys([*drivers, *known]))


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if (wrong := column.notna() & ~np.isfinite(numbers)).any() or pd.api.types.is_datetime64_any_dtype(column):
        example = column[wrong].iloc[0] if wrong.any() else column.iloc[0]
        raise InputError(f"{column.name} must hold numbers to be forecast, but it has {str(example)!r}. Correct it.")
    return numbers


def _one_row_a_period(
    rows: pd.DataFrame,
    dates: pd.DatetimeIndex,
    calendar: Calendar,
    target: Hashable,
    remedy: str | None,
    notes: list[str],
) -> pd.DataFrame:
    rows = rows.set_axis(calendar.places).iloc[np.argsort(dates, kind="stable")]
    if not rows.index.has_duplicates:
        return rows
    repeats = name_dates(calendar.periods[rows.index[rows.index.duplicated()].unique()])
    if remedy is None:
        raise InputError(
            f"The data are {calendar.frequency}, but these dates have more than one row: {repeats}. Correct them, or "
            'choose how to join repeated dates: "sum" (parts of one total), "mean" or "last" (a correction).'
        )
    notes.append(f"Rows with the same date were merged, taking the {remedy}: {repeats}.")
    periods = rows.groupby(level=0)
    merged = periods.last()
    if remedy != "last":
        numeric = rows.select_dtypes("number").columns
        merged[numeric] = periods[numeric].mean()
    if remedy == "sum":
        merged[target] = periods[target].sum(min_count=1)
    return merged


def _without_gaps(
    values: np.ndarray, periods: pd.DatetimeIndex, calendar: Calendar, remedy: str | None, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """The values with no blank among them, and which of them count as observed."""
    observed = ~np.isnan(values)
    if observed.all():
        return values, observed
    missing = name_dates(periods[: len(values)][~observed])
    if remedy is None:
        raise InputError(
            f"The data are {calendar.frequency}, but these periods have no value: {missing}. Add them, or choose "
            'how to treat gaps: "fill" (estimate each from the periods before it) or "zero" (there was no demand).'
        )
    if remedy == "zero":
        notes.append(f"Periods without a value were taken as zero: {missing}.")
        return np.nan_to_num(values), np.ones(len(values), dtype=bool)
    if observed.mean() < 0.5:
        raise InputError(
            f"Most periods have no value, too many to fill: {missing}. Look for a mistyped date, or total the rows by "
            "week or month."
        )
    notes.append(f"Periods without a value were estimated from earlier ones, and are never scored: {missing}.")
    return _filled(values, calendar.seasons[0] if calendar.seasons else len(values)), observed


def _filled(values: np.ndarray, season: int) -> np.ndarray:
    """Each blank is the value before it plus the usual change at that point of the season, within the range so far.

    Interpolating would carry the value after a gap back into forecasts made before it.
    """
    values, low, high = values.copy(), np.fmin.accumulate(values), np.fmax.accumulate(values)
    for gap in np.flatnonzero(np.isnan(values)):
        earlier = np.arange(gap - season, 0, -season)[:_SEASONS_FOR_A_FILL]
        change = np.mean(values[earlier] - values[earlier - 1]) if len(earlier) else 0.0
        values[gap] = np.clip(values[gap - 1] + change, low[gap], high[gap])
    return values

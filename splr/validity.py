"""The range of validity: what each input looked like in the rows that a model learnt from."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from splr.errors import InputError
from splr.records import read_record
from splr.threads import in_threads, row_blocks

#: Rows whose minima and maxima are taken while they are in the processor's cache.
BLOCK = 32_768


def level_text(value: object) -> str:
    """A category as text. The code 3 is "3" whether or not a blank has made its column floating-point."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def refuse_infinite(name: str, values: np.ndarray) -> None:
    if count := np.count_nonzero(np.isinf(values)):
        raise InputError(f"{name!r} has infinity in {count} of its rows. Correct those cells or leave them blank.")


@dataclass(frozen=True)
class InputRange:
    """One input's tested range, or its tested levels."""

    name: str
    kind: Literal["number", "category"]
    low: float | None = None  # None for a category, and for a column that was always blank.
    high: float | None = None
    levels: tuple[str, ...] = ()
    blanks: bool = False

    def __post_init__(self) -> None:
        if (self.low is None) != (self.high is None) or (self.low or 0) > (self.high or 0):
            raise ValueError(f"the range of {self.name!r} does not run from low to high")

    @classmethod
    def of(cls, name: str, column: pd.Series | np.ndarray) -> Self:
        if not pd.api.types.is_numeric_dtype(column.dtype):
            distinct = np.asarray(pd.unique(column), dtype=object)
            blank = pd.isna(distinct)
            levels = tuple(sorted(set(map(level_text, distinct[~blank]))))
            return cls(name, "category", levels=levels, blanks=bool(blank.any()))
        values = column.to_numpy(dtype=float, na_value=np.nan) if isinstance(column, pd.Series) else column
        return cls.of_numbers(name, values, values.min(initial=np.inf), values.max(initial=-np.inf))

    @classmethod
    def of_numbers(cls, name: str, values: NDArray[np.float64], low: float, high: float) -> Self:
        """`low` and `high` are the plain minimum and maximum, which settle it unless a value is not finite."""
        if np.isfinite(low) and np.isfinite(high):
            return cls(name, "number", float(low), float(high))
        refuse_infinite(name, values)
        finite, blanks = values[~np.isnan(values)], bool(len(values))
        if not len(finite):
            return cls(name, "number", blanks=blanks)
        return cls(name, "number", float(finite.min()), float(finite.max()), blanks=blanks)

    def flags(self, column: pd.Series) -> list[tuple[np.intp, str]]:
        """(position, reason) for each value that is outside."""
        blank = column.isna().to_numpy()
        unexpected = () if self.blanks else np.flatnonzero(blank)
        found = [(row, f"{self.name} is blank, which it never was in the data") for row in unexpected]
        if self.kind == "category":
            codes, distinct = pd.factorize(column)
            texts = [level_text(value) for value in distinct]
            known = set(self.levels)
            unseen = np.flatnonzero(np.isin(codes, [code for code, text in enumerate(texts) if text not in known]))
            return found + [(row, f"{self.name} = {texts[codes[row]]} was not in the data") for row in unseen]
        values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        low, high = (np.nan, np.nan) if self.low is None or self.high is None else (self.low, self.high)
        outside = np.flatnonzero(~(blank | ((values >= low) & (values <= high))))
        return found + [(row, self._reason(float(values[row]), low, high)) for row in outside]

    def _reason(self, value: float, low: float, high: float) -> str:
        if np.isnan(value):
            return f"{self.name} is not a number"
        if np.isnan(low):
            return f"{self.name} was always blank in the data"
        side, edge = ("below", low) if value < low else ("above", high)
        # Enough digits to tell the value from the edge that it has crossed.
        digits = next((count for count in range(6, 17) if f"{value:.{count}g}" != f"{edge:.{count}g}"), 17)
        return f"{self.name} = {value:.{digits}g} is {side} the data's range, {low:.{digits}g} to {high:.{digits}g}"


@dataclass(frozen=True)
class Validity:
    """The ranges of all inputs. A row outside them is still predicted, and `flags` says why to distrust it."""

    inputs: tuple[InputRange, ...]

    @classmethod
    def of(cls, frame: pd.DataFrame, threads: int = 1) -> Self:
        """Measure the rows that a model learnt from. A column that is not of a numeric type is a category."""
        if frame.size and all(dtype == np.float64 for dtype in frame.dtypes):
            return cls.of_floats(frame, threads)
        return cls(tuple(InputRange.of(str(name), column) for name, column in frame.items()))

    @classmethod
    def of_floats(cls, frame: pd.DataFrame, threads: int) -> Self:
        values = frame.to_numpy()
        found = np.array(in_threads(_extremes, [values[rows] for rows in row_blocks(len(values), BLOCK)], threads))
        lows, highs = found[:, 0].min(axis=0), found[:, 1].max(axis=0)
        return cls(tuple(map(InputRange.of_numbers, map(str, frame.columns), values.T, lows, highs)))

    def flags(self, frame: pd.DataFrame) -> pd.Series:
        """For each row, why it is outside the range of validity, or "" if it is inside. Columns match by name."""
        columns = {str(name): column for name, column in frame.items()}
        missing = [repr(known.name) for known in self.inputs if known.name not in columns]
        if missing:
            raise InputError(f"The table lacks the model's input {', '.join(missing)}. Add or rename the column.")
        reasons = [""] * len(frame)
        for known in self.inputs:
            for row, reason in known.flags(columns[known.name]):
                reasons[row] = f"{reasons[row]}; {reason}" if reasons[row] else reason
        return pd.Series(reasons, index=frame.index, dtype="str", name="outside")

    def table(self) -> pd.DataFrame:
        """A row for each input: input, kind, low, high, levels."""
        rows = [(known.name, known.kind, known.low, known.high, ", ".join(known.levels)) for known in self.inputs]
        table = pd.DataFrame(rows, columns=["input", "kind", "low", "high", "levels"])
        return table.astype({"low": float, "high": float})

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, data: object) -> Self:
        return read_record(cls, data, "range of validity")


def _extremes(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each column's minimum and maximum."""
    side_by_side, width = 256, values.shape[1]
    whole = len(values) // side_by_side * side_by_side
    if values.flags.c_contiguous and whole:
        # NumPy reduces a narrow row-major array a row at a time; long rows make that several times faster.
        wide = values[:whole].reshape(whole // side_by_side, -1)
        values = np.vstack([wide.min(0).reshape(-1, width), wide.max(0).reshape(-1, width), values[whole:]])
    return values.min(0), values.max(0)

"""The one gate for what users pass to `fit` and `predict`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from sklearn.utils.validation import check_array, column_or_1d

from splr.errors import InputError
from splr.terms import Input
from splr.validity import InputRange, level_text, refuse_infinite

#: Rows enough for a median.
MEDIAN_ROWS = 20_000


def _listed(names: Sequence[Any]) -> str:
    return ", ".join(repr(str(name)) for name in names)


@lru_cache(maxsize=8)
def _array_names(count: int) -> pd.Index:
    return pd.Index([f"x{place}" for place in range(count)], dtype=object)


def _as_frame(X: Any) -> pd.DataFrame:
    """Columns named by text; those of an array are x0, x1, ..."""
    if not isinstance(X, pd.DataFrame):
        try:
            ready = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size
            numbers = X if ready else check_array(X, dtype=float, ensure_all_finite=False, input_name="X")
        except ValueError as error:
            hint = " Pass text inputs in a pandas DataFrame." if "convert string" in str(error) else ""
            raise InputError(f"{error}{hint}") from error
        return pd.DataFrame(numbers, columns=_array_names(numbers.shape[1]).copy(), copy=False)
    given = X.columns.tolist()
    names = list(map(str, given))
    if len(set(names)) < len(names):
        repeated = sorted({name for name in names if names.count(name) > 1})
        raise InputError(f"More than one column is called {_listed(repeated)}. Give each its own name.")
    return X if names == given else X.set_axis(names, axis=1)


def _is_numeric(column: pd.Series) -> bool:
    if column.dtype.kind in "mMc":
        raise InputError(
            f"{column.name!r} holds {column.dtype} values, which a model cannot use. "
            "Convert it to real numbers (days since the first test, say) or leave it out."
        )
    if column.dtype == object:
        return types.infer_dtype(column) in (
            "integer",
            "floating",
            "mixed-integer-float",
            "decimal",
            "boolean",
            "empty",
        )
    return types.is_numeric_dtype(column)


def numeric_values(column: pd.Series) -> np.ndarray:
    """Floats, with NaN for blanks."""
    if not types.is_numeric_dtype(column):
        _is_numeric(column)
        parsed = pd.to_numeric(column.astype(object), errors="coerce")
        unread = _text(column[parsed.isna().to_numpy()]).dropna()
        if len(unread):
            raise InputError(f"{column.name!r} must hold numbers, but has {unread.iloc[0]!r}. Correct that cell.")
        column = parsed
    return column.to_numpy(dtype=float, na_value=np.nan)


def _text(column: pd.Series) -> pd.Series:
    """Categories as text. Empty text is a blank, as in a spreadsheet."""
    codes, values = pd.factorize(column)
    labels = [text if text.strip() else np.nan for text in map(level_text, values)]
    return pd.Series(np.array([*labels, np.nan], dtype=object)[codes], index=column.index, dtype=object)


def _cleaned(frame: pd.DataFrame, numeric: Sequence[bool] | None) -> pd.DataFrame:
    dtypes = set(frame.dtypes.to_numpy())
    if (numeric is None or all(numeric)) and all(isinstance(one, np.dtype) and one.kind in "fiub" for one in dtypes):
        if dtypes == {np.dtype(float)}:
            return frame
        return pd.DataFrame(frame.to_numpy(dtype=float), frame.index, frame.columns, copy=False)
    columns = {}
    for place, (name, column) in enumerate(frame.items()):
        is_numeric = _is_numeric(column) if numeric is None else numeric[place]
        columns[name] = numeric_values(column) if is_numeric else _text(column.reset_index(drop=True))
    return pd.DataFrame(columns, copy=False).set_axis(frame.index)


def training_frame(X: Any) -> pd.DataFrame:
    """Floats or text, with NaN for blanks."""
    frame = _as_frame(X)
    if not frame.shape[1]:
        raise InputError("There are no inputs. Choose at least one column to predict from.")
    return _cleaned(frame, None) if isinstance(X, pd.DataFrame) else frame


def describe_input(name: str, values: np.ndarray) -> Input:
    """What the equation must remember of a training column."""
    return input_within(InputRange.of(name, values), values)


def input_within(limits: InputRange, values: np.ndarray) -> Input:
    """`describe_input` for a column whose range has been measured."""
    if limits.kind == "category":
        return Input(limits.name, limits.levels, has_blanks=limits.blanks)
    values = values[~np.isnan(values)] if limits.blanks else values
    ordered = np.sort(values[:: 1 + len(values) // MEDIAN_ROWS])
    fill = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2 if len(ordered) else 0.0
    return Input(limits.name, fill=float(fill), has_blanks=limits.blanks)


def prediction_frame(X: Any, inputs: Sequence[Input]) -> pd.DataFrame:
    """The training columns in their order: matched by name in a frame, and by position in an array."""
    frame, names = _as_frame(X), [known.name for known in inputs]
    given = frame.columns.tolist()
    by_position = not isinstance(X, pd.DataFrame) or (
        names == [f"x{place}" for place in range(len(names))] and not set(names) & set(given)
    )
    if by_position:
        if frame.shape[1] != len(names):
            raise InputError(
                f"X has {frame.shape[1]} features, but Knotwise is expecting {len(names)} features as input."
            )
        frame = frame if names == given else frame.set_axis(names, axis=1)
    elif missing := [name for name in names if name not in frame.columns]:
        raise InputError(f"The rows lack {_listed(missing)}, which the model was fitted with. Add what is missing.")
    elif names != given:
        frame = frame[names]
    frame = _cleaned(frame, [known.levels is None for known in inputs])
    numeric = [known.name for known in inputs if known.levels is None]
    if len(numeric) < len(names) or np.isinf(frame.to_numpy()).any():
        for name in numeric:
            refuse_infinite(name, frame[name].to_numpy())
    return frame


def target_values(y: Any, rows: int) -> tuple[str, np.ndarray]:
    """The target's name and its values."""
    if y is None:
        raise InputError("A fit requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    name = str(y.name) if isinstance(y, pd.Series) and y.name is not None else "y"
    if isinstance(y, pd.Series):
        values = numeric_values(y.rename(name))
    elif isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype == np.float64:
        values = y
    else:
        try:
            column = column_or_1d(y, warn=True)
        except ValueError as error:
            raise InputError(f"The target must be one column of real numbers: {error}") from error
        values = numeric_values(pd.Series(column, name=name))
    if len(values) != rows:
        raise InputError(f"The inputs have {rows} rows but the target has {len(values)}. They must match.")
    if count := rows - np.count_nonzero(np.isfinite(values)):
        raise InputError(
            f"The target {name!r} is blank (NaN) or infinite in {count} of its rows. Leave those rows out."
        )
    return name, values


def weight_values(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    values = np.asarray(sample_weight)
    if values.shape != (rows,):
        raise InputError(f"There are {rows} rows but the weights have shape {values.shape}. Give one weight a row.")
    weights = numeric_values(pd.Series(values, name="sample_weight"))
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("Some weights are blank, infinite or negative. Every weight must be zero or more.")
    if not weights.any():
        raise InputError("All the weights are zero. At least some rows need a weight above zero.")
    return weights


def group_codes(groups: Any, rows: int) -> np.ndarray | None:
    """Groups numbered from zero. Rows with a blank group are one group."""
    if groups is None:
        return None
    labels = np.asarray(groups, dtype=object)
    if labels.shape != (rows,):
        raise InputError(f"There are {rows} rows but the groups have shape {labels.shape}. Give one group a row.")
    return pd.factorize(labels, sort=True, use_na_sentinel=False)[0]

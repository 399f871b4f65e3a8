"""Points out what would ruin a model before it is fitted."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from knotwise.reading.units import unit_in
from knotwise.reading.values.types import is_id_name

Kind = Literal["row_number", "identifier", "constant", "leak", "repeated_rows", "missing_code"]
_LEAK_CORRELATION = 0.999
_CODES = (-1, -9, -99, -200, -888, -999, -9999, -99999, -999999, -32768, -99.9, -99.99, -999.9, -999.25, -999.99)
_HIGH_CODES = (99.9, 999, 999.9, 9999, 9999.9, 99999, 999999)
_QUANTITY_NAME = re.compile(r"(?i).*(?:step|day|cycle|stor[e]?y|floor|layer|blow|pass|bar|week|month|year|time|age).*")
_UNNAMED = re.compile(r"column 1|Unnamed: 0|")
_SAMPLE = 20_000


@dataclass(frozen=True)
class Finding:
    kind: Kind
    column: str | None  # None for repeated rows
    message: str
    value: float | None = None  # the correlation of a leak, the count of repeated rows, or the code for missing


def review(table: pd.DataFrame, target: str | None = None) -> list[Finding]:
    """Columns that cannot be inputs, then those that give the target away, repeated rows and codes for missing."""
    unusable = [finding for finding in _unusable(table) if finding.column != target]
    usable = table.drop(columns=[finding.column for finding in unusable])
    numbers = {name: usable[name].to_numpy(float, na_value=np.nan) for name in usable.head(0).select_dtypes("number")}
    leaks = _leaks(numbers, target) if target is not None and target in numbers else []
    codes = [finding for name in numbers if (finding := _missing_code(name, numbers[name]))]
    return unusable + leaks + _repeated_rows(usable) + codes


def unusable_columns(table: pd.DataFrame) -> dict[str, str]:
    """{column: reason} for the row numbers, identifiers and constants, which are left out by default."""
    return {finding.column: finding.message for finding in _unusable(table) if finding.column is not None}


def _unusable(table: pd.DataFrame) -> list[Finding]:
    if len(table) < 2:
        return []
    findings = []
    for position, (name, column) in enumerate(table.items()):
        values = column.dropna() if column.hasnans else column
        # A word that is either there or not, such as "cracked", still tells rows apart.
        is_flag = 0 < len(values) < len(table) and not pd.api.types.is_numeric_dtype(values)
        if len(set(values.array[:10])) <= 1 and values.nunique() <= 1 and not is_flag:
            what = "has the same value in every filled row" if len(values) else "is blank in every row"
            findings.append(Finding("constant", name, f"'{name}' {what}."))
        elif re.fullmatch(r"column \d+", str(name)) and len(values) < len(table) / 2:
            findings.append(Finding("constant", name, f"'{name}' has no name and is mostly blank."))
        elif pd.api.types.is_numeric_dtype(values):
            findings += _numbering(name, values.to_numpy(float), table, position)
        elif not pd.api.types.is_datetime64_any_dtype(values) and _names_each_row(name, values):
            findings.append(Finding("identifier", name, f"'{name}' names the rows: its labels hardly repeat."))
    return findings


def _names_each_row(name: str, labels: pd.Series) -> bool:
    share = labels.nunique() / len(labels)
    return (len(labels) >= 5 and share > 0.9) or (share > 0.5 and (len(labels) >= 50 or is_id_name(str(name))))


def _numbering(name: str, values: np.ndarray, table: pd.DataFrame, position: int) -> list[Finding]:
    """Counting 1, 2, 3 is not enough, since load steps and days do. The name must say so too, or say nothing."""
    label = str(name)
    named = is_id_name(label) and not unit_in(label) and not _QUANTITY_NAME.fullmatch(label)
    unnamed = position == 0 and table.shape[1] > 2 and _UNNAMED.fullmatch(label)
    if not (named or unnamed) or not np.isfinite(values).all() or (values % 1).any():
        return []
    counts = values[0] in (0, 1) and (np.diff(values) == 1).mean() > 0.9
    distinct = len(np.unique(values)) / len(values)
    if counts:
        return [Finding("row_number", name, f"'{name}' only numbers the rows.")]
    # "NO" may be a gas and "Test" a measured value, so those need more than to be all different.
    is_vague = label.lower() in ("no", "test", "index") and not (np.diff(values) > 0).all()
    if named and distinct > 0.9 and not is_vague:
        return [Finding("identifier", name, f"'{name}' identifies the rows.")]
    return []


def _leaks(numbers: dict[str, np.ndarray], target: str) -> list[Finding]:
    """Inputs that are the target in another unit or on another scale, such as its logarithm."""
    if len(numbers) < 3:  # a single input is the curve itself, however well it fits
        return []
    step = max(1, len(numbers[target]) // _SAMPLE)
    findings = []
    for name, values in numbers.items():
        pair = np.array([values[::step], numbers[target][::step]])
        pair = pair[:, np.isfinite(pair).all(axis=0)]
        if name == target or pair.shape[1] < 8 or min(len(np.unique(side)) for side in pair) < 5:
            continue
        logs = [np.log(side) if side.min() > 0 else side for side in pair]
        r = max(np.corrcoef([pair[0], logs[0], pair[1], logs[1]])[:2, 2:].flat, key=abs)
        if abs(r) >= _LEAK_CORRELATION:
            message = (
                f"'{name}' all but equals '{target}' (correlation {r:.4f}). If it is worked out from the target, "
                "or known only after the test, leave it out."
            )
            findings.append(Finding("leak", name, message, float(r)))
    return findings


def _repeated_rows(table: pd.DataFrame) -> list[Finding]:
    count = int(pd.util.hash_pandas_object(table, index=False).duplicated().sum()) if table.shape[1] > 1 else 0
    if not count:
        return []
    message = (
        f"{count:,} {'row repeats' if count == 1 else 'rows repeat'} an earlier row exactly. Each counts again in "
        "the fit: drop the repeats unless they are separate tests."
    )
    return [Finding("repeated_rows", None, message, count)]


def _missing_code(name: str, values: np.ndarray) -> Finding | None:
    """A customary code that is the column's extreme and stands well apart from its other values."""
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    for code, customary in ((values.min(), _CODES), (values.max(), _HIGH_CODES)):
        rest = values[values != code] if code in customary else values[:0]
        if len(levels := np.unique(rest)) < 3:
            continue
        gap, count = np.abs(levels - code).min(), len(values) - len(rest)
        alone_below_zero = code < 0 <= levels[0]
        if code in (-1, -9):  # ordinary numbers, unless they recur as the only negatives among many levels
            suspect = alone_below_zero and count > 1 and len(levels) > 10
        else:
            suspect = alone_below_zero or gap > np.ptp(levels)
        if suspect:
            message = (
                f"'{name}' holds {code:g} in {count:,} {'row' if count == 1 else 'rows'}, far from its other values "
                f"({levels[0]:g} to {levels[-1]:g}). It probably means missing: read it as a blank."
            )
            return Finding("missing_code", name, message, float(code))
    return None

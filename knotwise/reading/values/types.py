"""Decides whether a column holds numbers, dates or categories."""

import re

import numpy as np
import pyarrow as pa

from knotwise.reading.cells import matches, spread
from knotwise.reading.shapes import Shapes, shapes_of
from knotwise.reading.spellings import BLANK, DATE_OR_TIME, QUALIFIED, QUANTITY
from knotwise.reading.stages import Column
from knotwise.reading.values.dates import from_serials, read_dates
from knotwise.reading.values.numbers import read_numbers

_MOST = 0.8
_DATE_NAME = re.compile(r"(?i)(?:.*[ _])?(?:date|datum|fecha|timestamp|datetime)(?:[ _(].*)?")
_ID_NAME = re.compile(
    r"(?i)(?:.*[ _.-])?(?:id|no|nr|num|n[°º]|#|code|ref|serial)\.?|(?:no|nr)\.|(?:record|row|entry|test|specimen|"
    r"sample|serial|run|case|mix)[ _]?(?:number|name|id|no)|"
    r"row|record|entry|specimen|sample|test|obs|item|index|s/?n|unnamed: \d+|(?-i:.*[a-z]I[Dd])|序号|编号|№"
)


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(name) is not None


def types_of(columns: list[Column]) -> dict[str, str | None]:
    """One of "number", "date" and "text" for each column; None if it holds nothing but marks for blanks."""
    samples = shapes_of([spread(column.cells) for column in columns])
    return {column.name: _type_of(column, sample) for column, sample in zip(columns, samples, strict=True)}


def _type_of(column: Column, sample: Shapes) -> str | None:
    sample = sample.where(~sample.match(BLANK))
    if not len(sample):
        [sample] = shapes_of([spread(column.cells.filter(~matches(column.cells, BLANK)))])
    if not len(sample):
        return None
    plain = sample.match(r"-?\d+(?:[.,]\d+)?")
    dated = plain.mean() < 0.5 and sample.match(DATE_OR_TIME).mean() > 0.5
    if dated and read_dates(sample.cells).count() >= min(_MOST * len(sample), max(len(sample) - 1, 2)):
        return "date"
    if plain.all() and _DATE_NAME.fullmatch(column.name) and _are_dates_as_numbers(sample.cells):
        return "date"
    if _are_codes(sample, column.name):
        return "text"
    return "number" if plain.all() or _are_numbers_but_for_strays(sample, column.name) else "text"


def _are_dates_as_numbers(sample: pa.ChunkedArray) -> bool:
    """Whether all are a spreadsheet's day counts, or written like 20240131."""
    serials = from_serials(read_numbers(sample, ".").values)
    return not np.isnat(serials).any() or read_dates(sample).count() == len(sample)


def _are_codes(sample: Shapes, name: str) -> bool:
    """Digits that a number would spoil: 007, or more of them than a float keeps."""
    if not sample.match(r"\d+").all():
        return False
    padded = sample.match(r"0\d+").any() and is_id_name(name)
    distinct = len(sample) > 2 and len(sample.cells.unique()) == len(sample)
    return bool(padded or (distinct and sample.match(r"0\d\d+|\d{17,}").any()))


def _are_numbers_but_for_strays(sample: Shapes, name: str) -> bool:
    """Whether the cells that are not numbers are few, rather than a sign that the column holds labels."""
    unread = sample.where(np.isin(np.arange(len(sample)), read_numbers(sample.cells, ".").unread))
    if not len(unread):
        return True
    numbers = len(sample) - len(unread)
    if not numbers or (is_id_name(name) and sample.match(r"\d+").sum() == numbers):
        return False
    if len(unread) <= (1 - _MOST) * len(sample) + 1e-9:
        return True
    words = np.count_nonzero(~unread.match(f"{QUALIFIED}|{QUANTITY}"))
    remarks = unread.match(r"[<>≤≥].*").sum()  # below the detection limit, however often
    if words <= (1 - _MOST) * len(sample) and 2 * (numbers + remarks) > len(sample):
        return True
    # One or two words, such as NP for a soil that is not plastic, may be frequent among varied numbers.
    spellings = len(unread.cells.unique())
    return spellings <= 2 and len(sample.cells.unique()) - spellings >= 2 * spellings + (len(unread) > numbers)

"""Reads numbers in their many spellings, and works out the decimal mark."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knotwise.reading.cells import Selection, distinct, mask, matches, spread, translated
from knotwise.reading.shapes import Shapes, shapes_of
from knotwise.reading.spellings import BLANK, GROUP_SPACES
from knotwise.reading.units import is_unit

# 1,234 and 1.234 are a thousand and more in one half of the world, and little more than one in the other.
_EITHER = r"[1-9]\d?\d?{mark}\d\d\d"
_GROUPED = r"[1-9]\d?\d?(?:(?:{group}\d\d)*{group}\d\d\d)+"
_AROUND = r"[-+−–$€£¥ ]*(?:{digits})(?:[ed][-+−]?\d+| ?±.*)?(?:[ \x{{a0}}]?[%a-zµμ°$€£][^ .,]*|-)?"
_PARTS = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<currency>[$€£¥]?) ?(?P<late_sign>-?)(?P<digits>[.,]?\d(?:[\d.,]|[{GROUP_SPACES}]\d)*)"
    r"(?:[eEdD](?P<exponent>[-+]?\d+)| ?[x×*·] ?10\^(?P<power>[-+]?\d+))?(?P<minus>-?)"
    r"(?: ?(?:±|\+/-) ?\d[\d.,]*)? ?(?P<unit>.*)"
)
_VALID = {
    mark: re.compile(rf"(?:\d*|{_GROUPED.format(group=f'[{other}{GROUP_SPACES}]')})(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_UNGROUPED = {mark: str.maketrans(mark, ".", other + GROUP_SPACES) for mark, other in (".,", ",.")}
_DASHES = str.maketrans("−–‐‑", "----")
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"


@dataclass
class Numbers:
    values: np.ndarray  # NaN where blank or unreadable
    unread: np.ndarray  # positions of the cells that hold something else
    unit: str = ""  # written after most of the numbers


@dataclass
class Marks:
    """What a column's cells say about the decimal mark."""

    certain: Counter[str] = field(default_factory=Counter)
    doubtful: dict[str, str] = field(default_factory=dict)  # {mark: a cell that reads both ways}


def marks_in(cells: Shapes) -> Marks:
    marks = Marks()
    for mark, other in (".,", ",."):
        if not cells.match(f".*[{mark}].*").any():
            continue
        either = cells.match(_AROUND.format(digits=_EITHER.format(mark=f"[{mark}]")))
        either &= ~cells.match(r".*\d[ed][-+−]?\d+")
        grouped = _GROUPED.format(group=f"[{other}{GROUP_SPACES}]")
        as_decimal = cells.match(_AROUND.format(digits=rf"(?:\d*|{grouped})[{mark}]\d+"))
        as_groups = cells.match(_AROUND.format(digits=_GROUPED.format(group=f"[{mark}]")))
        marks.certain[mark] += int((as_decimal & ~either).sum())
        marks.certain[other] += int((as_groups & ~as_decimal).sum())
        if either.any():
            marks.doubtful[mark] = cells.cells[int(either.argmax())].as_py()
    marks.certain = +marks.certain
    return marks


def read_numbers(cells: pa.ChunkedArray, mark: str, stored: np.ndarray | None = None, unit: str = "") -> Numbers:
    """`mark` settles only the cells that could be read both ways. `unit` is the one that the header gives."""
    plain = cells
    if mark == ",":
        # Swapping the marks lets the fast reader take 1,5 and stumble on 1.234, unless the workbook stored that.
        plain = translated(cells, b".,", b",.")
        plain = plain if stored is None else pc.if_else(stored, cells, plain)
    try:
        plain.slice(0, 1000).cast(pa.float64())  # failing is slow, so fail early
        return Numbers(floats(plain), np.empty(0, int))
    except pa.ArrowInvalid:
        easy = matches(plain, _PLAIN)
    values = floats(pc.if_else(easy, plain, None))
    hard = np.flatnonzero(~easy & mask(cells.is_valid()))
    hard = hard[~matches(Selection(hard).of(cells), BLANK)]
    texts, codes = distinct(Selection(hard).of(cells))
    parsed = [_parse(text, mark) for text in texts.to_pylist()]
    found = np.array([value for value, _ in parsed], float)[codes]
    if stored is not None and mark == ",":  # percentages that the workbook stored
        for place in np.flatnonzero(stored[hard]):
            found[place] = _parse(cells[int(hard[place])].as_py(), ".")[0]
    units = np.array([unit for _, unit in parsed], object)[codes]
    written, count = (Counter(units[units != ""]).most_common(1) or [("", 0)])[0]
    # A unit is dropped from the cells only if it is the column's: 12 MPa among bare numbers may be among kPa.
    if not (2 * count > easy.sum() + len(hard) or written == unit == "%"):
        written = ""
    values[hard] = np.where((units == "") | (units == written), found, np.nan)
    return Numbers(values, hard[np.isnan(values[hard])], written)


def floats(cells: pa.ChunkedArray) -> np.ndarray:
    """In a buffer of its own: an Arrow array is read-only, and users edit their tables."""
    values, start = np.frombuffer(pa.allocate_buffer(8 * len(cells))), 0
    for chunk in cells.chunks:
        values[start : start + len(chunk)] = chunk.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        start += len(chunk)
    return values


def rough_numbers(cells: pa.ChunkedArray) -> np.ndarray:
    """A column's numbers before the file's decimal mark is known."""
    certain = marks_in(*shapes_of([spread(cells)])).certain
    return read_numbers(cells, "," if certain[","] > certain["."] else ".").values


def _parse(text: str, mark: str) -> tuple[float, str]:
    """A number and the unit written with it; NaN if the text is something else."""
    if text.lstrip("+-−") == "∞":
        return (np.inf if text[0] in "+∞" else -np.inf), ""
    # Full-width digits become plain ones, but 10² must not become 102.
    plain = text if text.isascii() or re.search(r"\d[²³¹⁰-⁹¼-¾]", text) else unicodedata.normalize("NFKC", text)
    parts = _PARTS.fullmatch(plain.translate(_DASHES)) if len(text) < 60 else None
    if parts is None:
        return np.nan, ""
    unit = parts["currency"] or parts["unit"]
    is_code = len(unit) == 1 and unit.isupper() and " " not in plain  # 1A, 2A
    if unit and (is_code or not is_unit(unit) or parts["minus"] or (parts["currency"] and parts["unit"])):
        return np.nan, ""
    for tried in (mark, "," if mark == "." else "."):
        if _VALID[tried].fullmatch(parts["digits"]):
            digits = parts["digits"].translate(_UNGROUPED[tried])
            sign = "-" if "-" in parts["sign"] + parts["late_sign"] + parts["minus"] else ""
            written = text[-len(unit) :] if parts["unit"] and is_unit(text[-len(unit) :]) else unit
            return float(f"{sign}{digits}e{parts['exponent'] or parts['power'] or 0}"), written
    return np.nan, ""

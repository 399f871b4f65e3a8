"""Recognises units of measurement, in a header, a units row or after a number."""

import re
import unicodedata
from functools import lru_cache

_PREFIXED = r"[nuμmcdhkMGT]?(?:m|g|s|N|Pa|J|W|Wh|V|A|Hz|l|L|bar|mol|rad|Nm|S|Ω|ohm|ε|strain|t)|daN"
_WORDS = (
    "k?pa|mpa|gpa|kn|knm|kg|kgf|mm|cm|km|kwh?|sec|secs|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|"
    "y(?:rs?|ears?)|tage?|jours?|d[ií]as?|in|inch|inches|ft|feet|yd|mi|miles?|met(?:er|re)s?|lbs?|lbf|kips?|[pk]si|"
    "[pkt]sf|[pk]cf|pcy|tons?|tonnes?|oz|gal|cfs|mph|kph|rpm|pp[mb]|db|dba|degs?|degrees?|grad|deg ?[cf]|[°º] ?[cfk]?|"
    "percent|pct|wt|vol|blows?|cycles?|microstrain|microns?|coulombs?|ha|usd|eur|gbp|k?s?loc|pcs"
)
_FACTOR = rf"(?:{_PREFIXED}|(?i:{_WORDS})|[CKF%‰$€£])(?:\^?[-−]?\d(?:\.\d)?)?\.?"
_UNIT = re.compile(rf"(?:1 ?/ ?|[x×]?10\^?[-−]?\d+ ?)?{_FACTOR}(?:(?: ?[/·⋅*.-] ?| per | |(?=%))\d*{_FACTOR}){{0,4}}")
_BRACKETED = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_NO_UNIT = {"", "-", "–", "—", "--", "1", "/"}
_LONGEST = 24


@lru_cache(maxsize=1024)
def is_unit(text: str) -> bool:
    return len(text) <= _LONGEST and _UNIT.fullmatch(unicodedata.normalize("NFKC", text)) is not None


def looks_like_unit(cell: str) -> bool:
    """Whether a cell could stand in a units row, where brackets alone say so."""
    return is_unit(cell) or _BRACKETED.fullmatch(cell) is not None


def bare_unit(cell: str) -> str:
    """A cell of a units row without its brackets; "" for the marks that stand for no unit."""
    bracketed = _BRACKETED.fullmatch(cell)
    unit = bracketed[1].strip() if bracketed else cell
    return "" if unit in _NO_UNIT else unit


def unit_in(header: str) -> str:
    """The unit that a header ends with, or "".

    >>> [unit_in(name) for name in ("strength (MPa)", "d [mm]", "ρ, %", "orders (1)", "CO(GT)")]
    ['MPa', 'mm', '%', '', '']
    """
    header = header.replace("（", "(").replace("）", ")").strip()
    brackets = list(_BRACKETED.finditer(header))
    if brackets and brackets[-1].start() > 0:
        inside = bare_unit(brackets[-1][0])
        first = inside.split(",")[0].strip().removeprefix("in ")
        if is_unit(first) and not re.fullmatch(r"[a-z]\([td]\)", header):  # u(t) is a function of time
            return first
        # Square brackets are the convention for units, so they are believed around an unknown one, if not a code.
        if header.endswith("]") and len(inside) <= _LONGEST and re.search(r"^[a-zµμ°]|/", inside):
            return inside
    after = re.search(r"(?:, ?| / | in | (?=%))(\S+)$", header)
    return after[1] if after and is_unit(after[1]) and (len(after[1]) > 1 or " " in after[0] or "%" in header) else ""

"""Splits text whose columns are parted by spaces. Where a line has too few or many words, positions decide."""

import re
from collections import Counter
from functools import lru_cache, partial

import numpy as np
import pyarrow as pa

from knotwise.reading.cells import columns_of_words, lines_of
from knotwise.reading.limits import check_shape
from knotwise.reading.spellings import BLANK, CLOCK, DATE_OR_TIME, VALUE
from knotwise.reading.stages import Grid

Span = tuple[int, int]
_NOWHERE = (0, 0)
# Only ASCII spaces part cells: a no-break space groups thousands.
_WORD = re.compile(r'"[^"]*"(?!\S)|\S+', re.ASCII)
_PHRASE = re.compile(r"\S+(?: \S+)*", re.ASCII)
_NAME = re.compile(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', re.ASCII)
_VALUE = re.compile(f"{VALUE}|{BLANK}", re.IGNORECASE)
_STAMP = re.compile(rf"(?:{DATE_OR_TIME}) (?=\d+:){CLOCK}", re.IGNORECASE)
_ONES = str.maketrans("023456789", "111111111")
_SAMPLE_LINES = 300
_PREAMBLE_LINES = 200


def split_aligned(text: str) -> Grid:
    lines = lines_of(text)
    width, spans, even = _measure(lines)
    check_shape(len(lines) - 1, width)
    unplaced = np.zeros(len(lines), bool)
    place = lru_cache(maxsize=1 << 16)(partial(_place, width=width, spans=spans))

    def placed_cells(row: int, line: str) -> list[str]:
        line = line.expandtabs()
        # Which digits a line has does not move its cells, save in 10^3, so most lines are like an earlier one.
        fields = place(line if "^" in line else line.translate(_ONES))
        unplaced[row] = fields is None
        cells = [line] if fields is None else _cut(line, fields)
        return [re.sub(" +", " ", cell) if "  " in cell else cell for cell in cells]

    plain = (np.arange(len(lines)) >= _PREAMBLE_LINES) & even & ('"' not in text)
    return Grid(columns_of_words(lines, width, plain, placed_cells), unplaced=unplaced)


def _measure(lines: pa.Array) -> tuple[int, list[Span], bool]:
    """The number of columns, their places if they line up, and whether each of their cells is one word."""
    picked = lines[:: max(1, len(lines) // _SAMPLE_LINES)].to_pylist()
    sample = _data_lines([line.expandtabs() for line in picked])
    spans = _spans(sample)
    counts = Counter(len(_WORD.findall(line)) for line in sample)
    top = (line.expandtabs() for line in lines[:_PREAMBLE_LINES].to_pylist())
    if spans and len(counts) == 1 and not any(len(_fields(line)) == len(spans) for line in top):
        spans = []  # every line is whole, and only unevenly spaced
    width = len(spans) or max(counts, key=lambda count: (counts[count], -count), default=1)
    phrases = spans and any(len(_fields(line)) < len(_WORD.findall(line)) for line in sample)
    return width, spans, max(counts, default=0) == width and not phrases


def cells_in(line: str) -> list[str]:
    """A line's cells, as far as the line alone can tell."""
    return _cut(line, _fields(line)) if "  " in line.strip() else _WORD.findall(line)


@lru_cache(maxsize=1 << 14)
def _is_value(word: str) -> bool:
    return len(word) < 50 and _VALUE.fullmatch(word) is not None


def _data_lines(lines: list[str]) -> list[str]:
    """The lines that hold about as many values as most do, and begin as most do."""
    words = [_WORD.findall(line) for line in lines]
    counts = np.array([sum(_is_value(word) and any(map(str.isdigit, word)) for word in line[:200]) for line in words])
    if not counts.any():
        return [line for line in lines if line.strip()]
    typical = np.flatnonzero(counts > np.median(np.repeat(counts, counts)) / 2)
    texts = np.array([sum(not _is_value(word) for word in words[row][:200]) for row in typical])
    usual = np.median(texts)
    keep = typical[texts <= (usual + 2 if usual else 0)]
    found = [lines[row] for row in keep if not lines[row].lstrip().startswith("# ") and ": " not in lines[row]]
    padded = [line for line in found if "  " in line.strip()]
    return padded if 2 * len(padded) > len(found) else found


def _spans(lines: list[str]) -> list[Span]:
    """The stretches of the page that columns occupy, or none if the values do not line up."""
    if not any("  " in line.strip() for line in lines):
        return []
    inked = np.zeros(max(map(len, lines)) + 2, int)
    for line in lines:
        for word in _fields(line):
            inked[word[0] + 1 : word[1] + 1] += 1
    edges = np.flatnonzero(np.diff(inked > len(lines) // 500))
    spans = [(int(start), int(end)) for start, end in edges.reshape(-1, 2)]
    crowded = sum(len({_nearest(spans, word) for word in _fields(line)}) < len(_fields(line)) for line in lines[:100])
    # Values that are merely scattered leave stretches which are no columns: no line would fill most of them.
    fullest = max(len(_fields(line)) for line in lines)
    return spans if crowded <= len(lines[:100]) // 20 and 4 * fullest >= 3 * len(spans) else []


def _fields(line: str) -> list[Span]:
    """Where a padded line's cells are. Words one space apart are one cell, unless they are values."""
    fields: list[Span] = []
    for phrase in _PHRASE.finditer(line):
        words = list(_WORD.finditer(line, *phrase.span()))
        values = [_is_value(word[0]) for word in words]
        label = not values[0] and sum(values) == 1 and words[values.index(True)][0].isdigit()
        if not any(values) or label or _STAMP.fullmatch(phrase[0]):
            fields.append(phrase.span())
            continue
        for position, word in enumerate(words):
            if position and not values[position] and not values[position - 1]:
                fields[-1] = (fields[-1][0], word.end())
            else:
                fields.append(word.span())
    return fields


def _nearest(spans: list[Span], word: Span) -> int:
    overlaps = [min(end, word[1]) - max(start, word[0]) for start, end in spans]
    return overlaps.index(max(overlaps))


def _place(line: str, width: int, spans: list[Span]) -> list[Span] | None:
    """Where a line's cells are, or None if they cannot be matched to the columns."""
    if not line.strip():
        return [_NOWHERE]
    words = [word.span() for word in _WORD.finditer(line)]
    values = [_is_value(word) for word in _cut(line, words)]
    if line.lstrip().startswith(("#", "%")) and not values[0]:
        # Either a remark or a header that was commented out, unless "#" is itself the name of a column.
        names = None if any(values) else _place(re.sub(r"[#%]", " ", line, count=1), width, spans)
        if any(values) or (names and _NOWHERE not in names) or len(words) != width:
            return names or [(0, len(line))]
    if not any(values):
        for found in (_fields(line), words, [name.span() for name in _NAME.finditer(line)]):
            if len(found) == width and (not spans or "  " not in line.strip() or _roughly_in_place(found, spans)):
                return found
    if spans:
        return _place_by_position(line, spans)
    if len(words) == width - 1 and not any(values) and re.fullmatch(r'\s.*|(?:\s*"[^"]*")+\s*', line):
        return [_NOWHERE, *words]  # R writes no name over its row labels
    return next((found for found in (words, _fields(line)) if len(found) == width), None)


def _place_by_position(line: str, spans: list[Span]) -> list[Span] | None:
    fields = _fields(line)
    texts, columns = _cut(line, fields), [_nearest(spans, field) for field in fields]
    if len(fields) == len(spans) and ("  " in line.strip() or all(map(_is_value, texts[1:]))) and texts[0][-1] != ":":
        return fields
    is_prose = "  " not in line.strip() and not _is_value(texts[0])
    if is_prose and (len(set(columns)) < len(columns) or ":" in line):
        return [(0, len(line))]
    cells = [_NOWHERE] * len(spans)
    for (start, end), column in zip(fields, columns, strict=True):
        if _is_value(line[slice(*cells[column])]):
            return None
        cells[column] = (start if cells[column] == _NOWHERE else cells[column][0], end)
    return cells


def _roughly_in_place(words: list[Span], spans: list[Span]) -> bool:
    """Names are often wider than their columns and drift, but two words of one name share a column."""
    return all(words[at][0] - words[at - 1][1] > 1 or _nearest(spans, words[at]) >= at for at in range(1, len(words)))


def _cut(line: str, fields: list[Span]) -> list[str]:
    cells = [line[start:end] for start, end in fields]
    return [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]

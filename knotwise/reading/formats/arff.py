"""WEKA's ARFF files, dense or sparse."""

import re

import numpy as np
import pyarrow.compute as pc

from knotwise.reading.cells import columns_of_words, lines_of, matches
from knotwise.reading.limits import check_shape
from knotwise.reading.options import ReadOptions
from knotwise.reading.stages import Body, Column
from splr.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[^\s,{{}}]+")


def is_arff(sample: str) -> bool:
    return re.search(r"(?im)(?:^|\r)[ \t]*@attribute\s", sample) is not None


def read_arff(text: str, options: ReadOptions) -> Body:
    lines = pc.utf8_trim_whitespace(lines_of(text))
    starts = np.flatnonzero(matches(lines, "@data.*"))
    start = starts[0] if len(starts) else len(lines)
    declarations = filter(None, map(_ATTRIBUTE.match, lines[:start].to_pylist()))
    attributes = [(_unquoted(found[1]), found[2]) for found in declarations]
    check_shape(len(lines), len(attributes))
    # A sparse row leaves out zeros, and for a category its first level.
    defaults = [(_tokens(kind) or [""])[0] if kind.startswith("{") else "0" for _, kind in attributes]
    rows = 1 + np.flatnonzero(~matches(lines, "|%.*"))
    rows = rows[(rows > start + 1) & options.wants(rows)]
    if not len(rows):
        raise InputError("The ARFF file has no rows after @data, so it may be cut off.")
    lines = lines.take(rows - 1)
    cells = columns_of_words(
        pc.replace_substring(lines, ",", " "),
        len(attributes),
        matches(lines, r"""[^'"{}%]*"""),
        lambda at, _: _values(lines[at].as_py(), defaults, rows[at]),
    )
    columns = [
        Column(name, pc.if_else(pc.equal(column, "?"), None, column), "", np.ones(len(rows), bool), _type(kind))
        for (name, kind), column in zip(attributes, cells, strict=True)
    ]
    return Body(columns, rows)


def _type(declaration: str) -> str | None:
    if declaration.lower().startswith(("numeric", "real", "integer")):
        return "number"
    return None if declaration.lower().startswith("date") else "text"


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in "'\"" else token


def _tokens(line: str) -> list[str]:
    return [_unquoted(token) for token in _TOKEN.findall(line) if token[0] != "%"]


def _values(line: str, defaults: list[str], number: int) -> list[str]:
    tokens = _tokens(re.sub(r",\s*\{[\d.]+\}$", "", line))  # without the row's weight
    if line.startswith("{"):
        given = dict(zip(tokens[::2], tokens[1::2], strict=False))
        values = [given.pop(str(position), default) for position, default in enumerate(defaults)]
        if not given and "}" in line:
            return values
    elif len(tokens) == len(defaults):
        return tokens
    raise InputError(
        f"Row {number} does not have one value for each of the {len(defaults)} attributes, so the file may be cut off. "
        "Mend that row or skip it."
    )

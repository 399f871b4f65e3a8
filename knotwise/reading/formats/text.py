"""Text files: decodes them and hands them to the splitter that fits."""

import codecs
import re

import charset_normalizer
import numpy as np
import pyarrow as pa

from knotwise.reading.cells import matches, spread
from knotwise.reading.formats.aligned import split_aligned
from knotwise.reading.formats.arff import is_arff, read_arff
from knotwise.reading.formats.delimited import split_delimited, start_of
from knotwise.reading.formats.separator import find_separator
from knotwise.reading.layout.table import find_table
from knotwise.reading.options import SEPARATORS, ReadOptions
from knotwise.reading.spellings import VALUE
from knotwise.reading.stages import Body, Grid
from splr.errors import InputError

_BLOCK = 1 << 16
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_GIBBERISH = re.compile(r"(?=[¡-ÿ]{4})(.)(?!\1{3})")  # no Western word has four accents running


def read_text(data: pa.Buffer, options: ReadOptions) -> Body:
    utf8, encoding = _as_utf8(data, options.encoding)
    utf8 = utf8[3:] if utf8[:3].to_pybytes() == codecs.BOM_UTF8 else utf8
    sample = start_of(utf8)
    if not sample.strip():
        raise InputError("The file is empty.")
    garbled = options.encoding is None and encoding == "cp1252" and _GIBBERISH.search(sample)
    if garbled or len(_CONTROL.findall(sample)) > max(2, len(sample) / 5):
        raise _not_text()
    if is_arff(sample):
        body = read_arff(str(utf8, "utf-8"), options)
        body.layout = {"format": "ARFF", "encoding": encoding}
        return body

    declared = _SEPARATOR_LINE.match(sample)
    if declared:
        utf8 = utf8[len(declared[0].encode()) :]
    separator = options.separator
    if separator is None:
        separator = declared[1] if declared else find_separator(sample)
    grid = _split(utf8, separator)
    if options.separator is None:
        grid, separator = unpacked(grid) or (grid, separator)
    body = find_table(grid, options)
    if declared:
        body.left_out[1] = "names the separator"
    if options.encoding is None and encoding == "cp1252":
        body.notes.append("Read as Windows-1252, since it is not UTF-8. If names look wrong, set the encoding.")
    body.layout = {"format": "text", "encoding": encoding, "separator": separator_name(separator)} | body.layout
    return body


def unpacked(grid: Grid) -> tuple[Grid, str] | None:
    """Splits a lone column that holds whole lines, as a spreadsheet leaves them when it expects another separator."""
    filled = [column for column in grid.columns if column.null_count < len(column)]
    if len(filled) != 1 or matches(spread(filled[0]), VALUE).any():
        return None
    utf8 = pa.py_buffer("".join(f"{line or ''}\n" for line in filled[0].to_pylist()).encode())
    separator = find_separator(start_of(utf8))
    return (_split(utf8, separator), separator) if separator.strip(" ") else None


def separator_name(separator: str) -> str:
    return next((name for name, character in SEPARATORS.items() if character == separator), separator)


def _split(utf8: pa.Buffer, separator: str) -> Grid:
    grid = split_aligned(str(utf8, "utf-8")) if separator == " " else split_delimited(utf8, separator)
    grid.ends_abruptly = utf8[-1:].to_pybytes() not in (b"\n", b"\r")
    return grid


def _as_utf8(data: pa.Buffer, encoding: str | None) -> tuple[pa.Buffer, str]:
    if encoding is None:
        # Later blocks of plain ASCII say nothing of the encoding, and copying them costs as much as splitting them.
        starts = np.arange(0, len(data), _BLOCK)
        wanted = (starts == 0) | (np.maximum.reduceat(np.frombuffer(data, np.uint8), starts) > 127)
        telling = b"".join(data[start : start + _BLOCK] for start in starts[wanted].tolist())
        # With no chunk to judge as prose, which a table is not, the first of these encodings that is valid wins.
        match = charset_normalizer.from_bytes(
            telling, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
        ).best()
        if match is None:
            raise _not_text()
        encoding = match.encoding.replace("_", "-")
        if encoding == "utf-8":
            return data, encoding
    try:
        return pa.py_buffer(str(data, encoding).encode()), encoding
    except (UnicodeError, LookupError):
        raise InputError(f"The file is not {encoding} text. Choose another encoding, or none.") from None


def _not_text() -> InputError:
    return InputError(
        "The file is binary, or text in an encoding other than UTF-8, UTF-16 and Windows-1252. "
        "Save it as CSV UTF-8 or xlsx, or set the encoding (such as cp1251, gbk or shift_jis)."
    )

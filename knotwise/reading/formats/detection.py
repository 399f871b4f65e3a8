"""Tells a file's format from its first bytes, since extensions are often wrong."""

import io
import mmap
import re
from pathlib import Path
from statistics import median_high

import numpy as np
import pyarrow as pa

from knotwise.reading.limits import MAX_BYTES, check_bytes, check_shape
from splr.errors import InputError

_READABLE = {b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook", b"PAR1": "parquet"}
_UNREADABLE = {
    rb"%PDF": "a PDF. Copy its table into a spreadsheet, or paste the cells",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": "a picture. Bring the table as CSV or a workbook",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "a compressed archive. Unpack it first",
    rb"MATLAB \d\.\d MAT|\x89HDF|SQLite format|\x93NUMPY": "a program's binary data file. Export its table as CSV",
    rb"\{\\rtf": "a word-processor document. Copy its table into a spreadsheet, or paste the cells",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table|meta|head)": (
        "a web page or XML, whatever its extension. Open it in a spreadsheet and save it as xlsx or CSV"
    ),
    rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"\n]*"\s*:': "JSON. Export its table as CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Download the file that it stands for",
}
_START = 1 << 20
_BLOCK = 1 << 18  # small enough to be counted while it is still in the processor's cache


def load(source: str | Path | bytes) -> tuple[pa.Buffer, str]:
    """A file's bytes and its format: "workbook", "parquet" or "text". It is measured before it is held in memory."""
    if not isinstance(source, bytes) and Path(source).is_dir():
        raise InputError("This is a folder. Choose a file in it.")
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            stream = file if file.seekable() else io.BytesIO(file.read(MAX_BYTES + 1))  # a pipe
            check_bytes(stream.seek(0, io.SEEK_END))
            stream.seek(0)
            start = stream.read(_START)
            kind = _format_of(start)
            if kind == "text" and len(start) == _START:
                _check_extent(stream, start)
            if isinstance(stream, io.BytesIO):
                return pa.py_buffer(stream.getvalue()), kind
            return pa.py_buffer(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)), kind
    except OSError as error:
        raise InputError(f"The file cannot be opened: {error.strerror}.") from None


def _check_extent(stream: io.BufferedIOBase, start: bytes) -> None:
    """Counts a long text's lines, and its columns by the scarcest separator that most lines have."""
    lines = start.splitlines()[-100:]
    usual = [median_high(line.count(separator) for line in lines) for separator in b",;\t|"]
    width = min(filter(None, usual), default=0) + 1 if any(usual) else median_high(len(line.split()) for line in lines)
    line_end = b"\n" if b"\n" in start else b"\r"
    rows = start.count(line_end) - 1
    block = np.empty(_BLOCK, np.uint8)
    while size := stream.readinto(block.data):
        rows += int(np.count_nonzero(block[:size] == ord(line_end)))
        check_shape(rows, width)


def _format_of(data: bytes) -> str:
    if not data:
        raise InputError("The file is empty.")
    for signature, advice in _UNREADABLE.items():
        if re.match(signature, data[:1000]):
            raise InputError(f"The file is {advice}.")
    found = _READABLE.get(data[:4], "text")
    # A text file may well begin with a column called PAR1.
    return "text" if found == "parquet" and data[4:5] >= b" " else found

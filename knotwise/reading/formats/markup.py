"""Looks inside a workbook for what the cell reader does not tell: its true size, and how cells are shown."""

import html
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

import xlrd

from knotwise.reading.limits import check_sheet, check_unpacked
from splr.errors import InputError

Position = tuple[int, int]
# A cell that holds something, with its column and row.
_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
_UNCALCULATED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_ODS_TAG = re.compile(rb"<table:(?:covered-)?table(|-row|-cell)([\s/][^>]*|)>")
_BUILT_IN_PERCENTAGES = {"9", "10"}
_BLOCK = 1 << 22


@dataclass
class Markup:
    percentages: list[Position] = field(default_factory=list)
    merged: list[tuple[Position, Position]] = field(default_factory=list)
    uncalculated: bool = False


def damaged() -> InputError:
    return InputError("The workbook is cut off or damaged, or is another kind of document. Save or download it again.")


def xls_markup(data: bytes) -> dict[str, Markup]:
    """The percentages in each sheet of an xls file."""
    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        codes = {key: form.format_str or "" for key, form in book.format_map.items()}
        in_use = (style for style in book.xf_list if not style.is_style)  # every file names a Percent style
        styles = {style.xf_index for style in in_use if _shows_percentage(codes.get(style.format_key, ""))}
        return {sheet.name: Markup(_xls_cells(sheet, styles)) for sheet in (book if styles else ())}
    except Exception:  # xlrd meets damage with whatever error comes first
        raise damaged() from None


def _xls_cells(sheet: xlrd.sheet.Sheet, styles: set[int]) -> list[Position]:
    cells = ((row, column) for row in range(sheet.nrows) for column in range(sheet.row_len(row)))
    return [cell for cell in cells if sheet.cell_xf_index(*cell) in styles]


def _shows_percentage(number_format: str) -> bool:
    """A quoted or escaped % is only a label, and does not scale the number."""
    return "%" in re.sub(r'"[^"]*"|[\\_].', "", number_format)


class Package:
    """An xlsx or ods file, checked against the limits: the cell reader allocates a sheet's whole rectangle."""

    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
            self.kind = self._kind()
            check_unpacked(sum(part.file_size for part in self._zip.infolist()))
            self.encrypted = self._is_encrypted()
            self.markups = {} if self.encrypted else self._ods() if self.kind == "ods" else self._xlsx()
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, EOFError, KeyError, ValueError, RuntimeError):
            raise damaged() from None

    def _kind(self) -> str:
        names = self._zip.namelist()
        if "xl/workbook.xml" in names:
            return "xlsx"
        if "content.xml" in names:
            return "ods"
        if "xl/workbook.bin" in names:
            raise InputError("The workbook is in Excel's binary format, xlsb. Save it as xlsx.")
        raise InputError(
            "The file is a zip archive or a document, but not a workbook. Unpack it, or save its table as xlsx or CSV."
        )

    def _is_encrypted(self) -> bool:
        manifest = "META-INF/manifest.xml"
        return any(part.flag_bits & 1 for part in self._zip.infolist()) or (
            manifest in self._zip.namelist() and b"encryption-data" in self._zip.read(manifest)
        )

    def _tree(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._zip.read(part))

    def _xlsx(self) -> dict[str, Markup]:
        targets = {link.get("Id"): link.get("Target", "") for link in self._tree("xl/_rels/workbook.xml.rels")}
        styles = self._percentage_styles()
        found = {}
        for sheet in self._tree("xl/workbook.xml").iterfind(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            part = posixpath.normpath(posixpath.join("/xl", targets.get(link, ""))).lstrip("/")
            if part in self._zip.namelist():
                found[sheet.get("name", "")] = self._xlsx_sheet(part, styles)
        return found

    def _percentage_styles(self) -> list[int]:
        if "xl/styles.xml" not in self._zip.namelist():
            return []
        styles = self._tree("xl/styles.xml")
        formats = _BUILT_IN_PERCENTAGES | {
            custom.get("numFmtId")
            for custom in styles.iterfind("{*}numFmts/{*}numFmt")
            if _shows_percentage(custom.get("formatCode", ""))
        }
        return [at for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")) if style.get("numFmtId") in formats]

    def _xlsx_sheet(self, part: str, percentage_styles: list[int]) -> Markup:
        markup, height, width = Markup(), 0, 0
        styles = "|".join(map(str, percentage_styles)).encode()
        percentage = re.compile(rb'c r="([A-Z]+)(\d+)"[^>]* s="(?:%s)"[^>]*(?<!/)>' % styles)
        for block in self._blocks(part):
            if cells := _CELL.findall(block):
                height = max(height, int(cells[-1][1]))
                width = max(width, *(_column_index(letters) + 1 for letters in {letters for letters, _ in cells}))
                check_sheet(height, width)
            if styles:
                markup.percentages += [(int(row) - 1, _column_index(at)) for at, row in percentage.findall(block)]
            markup.uncalculated |= b"</f>" in block and _UNCALCULATED.search(block) is not None
        return markup

    def _blocks(self, part: str) -> Iterator[bytes]:
        """A sheet's XML in pieces that end with a row."""
        rest = b""
        with self._zip.open(part) as stream:
            while block := stream.read(_BLOCK):
                whole, _, rest = (rest + block).rpartition(b"row>")
                yield whole

    def _ods(self) -> dict[str, Markup]:
        found, markup, height, width = {}, Markup(), 0, 0
        rows = columns = range(0)
        for part, tag in (tag for block in self._blocks("content.xml") for tag in _ODS_TAG.findall(block)):
            if not part:
                markup, rows, height, width = Markup(), range(0), 0, 0
                found[html.unescape(_attribute(tag, b"table:name").decode())] = markup
            elif part == b"-row":
                rows, columns = _following(rows, tag), range(0)
            else:
                columns = _following(columns, tag)
                if b"value-type" not in tag:
                    continue
                if columns.stop > width or rows.stop > height:
                    height, width = rows.stop, max(width, columns.stop)
                    check_sheet(height, width)
                _note_ods_cell(tag, rows, columns, markup)
        return found


def _attribute(tag: bytes, name: bytes) -> bytes:
    found = re.search(name + rb"""=(["'])(.*?)\1""", tag) if name in tag else None
    return found[2] if found else b""


def _following(previous: range, tag: bytes) -> range:
    """The rows or the columns that an ods tag stands for."""
    return range(previous.stop, previous.stop + int(_attribute(tag, b"-repeated") or 1))


def _note_ods_cell(tag: bytes, rows: range, columns: range, markup: Markup) -> None:
    if b'value-type="percentage"' in tag:
        markup.percentages += [(row, column) for row in rows for column in columns]
    if (span := int(_attribute(tag, b"rows-spanned") or 1)) > 1:
        markup.merged.append(((rows.start, columns.start), (rows.start + span - 1, columns.start)))


def _column_index(letters: bytes) -> int:
    index = 0
    for letter in letters:
        index = 26 * index + letter - ord("A") + 1
    return index - 1

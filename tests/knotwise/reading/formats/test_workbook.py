import datetime
import io
import zipfile

import pandas as pd
import pytest
import xlwt
from odf import opendocument, table, text

from splr.errors import InputError

ROWS = [["series", "d", "V"], ["Smith", 100, 1.234], [None, 150, 2.5], ["Jones", 200, 3.5], ["Lee", 250, 4.5]]
MERGED = {"series": ["Smith", "Smith", "Jones", "Lee"], "d": [100, 150, 200, 250], "V": [1.234, 2.5, 3.5, 4.5]}


def saved(document):
    target = io.BytesIO()
    document.save(target)
    return target.getvalue()


def ods(rows, **attributes):
    """`attributes` maps names such as r1c0 to further attributes of that cell."""
    document, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Tests")
    for r, values in enumerate(rows):
        sheet.addElement(row := table.TableRow())
        for c, value in enumerate(values):
            kind = {"valuetype": "string"} if isinstance(value, str) else {"valuetype": "float", "value": value}
            cell = table.TableCell(**({} if value is None else kind | attributes.get(f"r{r}c{c}", {})))
            cell.addElement(text.P(text="" if value is None else str(value)))
            row.addElement(cell)
    document.spreadsheet.addElement(sheet)
    return saved(document)


def test_a_series_name_in_merged_cells_applies_to_each_of_its_rows(columns, xlsx):
    assert columns(xlsx(ROWS, lambda sheet: sheet.merge_cells("A2:A3"))) == MERGED
    assert columns(ods(ROWS, r1c0={"numberrowsspanned": 2})) == MERGED
    old = xlwt.Workbook()
    sheet = old.add_sheet("Tests", cell_overwrite_ok=True)
    for r, row in enumerate(ROWS):
        for c, value in enumerate(row):
            sheet.write(r, c, value)
    sheet.write_merge(1, 2, 0, 0, "Smith")
    assert columns(saved(old)) == MERGED


def test_merged_headings_over_names_and_units(reading, xlsx):
    def merge(sheet):
        for cells in ("B2:F2", "B4:B6", "C4:D4", "E4:F4"):
            sheet.merge_cells(cells)

    rows = [[], [None, "Table 3"], [], [None, "Beam", "Concrete", None, "Steel"], [None, None, "f", "E", "f", "As"]]
    rows += [[None, None, "MPa", "GPa", "MPa", "mm²"], [None, "B1", 30, 28.5, 500, 402], [None, "B2", 40, 31, 520, 603]]
    read = reading(xlsx(rows, merge))
    assert list(read.table) == ["Beam", "Concrete f", "E", "Steel f", "As"]
    assert read.units == {"Concrete f": "MPa", "E": "GPa", "Steel f": "MPa", "As": "mm²"}
    assert read.source_rows.tolist() == [7, 8]


def test_the_largest_table_is_taken_and_the_others_offered(reading, xlsx):
    prose = [[f"Line {n} of the notes"] for n in range(40)]
    book = xlsx(prose, Small=[["x", "y"], [1, 2]], Tests=ROWS, Empty=[])
    read = reading(book)
    assert (read.layout["sheet"], read.sheets) == ("Tests", ["Sheet", "Small", "Tests"])
    assert reading(book, skip_rows=[2]).layout["sheet"] == "Tests"
    assert list(reading(book, sheet="small").table) == list(reading(book, sheet=1).table) == ["x", "y"]
    with pytest.raises(InputError, match=r"no sheet 'Data'.*Sheet, Small, Tests"):
        reading(book, sheet="Data")


def test_a_hidden_sheet_is_passed_over(reading, xlsx):
    book = xlsx(ROWS, lambda sheet: setattr(sheet, "sheet_state", "hidden"), Shown=[["x", "y"], [1, 2]])
    assert reading(book).layout["sheet"] == "Shown"


def test_each_kind_of_cell(columns, xlsx):
    rows = [
        ["cast", "cured", "typed", "ratio", "label"],
        [datetime.date(2020, 3, 4), True, "1,5", "#DIV/0!", 1375],
        [datetime.datetime(2020, 3, 5, 6, 30), False, 1.234, 0.1 + 0.2, "PG-1"],
        [None, True, " 7 ", 1e-12, "PG-2"],
    ]
    assert columns(xlsx(rows)) == {
        "cast": [pd.Timestamp("2020-03-04"), pd.Timestamp("2020-03-05 06:30"), None],
        "cured": ["TRUE", "FALSE", "TRUE"],
        "typed": [1.5, 1.234, 7],
        "ratio": [None, pytest.approx(0.3), 1e-12],
        "label": ["1375", "PG-1", "PG-2"],
    }


def test_a_percentage_reads_as_it_is_shown_like_the_sheet_saved_as_text(reading, xlsx):
    def as_percentages(sheet):
        sheet["B2"].number_format, sheet["B3"].number_format = "0%", "0.000%"
        sheet["A2"].number_format = '0"%"'

    rows = [["x", "w"], [1, 0.07], [2, 0.01234]]
    percentage = {"valuetype": "percentage"}
    old = xlwt.Workbook()
    sheet, formats = old.add_sheet("Tests"), {(1, 0): '0"%"', (1, 1): "0%", (2, 1): "0.000%"}
    for r, row in enumerate(rows):
        for c, value in enumerate(row):
            sheet.write(r, c, value, xlwt.easyxf(num_format_str=formats.get((r, c), "General")))
    books = xlsx(rows, as_percentages), ods(rows, r1c1=percentage, r2c1=percentage), saved(old)
    for source in (*books, "x,w\n1,7%\n2,1.234%\n"):
        read = reading(source)
        assert (read.table.to_dict("list"), read.units) == ({"x": [1, 2], "w": [7, 1.234]}, {"w": "%"})


def test_lines_of_text_in_the_first_column_are_split(columns, xlsx):
    assert columns(xlsx([["x;y"], ["1,5;2"], ["3;4"]])) == {"x": [1.5, 3], "y": [2, 4]}


def test_formulas_without_results_are_pointed_out(reading, xlsx):
    assert "no saved result" in " ".join(reading(xlsx([["x", "y"], [1, "=A2*2"], [2, 4]])).notes)


def test_unreadable_workbooks_name_the_cause(reading, xlsx):
    book, archive = xlsx(ROWS), io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("tests.csv", "x,y\n1,2\n")
    old = xlwt.Workbook()
    old.add_sheet("Tests").write(0, 0, 1)
    locked = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(1000) + "EncryptedPackage".encode("utf-16-le")
    for source, cause in [
        (book[: len(book) // 2], "cut off"),
        (saved(old)[:2000], "cut off"),
        (locked, "password"),
        (archive.getvalue(), "zip archive"),
        (xlsx([]), "empty"),
    ]:
        with pytest.raises(InputError, match=cause):
            reading(source)


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_allocated(reading, xlsx):
    with pytest.raises(InputError, match="far from the table"):
        reading(xlsx(ROWS, lambda sheet: sheet.cell(1_048_576, 16_384, "x")))
    with pytest.raises(InputError, match="far from the table"):
        reading(ods(ROWS, r4c2={"numbercolumnsrepeated": 10**7}))
    only_formatted = xlsx(ROWS, lambda sheet: setattr(sheet.cell(5, 16_384), "number_format", "0%"))
    assert reading(only_formatted).table.shape == (4, 3)

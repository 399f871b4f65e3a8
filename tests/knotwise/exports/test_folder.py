import csv
import io
import re
import subprocess
import sys
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import pandas as pd
import pytest

import knotwise
from knotwise.exports import folder
from knotwise.exports.pictures import pictures
from knotwise.exports.report import report_html
from knotwise.exports.script import script
from knotwise.exports.text import csv_bytes, file_stems
from knotwise.exports.writing import write_files
from splr.errors import InputError


def test_every_chart_draws_marks_and_the_report_stands_alone(any_result):
    figures = knotwise.figures(any_result)
    drawn = pictures(figures, processes=2)
    assert [picture.figure for picture in drawn] == figures
    for picture in drawn:
        figure, drawing = picture.figure, picture.svg
        groups = [node for node in ElementTree.fromstring(drawing).iter() if "role-mark" in node.get("class", "")]
        assert any(len(group) for group in groups), figure.title
        assert "NaN" not in drawing, figure.title
        figure.draw().to_dict()  # Against Vega-Lite's schema.
    report = report_html(any_result, drawn)
    assert not re.search(r"<script|<link|<img|<b>ρ| src=| href=", report)
    assert all(text in unescape(report) for text in (any_result.methods, *any_result.verdict))


def test_a_wide_leaderboard_is_split_to_fit_the_page(search_result):
    headers = re.findall(r"<thead>(.*?)</thead>", report_html(search_result, []))[:2]
    assert all(header.count("</th>") <= 11 and ">model<" in header for header in headers)
    assert "RMSE" in headers[0] and "Global SI" in headers[1]


def test_a_wide_table_of_details_is_split_too(curves_result):
    wide = pd.DataFrame([range(25)]).add_prefix("wide ")
    report = report_html(replace(curves_result, tables=curves_result.tables | {"Trials": wide}), [])
    assert all(header.count("</th>") <= 11 for header in re.findall(r"<thead>(.*?)</thead>", report))
    assert all(f">{name}<" in report for name in wide)


def test_the_script_repeats_the_run(equation_result, slab_file, tmp_path):
    (tmp_path / "repeat.py").write_text(script(equation_result), "utf-8")
    command = [sys.executable, "-X", "utf8", tmp_path / "repeat.py"]
    printed = subprocess.check_output(command, cwd=slab_file.parent, encoding="utf-8")
    assert equation_result.metrics.to_string(index=False) in printed


def test_csv_text_is_never_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "ρ", None], "b": [-1.5, 2, 3], "c": ["@x", -2, None]})
    rows = list(csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig"))))
    assert rows == [["'=a", "b", "c"], ["'=1+1", "-1.5", "'@x"], ["ρ", "2", "-2"], ["", "3", ""]]


def test_csv_reads_back_as_it_was():
    table = pd.DataFrame(
        {
            "k": [1.2345678901234567e-12, None, 123456789012.0],
            "day": pd.to_datetime(["2020-01-31", None, "2021-02-01"]),
            "tied": [True, False, True],
            'a "b", c': pd.Series(['1, "2"\n3', None, "x"], dtype="category"),
        }
    )
    read = pd.read_csv(io.BytesIO(csv_bytes(table)))
    pd.testing.assert_frame_equal(read, pd.read_csv(io.StringIO(table.to_csv(index=False))))


def test_file_names_stay_apart_and_inside_the_folder():
    assert file_stems(["Line of D", "Line of d", "../..", "ρ, %"]) == ["line_of_d", "line_of_d_2", "untitled", "ρ"]


def test_an_earlier_run_is_replaced_only_when_asked_and_then_whole(curves_result, tmp_path, monkeypatch):
    out = tmp_path / "out"
    knotwise.write_outputs(curves_result, out)
    (out / "charts" / "mine.txt").write_text("keep")
    with pytest.raises(InputError, match="earlier run"):
        knotwise.write_outputs(curves_result, out)
    monkeypatch.setattr(folder, "output_files", lambda *_: {"metrics.csv": b"new"})
    knotwise.write_outputs(curves_result, out, overwrite=True)
    assert sorted(path.name for path in out.rglob("*.*")) == ["contents.txt", "metrics.csv", "mine.txt"]


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_files(tmp_path / "out", {"a.csv": b"1", "a.csv/b": b"2"}, overwrite=False)
    assert not list(tmp_path.iterdir())

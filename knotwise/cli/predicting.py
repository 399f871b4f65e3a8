"""Predict the rows of a file with a saved study or model."""

from pathlib import Path

import click

from knotwise.exports.study import open_study
from knotwise.exports.text import csv_bytes
from knotwise.exports.workbook import table_workbook_bytes
from knotwise.exports.writing import write_files
from knotwise.reading import ReadOptions
from knotwise.runs.cases import cases_for
from knotwise.runs.predicting import beside, predict
from knotwise.runs.result import Result
from splr import SPLRegressor
from splr.errors import InputError


def predict_file(
    saved: Path, file: Path, options: ReadOptions, out: Path, coverage: float | None, overwrite: bool
) -> None:
    if out.suffix.lower() in (".xls", ".ods", ".parquet", ".json", ".knotwise"):
        raise InputError(f"Predictions cannot be written as {out.suffix}. Name a .csv or an .xlsx file.")
    model = (
        SPLRegressor.from_json(saved.read_text("utf-8-sig", "replace"))
        if saved.suffix.lower() == ".json"
        else open_study(saved)
    )
    source = cases_for(model, file, file.name, options)
    if coverage is None:
        coverage = model.settings.coverage if isinstance(model, Result) else 0.9
    outcome = predict(model, source.table, coverage)
    table = beside(source.table, outcome)
    content = table_workbook_bytes("Predictions", table) if out.suffix.lower() == ".xlsx" else csv_bytes(table)
    write_files(out.parent, {out.name: content}, overwrite)
    for note in (*source.notes, *outcome.attrs.get("notes", ())):
        click.echo(f"Note: {note}")
    flagged = int((outcome["outside"] != "").sum())
    click.echo(f"Wrote {len(table):,} prediction(s) to {out}; {flagged:,} outside the range of validity.")

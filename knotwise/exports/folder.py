"""Every output of a result, as a folder or a zip file."""

import io
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from joblib import effective_n_jobs

from knotwise.charts.gallery import figures
from knotwise.exports.pictures import pictures
from knotwise.exports.report import report_html
from knotwise.exports.script import script
from knotwise.exports.study import study_bytes
from knotwise.exports.text import csv_bytes, file_stem, file_stems
from knotwise.exports.workbook import workbook_bytes
from knotwise.exports.writing import write_files
from knotwise.runs.result import Result
from splr.errors import InputError
from splr.export import STYLES

CONTENTS = "contents.txt"
_MOST_RENDERERS = 4
_TOP_TABLES = ("Metrics", "Predictions", "Forecast")


def output_files(result: Result, renderers: int) -> dict[str, bytes]:
    """{relative path: content}"""
    name = file_stem(result.target)
    with ThreadPoolExecutor(1) as pool:
        drawing = pool.submit(pictures, figures(result), png=True, processes=renderers)
        files = {
            f"{name}.xlsx": workbook_bytes(result),
            f"{name}.knotwise": study_bytes(result),
            "repeat.py": script(result).encode(),
        }
        for stem, (title, table) in zip(file_stems(result.tables), result.tables.items(), strict=True):
            files[f"{stem}.csv" if title in _TOP_TABLES else f"tables/{stem}.csv"] = csv_bytes(table)
    drawn = drawing.result()
    files["report.html"] = report_html(result, drawn).encode()
    for stem, picture in zip(file_stems(one.figure.title for one in drawn), drawn, strict=True):
        files |= {f"charts/{stem}.svg": picture.svg.encode(), f"charts/{stem}.png": picture.png}
    if result.model is not None:
        files["model.json"] = result.model.to_json().encode()
        for style, notation in STYLES.items():
            with suppress(InputError):  # Too long for one spreadsheet cell; the workbook has it term by term.
                files[f"equation/{style}.{notation.extension}"] = result.model.equation(style).encode()
    return files


def outputs_zip(result: Result) -> bytes:
    """For the app, whose host may have memory for only one renderer."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in output_files(result, renderers=1).items():
            archive.writestr(name, content)
    return buffer.getvalue()


def check_folder(folder: Path, overwrite: bool) -> None:
    """Refuse before a long run what `write_outputs` would refuse after it."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is a file or is read-only. Choose another folder.")
    if not overwrite and any((folder / name).exists() for name in (CONTENTS, "metrics.csv", "report.html")):
        raise InputError(f"{folder} holds an earlier run. Choose another folder, or add --overwrite to replace it.")


def write_outputs(result: Result, folder: str | Path, overwrite: bool = False, n_jobs: int = -1) -> list[Path]:
    """Write the tables, charts, report, workbook, study and script. Only an earlier run's own files are removed."""
    folder = Path(folder)
    check_folder(folder, overwrite)
    files = output_files(result, min(effective_n_jobs(n_jobs), _MOST_RENDERERS))
    files[CONTENTS] = "\n".join(files).encode()
    listed = (folder / CONTENTS).read_text("utf-8").splitlines() if (folder / CONTENTS).is_file() else []
    write_files(folder, files, overwrite)
    for stale in (folder / name for name in listed if name not in files):
        if stale.is_file() and folder.resolve() in stale.resolve().parents:
            stale.unlink()
    return [folder / name for name in files]

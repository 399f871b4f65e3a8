"""Run a job at the console, and write its output folder."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from automl.progress import Progress, Stopped
from knotwise.cli.choosing import settings_of_flags
from knotwise.cli.inspecting import show_findings, take_read_options
from knotwise.exports.display import as_text, metric_views
from knotwise.exports.folder import check_folder, write_outputs
from knotwise.exports.study import HOLDS_YOUR_DATA
from knotwise.exports.text import file_stems
from knotwise.runs.control import Control
from knotwise.runs.dispatch import each_target, run
from knotwise.runs.result import Result
from knotwise.settings import RegressionSettings
from knotwise.source import load
from splr.errors import InputError

_MODELS_PRINTED = 10


def run_job(job: str, file: Path, out: Path, overwrite: bool, flags: dict[str, Any]) -> None:
    check_folder(out, overwrite)
    source = load(file, take_read_options(flags))
    test = load(flags["test"], source.spelling) if flags.get("test") else None
    plans = each_target(settings_of_flags(job, source, flags))
    folders = [out] if len(plans) == 1 else [out / stem for stem in file_stems(str(plan.target) for plan in plans)]
    for folder in folders:
        check_folder(folder, overwrite)
    for settings, folder in zip(plans, folders, strict=True):
        with _console_control(flags["jobs"], flags.get("cluster")) as control:
            result = run(source, settings, test, control)
        try:
            # First, since printing into a closed pipe ends the command.
            write_outputs(result, folder, overwrite, control.n_jobs)
        finally:
            _show(result)
        click.echo(f"\nWrote {folder / 'report.html'}, with a workbook, a study, tables and charts. {HOLDS_YOUR_DATA}")
        if control.stop.is_set():
            return


@contextmanager
def _console_control(n_jobs: int, cluster: str | None) -> Iterator[Control]:
    """A progress bar, and a first Ctrl-C that stops the run but keeps what has finished."""
    if n_jobs == 0:
        raise InputError("--jobs must be 1 or more, or -1 for every core.")
    stop = threading.Event()

    def interrupt(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    layout = "{percentage:3.0f}%|{bar:24}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=layout, leave=False, mininterval=0.1 if sys.stderr.isatty() else 5) as bar:

        def show(progress: Progress) -> None:
            bar.set_description_str(progress.label, refresh=False)
            bar.miniters = 0
            bar.update(min(1, progress.done / max(progress.total, 1)) - bar.n)

        before = signal.signal(signal.SIGINT, interrupt)
        try:
            yield Control(show, stop, n_jobs, cluster)
        except Stopped as error:
            raise click.ClickException(str(error)) from error
        finally:
            signal.signal(signal.SIGINT, before)


def _show(result: Result) -> None:
    click.secho(result.title, bold=True)
    click.echo("\n".join(result.verdict))
    if result.model is not None:
        click.echo("\n" + result.model.equation("text"))
    view = next(iter(metric_views(result.metrics).values()))
    shown = view.filter(["model", "family", "rmse", "mae", "mape", "r2", "mase"]) if "model" in view else view
    for table in (result.tables.get("Forecast"), shown.head(_MODELS_PRINTED)):
        if table is not None:
            click.echo("\n" + as_text(table).to_string(index=False))
    for note in result.notes:
        click.echo(f"Note: {note}")
    if isinstance(result.settings, RegressionSettings):
        show_findings(result.source.table, result.target, result.settings.data, result.settings.inputs)

"""The commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import io
import sys
from pathlib import Path
from typing import Any

import click

from knotwise.cli import flags
from knotwise.importing import for_good
from splr.errors import InputError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # A cp1252 console has no ρ.
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error) + _flags_that_settle(error)) from error


def _flags_that_settle(error: InputError) -> str:
    """For a file that can be read in two ways."""
    spelt = {("day_first", True): "--day-first", ("day_first", False): "--month-first"}
    option = getattr(error, "option", "")
    return "".join(
        f"\n  {label}: add {spelt.get((option, value), f'--{option} {value}'.replace('_', '-', 1))}"
        for label, value in getattr(error, "choices", {}).items()
    )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="knotwise")
def main() -> None:
    """From a table of tests to a short equation, a leaderboard or a forecast."""


@main.command()
@click.option("--port", type=int, help="Default: 8501, or the next that is free.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def app(port: int | None, no_browser: bool) -> None:
    """Open the app, for this computer only."""
    from streamlit.web.cli import main as streamlit

    from knotwise.app import warmup
    from knotwise.samples import HOME

    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    options += [f"--server.port={port}"] * (port is not None) + ["--server.headless=true"] * no_browser
    warmup.start()
    streamlit(["run", str(HOME / "app.py"), *options])


@main.command()
@click.argument("file", type=flags.FILE)
@flags.column("--target", help="Check the other columns against this one.")
@flags.reading
def inspect(file: Path, target: str | None, **given: Any) -> None:
    """Show how FILE is read, and what in it would ruin a model."""
    with for_good():
        from knotwise.cli.inspecting import inspect_file, take_read_options

    inspect_file(file, take_read_options(given), target)


def _job(name: str, about: str, *own_flags: flags.Decorator) -> None:
    @main.command(name, help=about)
    @flags.together(flags.every_run, *own_flags, flags.reading)
    def command(file: Path, out: Path, overwrite: bool, **given: Any) -> None:
        with for_good():
            from knotwise.cli.running import run_job

        run_job(name, file, out, overwrite, given)


_job("piecewise", "Derive a piecewise-linear equation from FILE, and validate it.", flags.piecewise, flags.regression)
_job("search", "Rank single and ensemble models on FILE.", flags.search, flags.regression)
_job("forecast", "Forecast the coming periods of the series in FILE.", flags.forecast)
_job("curves", "Fit a broken line to each test curve in FILE.", flags.curves)


@main.command()
@click.argument("model", type=flags.FILE)
@click.argument("file", type=flags.FILE)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .csv or .xlsx file.")
@flags.together(flags.overwrite, flags.coverage, flags.reading)
def predict(model: Path, file: Path, out: Path, overwrite: bool, coverage: float | None, **given: Any) -> None:
    """Predict the rows of FILE with MODEL: a study (.knotwise) or a piecewise model (.json)."""
    with for_good():
        from knotwise.cli.inspecting import take_read_options
        from knotwise.cli.predicting import predict_file

    predict_file(model, file, take_read_options(given), out, coverage, overwrite)

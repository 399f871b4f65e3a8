"""Seconds for every feature, through the library, the command line and the app, on tables of four shapes.

python benchmarks/features.py [FOLDER] [--only WORD ...]

FOLDER holds CSV tables with the target last; without it, four synthetic ones are made. The app is driven in-process,
so its times leave out the browser (see app_in_browser.py).
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv
from streamlit.testing.v1 import AppTest

import knotwise
from automl import AutoMLRegressor
from automl.forecasting import forecast
from automl.search.lineups import FAMILIES
from knotwise.exports.report import report_html
from knotwise.exports.workbook import workbook_bytes
from knotwise.samples import HOME
from splr import SPLRegressor, understanding
from splr.errors import InputError

SHAPES = {"small": (200, 6, 0), "tall": (10_000, 8, 0), "wide": (400, 100, 0), "categories": (1_500, 4, 60)}
Feature = tuple[str, Callable[[], Any]]


def synthetic(rows: int, inputs: int, levels: int) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    table = pd.DataFrame(random.lognormal(1, 0.4, (rows, inputs)).round(3)).add_prefix("x")
    y = 10 * table["x0"] ** 0.7 * np.sqrt(table["x1"]) + 8 * np.maximum(0, table["x2"] - 3)
    for name in ("lab", "mix")[: 2 * bool(levels)]:
        codes = random.integers(levels, size=rows)
        table[name], y = [f"{name} {code}" for code in codes], y + random.uniform(0, 10, levels)[codes]
    return table.assign(y=(y * random.lognormal(0, 0.08, rows)).round(2))


def many_rows(table: pd.DataFrame) -> pd.DataFrame:
    """A million rows, or fewer if that would be over 20 million cells."""
    return table.sample(min(1_000_000, 20_000_000 // table.shape[1]), replace=True, random_state=0)


def as_days(table: pd.DataFrame) -> pd.DataFrame:
    days = pd.date_range("1990-01-01", periods=len(table)).strftime("%Y-%m-%d")
    return pd.concat([pd.Series(days, name="day"), table], axis=1)


def library(path: Path) -> Iterator[Feature]:
    table = pd.read_csv(path)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    first = X.select_dtypes("number").columns[0]
    point = (X.iloc[0].to_dict(), float(y.iloc[0]))
    yield "pandas.read_csv", partial(pd.read_csv, path)
    yield "read_table", partial(knotwise.read_table, path)
    for name, options in {
        **{form: {"form": form} for form in ("additive", "power", "auto")},
        **{f"{loss} loss": {"loss": loss} for loss in ("relative", "robust")},
        "given count": {"n_knots": 4},
        "monotone": {"monotone": {first: 1}},
        "flat end": {"flat": {first: "last"}},
        "fixed knots": {"fixed_knots": {first: [float(X[first].median())]}},
        "through a point": {"through": point},
        "rounded knots": {"round_knots": True},
        "jumps": {"jumps": [first]},
    }.items():
        yield f"splr: {name}", partial(SPLRegressor(**options).fit, X, y)
    model = cache(lambda: SPLRegressor().fit(X, y))
    yield "splr: 20 resamples", lambda: understanding.bootstrap(model(), X, y, n_resamples=20, n_jobs=-1)
    yield "search: quick", partial(AutoMLRegressor("quick").fit, X, y)
    for family in FAMILIES[1:-1]:
        yield f"search: {family} family", partial(AutoMLRegressor(families=[family]).fit, X, y)
    yield "search: tuning LightGBM", partial(AutoMLRegressor(learners=["LightGBM"], tuning="bayes").fit, X, y)
    yield "forecast, as daily rows", partial(forecast, as_days(table), "day", y.name, horizon=7)


def workbench(path: Path) -> Iterator[Feature]:
    source = knotwise.load(path)
    result = cache(lambda: knotwise.run(source, knotwise.parse_settings({})))
    study = cache(lambda: knotwise.study_bytes(result()))
    searched = cache(lambda: knotwise.run(source, knotwise.parse_settings({"job": "search", "effort": "quick"})))
    many = many_rows(source.table)
    yield "run: piecewise, validated", result
    yield "predict: equation, one row", lambda: knotwise.predict(result(), source.table.head(1))
    yield "predict: equation, a million rows", lambda: knotwise.predict(result(), many)
    yield "run: quick search, explained", searched
    yield "predict: search, one row", lambda: knotwise.predict(searched(), source.table.head(1))
    yield "predict: search, a million rows", lambda: knotwise.predict(searched(), many)
    yield (
        "export: all chart specifications",
        lambda: [f.draw().to_dict(validate=False) for f in knotwise.figures(result())],
    )
    yield "export: report", lambda: report_html(result())
    yield "export: workbook", lambda: workbook_bytes(result())
    yield "export: saving a study", study
    yield "export: opening a study", lambda: knotwise.open_study(study())


def command_line(path: Path, scratch: Path) -> Iterator[Feature]:
    def command(*arguments: Any) -> Callable[[], Any]:
        return partial(subprocess.run, [sys.executable, "-m", "knotwise", *arguments], check=True, capture_output=True)

    (out := scratch / path.stem).mkdir()
    table = pd.read_csv(path)
    first = table.select_dtypes("number").columns[0]
    for name, rows in {"one": table.head(1), "many": many_rows(table), "days": as_days(table)}.items():
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(rows, preserve_index=False), out / f"{name}.csv")
    piecewise = partial(command, "piecewise", path, "--ensemble", "none", "--overwrite", "--out", out / "equation")
    constraints = ["--increasing", first, "--flat-last", first, "--round-knots", "--loss", "robust"]
    yield "command: --help", command("--help")
    yield "command: inspect", command("inspect", path)
    yield "command: piecewise, any form", piecewise("--form", "auto")
    yield "command: piecewise, constrained, 20 resamples", piecewise(*constraints, "--bootstrap", "20")
    yield "command: piecewise", piecewise()
    yield "command: quick search", command("search", path, "--effort", "quick", "--out", out / "search")
    yield "command: forecast", command("forecast", out / "days.csv", "--date", "day", "--out", out / "forecast")
    predict = partial(command, "predict", "--overwrite", "--out", out / "new.csv")
    yield "command: predict one row", predict(out / "equation" / "model.json", out / "one.csv")
    yield "command: predict a million", predict(out / "equation" / "model.json", out / "many.csv")
    yield "command: predict from a search's study", lambda: predict(*out.glob("search/*.knotwise"), out / "one.csv")()


def app(path: Path) -> Iterator[Feature]:
    page = AppTest.from_file(str(HOME / "app.py"), default_timeout=600)

    def upload(name: str, content: bytes) -> None:
        page.run().file_uploader[0].upload(name, content).run()

    def run(**choices: Any) -> None:
        visit = page.session_state["visit"]
        if choices:
            visit.choose(**choices)
            page.run()
        next(button for button in page.button if button.label == "Run").click().run()
        while visit.busy:
            time.sleep(0.02)
        if not page.header:
            page.run()
        if not page.header:
            raise InputError(page.error[0].value)
        visit.job.stop.set()  # The search that follows a piecewise run would slow the next timing.

    def reopen() -> None:
        upload("saved.knotwise", knotwise.study_bytes(page.session_state["visit"].shown.result))

    days = as_days(pd.read_csv(path)).to_csv(index=False).encode()
    yield "app: upload", partial(upload, path.name, path.read_bytes())
    yield "app: piecewise", run
    yield "app: a click", page.run
    yield "app: piecewise, any form", partial(run, form="auto")
    yield "app: quick search", partial(run, job="search")
    yield "app: saving and opening a study", reopen
    yield "app: upload and forecast", lambda: (upload("days.csv", days), run(job="forecast"))


def seconds(work: Callable[[], Any]) -> str:
    start = time.perf_counter()
    try:
        work()
    except InputError:
        return "refused"
    return f"{time.perf_counter() - start:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], help="features whose name holds one of these words")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for name, shape in SHAPES.items():
            synthetic(*shape).to_csv(scratch / f"{name}.csv", index=False)
        paths = sorted(options.folder.glob("*.csv")) if options.folder else [scratch / f"{name}.csv" for name in SHAPES]
        warm = knotwise.run(
            knotwise.Source.of_frame(synthetic(40, 3, 0)), knotwise.parse_settings({"ensemble": "quick"})
        )
        knotwise.figures(warm)[0].draw().to_dict(validate=False)
        print("| feature | " + " | ".join(path.stem for path in paths) + " |\n" + "|---" * (len(paths) + 1) + "|")
        for group in (library, workbench, partial(command_line, scratch=scratch), app):
            for row in zip(*map(group, paths), strict=True):
                if any(word in row[0][0] for word in options.only):
                    print(f"| {row[0][0]} | " + " | ".join(seconds(work) for _, work in row) + " |", flush=True)


if __name__ == "__main__":
    main()

"""What the app computes for a visit: the reading, the prepared table, and the runs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from knotwise.app.state.jobs import Job
from knotwise.app.state.visit import Memo, Run, Upload, Visit
from knotwise.choices import choices_of
from knotwise.exports.study import open_study
from knotwise.preparing.steps import Prepared, prepare
from knotwise.reading import ReadOptions, read
from knotwise.runs.control import Control
from knotwise.runs.dispatch import each_target, run
from knotwise.runs.piecewise import ROWS_FOR_AN_ENSEMBLE, challenger, hold_against
from knotwise.runs.result import Result
from knotwise.samples import SAMPLES
from knotwise.settings import DataSteps, Effort, Settings
from knotwise.source import Source
from splr.errors import InputError

_CHALLENGERS_KEPT = 3


@dataclass(frozen=True, eq=False)
class Table:
    """The prepared table, with what has been worked out about it."""

    prepared: Prepared
    memo: Memo = field(default_factory=Memo)

    @cached_property
    def numbers(self) -> list[str]:
        return list(self.prepared.table.select_dtypes("number").columns)


def read_upload(name: str, content: bytes, options: ReadOptions | None = None) -> Upload:
    upload = Upload(name, content, options := options or ReadOptions())
    try:
        upload.reading = read(content, options, name)
        upload.source = Source.of_reading(upload.reading, name, options)
    except InputError as error:
        upload.error = error.with_traceback(None)
    return upload


def open_file(visit: Visit, name: str, content: bytes) -> None:
    """A table or a study. Earlier runs stay."""
    visit.choices = {"job": visit.choices.get("job", "piecewise")}
    if not name.lower().endswith(".knotwise"):
        visit.upload = read_upload(name, content)
        return
    try:
        result = open_study(content)
    except InputError as error:
        visit.upload = Upload(name, error=error)
        return
    choices = choices_of(result.settings) | {"test": result.test}
    visit.add(opened := Run(Upload(result.source.name, source=result.source), choices, result.settings, result, name))
    visit.return_to(opened)


def open_sample(visit: Visit, title: str) -> None:
    sample = SAMPLES[title]
    upload = read_upload(sample.file, sample.path.read_bytes())
    upload.source = upload.source and replace(upload.source, units=sample.units)
    job = visit.choices.get("job")
    kept = {"job": job} if job in ("piecewise", "search") else {}
    visit.upload, visit.choices = upload, kept | sample.settings


def data_steps(visit: Visit) -> DataSteps:
    return visit.choices.get("data") or DataSteps()


def table_of(visit: Visit, steps: DataSteps | None = None) -> Table:
    assert visit.upload is not None and visit.upload.source is not None
    source, chosen = visit.upload.source, steps or data_steps(visit)
    return visit.upload.memo.get(chosen.model_dump_json(), lambda: Table(prepare(source, chosen)))


def change_steps(visit: Visit, **changes: Any) -> None:
    """Take the changed steps only if they work, so that a mistyped formula loses nothing."""
    steps = data_steps(visit).changed(**changes)
    table_of(visit, steps)
    visit.choose(data=steps)


def start_run(visit: Visit, settings: Settings) -> None:
    upload, choices, plans = visit.upload, visit.choices, each_target(settings)
    assert upload is not None and upload.source is not None
    source, test = upload.source, choices.get("test") if settings.job in ("piecewise", "search") else None

    def work(control: Control) -> None:
        for plan in plans:
            result = run(source, plan, test, control)
            visit.add(new := Run(upload, choices, settings, result, "stopped early" * control.stop.is_set()))
            if control.stop.is_set():
                return
        _challenge_if_small(visit, new)

    visit.begin(Job("Running", work))


def start_variant(visit: Visit, parent: Run, remark: str, make: Callable[[Control], Result]) -> None:
    """A new run made from an earlier one: shortened, with edited knots, or another row of its leaderboard."""

    def work(control: Control) -> None:
        visit.add(new := Run(parent.upload, parent.choices, parent.asked, make(control), remark))
        if not control.stop.is_set():
            _challenge_if_small(visit, new)

    visit.begin(Job("Refitting", work))


def start_challenge(visit: Visit, piecewise: Run, effort: Effort) -> None:
    """Add to a piecewise run's verdict what it gives up against a search on the same folds."""
    result = piecewise.result
    settings = challenger(result, effort)

    def show(search: Result) -> None:
        piecewise.result, piecewise.memo = hold_against(result, search), Memo()

    def work(control: Control) -> None:
        search = run(result.source, settings, result.test, control)
        if not control.stop.is_set():
            search.live.clear()
            visit.challengers = [search, *visit.challengers][:_CHALLENGERS_KEPT]
            show(search)

    for search in (*visit.challengers, *(earlier.result for earlier in visit.runs if not earlier.remark)):
        same_table = search.source is result.source and search.test is result.test
        if same_table and search.settings in (settings, settings.changed(explain=True)):
            return show(search)
    visit.begin(Job("Holding the equation against the best ensemble", work, extra=True))


def _challenge_if_small(visit: Visit, new: Run) -> None:
    if new.result.model is not None and len(new.result.predictions) <= ROWS_FOR_AN_ENSEMBLE:
        start_challenge(visit, new, "quick")

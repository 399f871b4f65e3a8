"""One call from a table and settings to a result. The app and the command line both make it."""

from knotwise.preparing.steps import prepare
from knotwise.runs.control import Control
from knotwise.runs.piecewise import run_piecewise
from knotwise.runs.result import Result
from knotwise.runs.search import run_search
from knotwise.settings import CurveSettings, ForecastSettings, PiecewiseSettings, RegressionSettings, Settings
from knotwise.source import Source
from splr.errors import InputError


def run(source: Source, settings: Settings, test: Source | None = None, control: Control | None = None) -> Result:
    """Fit and validate. `test` is a separate table that judges the models and never influences them."""
    prepared, control = prepare(source, settings.data), control or Control()
    if isinstance(settings, ForecastSettings | CurveSettings) and test is not None:
        raise InputError("Only a piecewise run or a search takes a separate test file.")
    if isinstance(settings, ForecastSettings):
        from knotwise.runs.forecast import run_forecast  # On demand, as the other jobs need none of its libraries.

        return run_forecast(prepared, settings, control)
    if isinstance(settings, CurveSettings):
        from knotwise.runs.curves import run_curves

        return run_curves(prepared, settings, control)
    if isinstance(settings, PiecewiseSettings):
        return run_piecewise(prepared, settings, test, control)
    return run_search(prepared, settings, test, control)


def each_target(settings: Settings) -> list[Settings]:
    """Settings for the target and for each of `other_targets`. Their runs share rows, inputs and folds."""
    if not isinstance(settings, RegressionSettings) or not settings.other_targets:
        return [settings]
    if settings.target is None:
        raise InputError("Name the first target too.")
    if settings.validation.scheme == "stratified":
        raise InputError("Stratified folds follow one target, so several cannot share them. Choose K-fold.")
    targets = list(dict.fromkeys([settings.target, *settings.other_targets]))
    return [settings.changed(target=one, other_targets=[name for name in targets if name != one]) for one in targets]

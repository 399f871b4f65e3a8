"""A piecewise run: the equation, its validation, and the tables that explain it."""

from dataclasses import replace
from typing import Any

import pandas as pd

import automl
from automl.metrics import METRICS, score_table, synthesis_index
from automl.progress import Stopped
from automl.validation import Comparison, Validation, compare
from knotwise.preparing.equation import EquationFit
from knotwise.preparing.problem import Problem, pose
from knotwise.preparing.steps import Prepared
from knotwise.runs.control import Control
from knotwise.runs.regression import common_parts, held_back, methods, with_test_scores
from knotwise.runs.result import Result
from knotwise.runs.search import run_search
from knotwise.runs.wording import amount, compared
from knotwise.settings import Effort, EquationOptions, PiecewiseSettings, RegressionSettings, SearchSettings
from knotwise.source import Source
from splr import SPLRegressor, understanding
from splr.errors import InputError

EQUATION = "piecewise"
ROWS_FOR_AN_ENSEMBLE = 2_000
"""Up to here a quick search takes seconds, so the app and the command line add one unasked."""
_FEWEST_RESAMPLES = 20
_UNEDITED = "piecewise, knots as found"
_CHALLENGER = "best of the search"
_CAPTIONS = {
    "Segments": "Each input's straight stretches, with the rows that support them.",
    "Importance": "How far each input moves the prediction.",
    "Steps": "Each step of the knot search, and whether held-out rows accepted it.",
    "Error against size": "The search's own estimate for each size. The Metrics table has the independent figure.",
    "Break test": "Whether there is any break at all. The p-values allow for the knot having been searched.",
    "Residual checks": "Tests on the errors of the rows learnt from.",
    "Knot intervals": "From repeating the whole search on resampled rows; frequency is how often the knot came back.",
    "Slope intervals": "From the same resamples.",
}


def run_piecewise(prepared: Prepared, settings: PiecewiseSettings, test: Source | None, control: Control) -> Result:
    problem = pose(prepared, settings)
    if unknown := [name for name in settings.edited_knots or () if name not in problem.inputs]:
        raise InputError(f"“{unknown[0]}” has no knots to edit. The inputs are: {', '.join(problem.inputs)}.")
    if 0 < settings.bootstrap < _FEWEST_RESAMPLES:
        raise InputError(f"Intervals need at least {_FEWEST_RESAMPLES} resamples, and 200 is usual. 0 gives none.")
    test_rows = None if test is None else held_back(problem, test)
    comparison = _validate(problem, settings, control)
    board = comparison.leaderboard.drop(columns=["local_si", "global_si"])
    if test_rows is not None:
        predicted = {name: model.predict(test_rows[problem.given]) for name, model in comparison.models.items()}
        scores = score_table(test_rows[problem.target], pd.DataFrame(predicted), unsafe=settings.unsafe)
        board = with_test_scores(problem, board, scores, test_rows)
    fit: EquationFit = comparison.models[EQUATION]
    model, inputs = fit.model_, fit.inputs(problem.X)
    expected = board.set_index("model").loc[EQUATION, list(METRICS)]
    parts = common_parts(problem, EQUATION, "the equation", board, comparison.held_out, expected.to_dict())
    parts["verdict"][1:1] = _caveats(model, settings, board, prepared.units.get(problem.target, ""))
    parts["tables"]["Predictions"]["train_predicted"] = comparison.training[EQUATION].to_numpy()
    parts["tables"] |= _explanations(model, inputs, problem) | _intervals(model, inputs, problem, settings, control)
    parts["captions"] |= _CAPTIONS | {"Coefficients": parts["tables"]["Coefficients"].attrs["note"]}
    parts["drawn"]["effects"] = _effects(model, inputs, problem.y)
    described = (
        f"The model is a sequential piecewise linear regression ({model.form_}) of {model.n_terms_} terms. "
        f"{model.stop_reason_}"
    )
    result = Result(
        **parts,
        settings=settings.changed(**dict(problem.settings) | {"ensemble": None}),
        methods=methods(problem, described, comparison.folds.description),
        notes=problem.notes,
        model=model,
        test=test,
        live={"estimator": fit, "given": problem.given},
    )
    if settings.ensemble is None or control.stop.is_set():
        return result
    try:
        search = run_search(prepared, challenger(result, settings.ensemble), test, control)
    except Stopped:
        return result
    # The best of half a search would flatter the equation.
    return result if control.stop.is_set() else hold_against(result, search)


def challenger(result: Result, effort: Effort) -> SearchSettings:
    """A search on the same rows, inputs and folds as this result."""
    shared = {name: getattr(result.settings, name) for name in RegressionSettings.model_fields}
    if shared["validation"] == Validation():
        shared["validation"] = Validation(repeats=1)  # The default would give way to an effort's repeated folds.
    return SearchSettings(**shared, effort=effort, explain=False)


def hold_against(result: Result, search: Result) -> Result:
    """A piecewise result with the winner of its `challenger` search in the verdict, the metrics and the charts."""
    assert isinstance(search.settings, SearchSettings)
    name = f"{_CHALLENGER}: {search.best}"
    # Not `search.expected`, which allows for learning from all rows as the equation's figure does not.
    row = search.metrics[search.metrics["model"] == search.best].assign(model=name, note="Picked from many.")
    own = result.metrics[~result.metrics["model"].str.startswith(_CHALLENGER)]
    board = pd.concat([own, row])[result.metrics.columns].sort_values("rmse", ignore_index=True)
    board = board.assign(si=synthesis_index(board)).drop(columns="tied_with_best", errors="ignore")
    described, unit = (
        f"The best of the {search.settings.effort} search ({search.best})",
        result.units.get(result.target),
    )
    gap = compared("the equation", result.expected["rmse"], described, row["rmse"].iloc[0], unit or "")
    held_out = result.drawn["held_out"].filter(own["model"]).assign(**{name: search.drawn["held_out"][search.best]})
    verdict = result.verdict[:-1] if len(own) < len(result.metrics) else result.verdict
    return replace(
        result,
        settings=result.settings.changed(ensemble=search.settings.effort),
        verdict=[*verdict, gap],
        tables=result.tables | {"Metrics": board},
        drawn=result.drawn | {"held_out": held_out},
    )


def equation_options(settings: EquationOptions) -> EquationOptions:
    return EquationOptions(**{name: getattr(settings, name) for name in EquationOptions.model_fields})


def _validate(problem: Problem, settings: PiecewiseSettings, control: Control) -> Comparison:
    options = equation_options(settings)
    estimators: dict[str, Any] = {EQUATION: EquationFit(options, settings.seed, problem.derive)}
    if options.edited_knots is not None:
        estimators[_UNEDITED] = EquationFit(options.changed(edited_knots=None), settings.seed, problem.derive)
    comparison = compare(
        estimators | automl.baselines(derive=problem.derive),
        problem.X,
        problem.y,
        settings.validation,
        problem.weights,
        problem.groups,
        problem.design_code,
        settings.unsafe,
        n_jobs=control.n_jobs,
        random_state=settings.seed,
        progress=control.progress,
        stop=control.stop,
    )
    if EQUATION not in comparison.held_out:
        raise comparison.errors.get(EQUATION, Stopped("Stopped before the equation had been validated."))
    if options.edited_knots is not None:
        board = comparison.leaderboard
        board.loc[board["model"] == EQUATION, "note"] = "Partly a training figure: its knots were set from all rows."
    return comparison


def _caveats(model: SPLRegressor, settings: PiecewiseSettings, board: pd.DataFrame, unit: str) -> list[str]:
    caveats = []
    scores = board.set_index("model")["rmse"].dropna()
    if _UNEDITED in scores:
        caveats.append(
            "The knots were edited with all rows in view, so that is partly a training figure. With the knots found "
            f"afresh in each fold it is {amount(scores[_UNEDITED], unit)}."
        )
    if settings.round_knots and model.rounding_cost_ is not None:
        caveats.append(f"Rounding the knots changed the training RMSE by {100 * model.rounding_cost_:+.1f} %.")
    return caveats


def _explanations(model: SPLRegressor, inputs: pd.DataFrame, problem: Problem) -> dict[str, pd.DataFrame]:
    y, weights, groups = problem.y, problem.weights, problem.groups
    return {
        "Segments": understanding.segments(model, inputs),
        "Importance": understanding.importances(model, inputs),
        "Coefficients": understanding.coefficient_table(model, inputs, y, weights, groups),
        "Steps": model.steps_,
        "Error against size": model.path_,
        "Break test": understanding.break_test(model, inputs, y, weights, groups),
        "Residual checks": understanding.residual_diagnostics(model, inputs, y, weights),
    }


def _intervals(
    model: SPLRegressor, inputs: pd.DataFrame, problem: Problem, settings: PiecewiseSettings, control: Control
) -> dict[str, pd.DataFrame]:
    if not settings.bootstrap or control.stop.is_set():
        return {}
    found = understanding.bootstrap(
        model,
        inputs,
        problem.y,
        problem.weights,
        problem.groups,
        n_resamples=settings.bootstrap,
        coverage=settings.coverage,
        n_jobs=control.n_jobs,
        random_state=settings.seed,
        progress=control.counter("Resampling"),
        stop=control.stop,
    )
    if found.resamples < settings.bootstrap:
        problem.notes.append(
            f"The intervals rest on {found.resamples} of the {settings.bootstrap} resamples asked for."
        )
    return {"Knot intervals": found.knots, "Slope intervals": found.slopes}


def _effects(model: SPLRegressor, inputs: pd.DataFrame, y: pd.Series) -> pd.DataFrame:
    """The line, knots and points of each input that the equation uses, in one long table."""
    pieces = {
        (name, part): frame.rename(columns={"x": "level"}) if effect.kind == "category" else frame
        for name, effect in understanding.effects(model, inputs, y).items()
        if effect.used or inputs.shape[1] == 1
        for part, frame in (("line", effect.line), ("knots", effect.knots), ("points", effect.points))
        if len(frame)
    }
    columns = ["input", "part", "row", "x", "level", "y"]
    if not pieces:
        return pd.DataFrame(columns=columns)
    return pd.concat(pieces).rename_axis(columns[:3]).reset_index().reindex(columns=columns)

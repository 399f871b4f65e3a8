"""Use a result on new rows, or as a column of the next run."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.base import clone

import automl
from automl.validation import fit_estimator
from knotwise.preparing.equation import EquationFit
from knotwise.preparing.formulas import Formula, is_text
from knotwise.preparing.problem import pose
from knotwise.preparing.steps import blank_codes, prepare
from knotwise.runs.cases import needed_columns, regression_settings
from knotwise.runs.piecewise import equation_options
from knotwise.runs.result import Result
from knotwise.runs.search import CHECKED_ROWS
from knotwise.runs.wording import amount
from knotwise.settings import FormulaColumn, ModelColumn, PiecewiseSettings
from splr import SPLRegressor
from splr.errors import InputError
from splr.intervals import ErrorBand

CHARACTERISTIC_LEVEL = 0.05
_SAME_PREDICTION = 1e-4  # Of the target's spread.


def predict(model: Result | SPLRegressor, cases: pd.DataFrame, coverage: float = 0.9) -> pd.DataFrame:
    """For each row: the prediction, its interval, the 5 % characteristic value and why it is out of range, if it is.

    The characteristic value is on the safe side: low, unless the run said that predicting too little is unsafe.
    `attrs["notes"]` says if a study's model no longer predicts what it did when it was saved.
    """
    if isinstance(model, SPLRegressor):
        return _outcome(model.predict(cases), model.error_band_, coverage, "over", model.outside(cases))
    settings = regression_settings(model)
    rows = with_formulas(model, cases)
    estimator, given = _estimator(model)
    band = estimator.model_.error_band_ if model.winner is None else model.winner.error_band
    assert model.validity is not None
    # Another model's target is wanted only for fitting, so new rows may lack it.
    predicted = estimator.predict(rows.reindex(columns=given))
    outcome = _outcome(predicted, band, coverage, settings.unsafe, model.validity.flags(rows))
    outcome.attrs["notes"] = model.live.get("drift", [])
    return outcome


def beside(cases: pd.DataFrame, outcome: pd.DataFrame) -> pd.DataFrame:
    """The cases with their predictions. A new column never replaces one of the user's."""
    suffix = ""
    while cases.columns.isin(outcome.columns + suffix).any():
        suffix += "_new"
    return pd.concat([cases, outcome.add_suffix(suffix)], axis=1)


def with_formulas(result: Result, cases: pd.DataFrame) -> pd.DataFrame:
    """The needed columns of `cases`, with missing-value codes blanked and the run's formula columns added."""
    needed = needed_columns(result)
    if missing := [name for name in needed if name not in cases]:
        raise InputError(f"The new rows have no column {', '.join(missing)}. The model needs: {', '.join(needed)}.")
    rows = cases[list(needed)]
    for name in (name for name, kind in needed.items() if kind == "number" and is_text(rows[name])):
        try:
            rows[name] = pd.to_numeric(rows[name])
        except (ValueError, TypeError) as error:
            raise InputError(f"The model takes numbers in “{name}”, and the new rows hold text: {error}.") from None
    rows = blank_codes(rows, result.settings.data)
    for column in result.settings.data.columns:
        if isinstance(column, FormulaColumn) and column.name in result.drawn["inputs"]:
            rows[column.name] = Formula.parse(column.formula, result.drawn["inputs"]).compute(rows)
    return rows


def model_column(result: Result, name: str, kind: Literal["prediction", "error"] = "prediction") -> ModelColumn:
    """The result's held-out prediction or error, to add to the `DataSteps.columns` of a later run."""
    settings = regression_settings(result)
    return ModelColumn(
        kind=kind,
        name=name,
        inputs=settings.inputs or (),
        target=result.target,
        equation=equation_options(settings) if isinstance(settings, PiecewiseSettings) else None,
        blueprint=None if result.winner is None else result.winner.blueprint,
        validation=settings.validation,
        groups=settings.groups,
        weights=settings.weights,
        order=settings.order,
        seed=settings.seed,
    )


def _outcome(predicted: np.ndarray, band: ErrorBand, coverage: float, unsafe: str, flags: pd.Series) -> pd.DataFrame:
    lower, upper = band.interval(predicted, coverage).T
    safe = band.bound(predicted, CHARACTERISTIC_LEVEL if unsafe == "over" else 1 - CHARACTERISTIC_LEVEL)
    columns = {"predicted": predicted, "lower": lower, "upper": upper, "characteristic": safe, "outside": flags}
    return pd.DataFrame(columns, index=flags.index)


def _estimator(result: Result) -> tuple[Any, list[str]]:
    """The fitted model and the columns that it takes. That of an opened study is fitted once, here."""
    live = dict(result.live)
    if "estimator" not in live:
        result.live.update(live := _refit(result))
    return live["estimator"], live["given"]


def _refit(result: Result) -> dict[str, Any]:
    settings = regression_settings(result)
    problem = pose(prepare(result.source, settings.data), settings)
    if isinstance(settings, PiecewiseSettings) and result.model is not None:
        fit = EquationFit(equation_options(settings))
        fit.model_, fit.derive_ = result.model, problem.derive and clone(problem.derive)
        if fit.derive_ is not None:
            fit.derive_.fit_transform(problem.X, problem.y, groups=problem.groups)
        estimator, saved = fit, result.predictions["train_predicted"].head(CHECKED_ROWS).to_numpy()
    else:
        assert result.winner is not None
        unfitted = automl.build(result.winner.blueprint, derive=problem.derive).set_params(n_jobs=-1)
        estimator = fit_estimator(unfitted, problem.X, problem.y, problem.weights, problem.groups)
        saved = np.array(result.winner.first_predictions)
    gap = float(np.abs(estimator.predict(problem.X.head(len(saved))) - saved).max())
    drift = []
    if not gap <= _SAME_PREDICTION * problem.y.std():
        drift.append(
            f"Fitted again with today's libraries, the model differs from the saved one by up to "
            f"{amount(gap, result.units.get(result.target, ''))} on {len(saved)} check rows. Run the study again to "
            "get figures that describe it."
        )
    return {"estimator": estimator, "given": problem.given, "drift": drift}

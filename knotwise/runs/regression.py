"""What a piecewise run and a search have in common: the tables, the words and the test file."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from automl.metrics import score, score_table
from knotwise.preparing.formulas import require_columns
from knotwise.preparing.problem import Problem, choose_target
from knotwise.preparing.steps import prepare
from knotwise.runs.wording import amount, compared, error_to_expect, versions
from knotwise.settings import FormulaColumn
from knotwise.source import Source
from splr.errors import InputError
from splr.validity import Validity

_MODELS_DRAWN = 6
_ROWS_DRAWN = 5_000
CAPTIONS = {
    "Metrics": "Plain names are measured on held-out rows; train_ on the rows learnt from; test_ on the test file.",
    "Predictions": "Each row as predicted by a model that never saw it. The error is actual minus predicted.",
    "Range of validity": "What the inputs covered. A prediction outside this is flagged.",
}


def common_parts(
    problem: Problem, best: str, subject: str, board: pd.DataFrame, held_out: pd.DataFrame, expected: Mapping[str, Any]
) -> dict[str, Any]:
    """The fields of a `Result` that do not depend on the kind of model."""
    prepared, y = problem.prepared, problem.y
    unit = prepared.units.get(problem.target, "")
    predicted = held_out[best]
    predictions = pd.DataFrame({"actual": y, "predicted": predicted, "error": y - predicted})
    predictions["test_over_predicted"] = (y / predicted).where((predicted > 0) & (y >= 0))
    expected = {name: float(value) for name, value in expected.items() if math.isfinite(value)}
    new = "rows like these" if problem.groups is None else f"rows of another {problem.settings.groups}"
    verdict = error_to_expect(subject, problem.target, unit, expected, predictions["error"], new)
    scores = board.set_index("model")
    rivals = {"straight line": "A straight line"} | {name: f"The design code ({name})" for name in _given(board)}
    for name, described in rivals.items():
        if name != best and np.isfinite(scores["rmse"].get(name, np.nan)):
            verdict.append(compared(subject, scores.at[best, "rmse"], described, scores.at[name, "rmse"], unit))
    if (code := problem.design_code) is not None and not np.isfinite(code).all():
        verdict += _where_the_code_applies(problem, subject, predicted, code, unit)
    if np.isfinite(on_test := scores.loc[best].get("test_rmse", np.nan)):
        verdict.append(f"On the separate test file it missed by {amount(on_test, unit)}.")
    checked = [name for name in prepared.made_from(problem.inputs) if _has_range(problem, name)]
    # A column behind a formula may be infinite where the formula is not.
    validity = Validity.of(problem.rows[checked].replace([np.inf, -np.inf], np.nan))
    shown = predictions.dropna(subset="predicted").index
    if len(shown) > _ROWS_DRAWN:
        shown = shown[np.sort(np.random.default_rng(0).choice(len(shown), _ROWS_DRAWN, replace=False))]
    drawn_models = [best, *board["model"].head(_MODELS_DRAWN - 2), *rivals]
    return {
        "source": prepared.source,
        "target": problem.target,
        "best": best,
        "verdict": verdict,
        "units": prepared.units,
        "expected": expected,
        "validity": validity,
        "captions": dict(CAPTIONS),
        "tables": {"Metrics": board, "Predictions": predictions.reset_index(), "Range of validity": validity.table()},
        "drawn": {
            "inputs": problem.rows.loc[shown, prepared.made_from(problem.inputs)],
            "held_out": held_out.loc[shown, [name for name in dict.fromkeys(drawn_models) if name in held_out]],
        },
    }


def methods(problem: Problem, model: str, folds: str) -> str:
    settings = problem.settings
    formulas = [f"{c.name} = {c.formula}" for c in settings.data.columns if isinstance(c, FormulaColumn)]
    sentences = [
        f"{problem.target} was modelled on {len(problem.rows):,} rows of {problem.prepared.source.name}",
        f"from {', '.join(problem.inputs)}.",
        formulas and f"Added columns: {'; '.join(formulas)}.",
        settings.data.filters and f"Rows were kept where {' and '.join(settings.data.filters)}.",
        settings.weights and f"Rows were weighted by {settings.weights}.",
        model,
        folds,
        settings.groups and f"The groups are the values of {settings.groups}.",
        f"Every step that learns from data was repeated inside each fold. The seed was {settings.seed}.",
        versions(),
    ]
    return " ".join(str(sentence) for sentence in sentences if sentence)


def held_back(problem: Problem, test: Source) -> pd.DataFrame:
    """The test file's rows with a target, after the same codes, formulas and filters."""
    steps = problem.settings.data
    formulas = [column for column in steps.columns if isinstance(column, FormulaColumn)]
    try:
        prepared = prepare(test, steps.changed(columns=formulas, drop_repeats=False))
        require_columns([*problem.given, *filter(None, [problem.settings.design_code])], prepared.table.columns)
        rows = prepared.table[np.isfinite(prepared.table[choose_target(prepared, problem.target)])]
    except InputError as error:
        raise InputError(f"In the test file, {test.name}: {error}") from error
    test.require_units(problem.prepared.source.units, problem.prepared.made_from([problem.target, *problem.inputs]))
    if rows.empty:
        raise InputError(f"The test file, {test.name}, has no value of “{problem.target}” to judge the models by.")
    return rows


def with_test_scores(problem: Problem, board: pd.DataFrame, scores: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """The leaderboard with `scores` (indexed by model) and the design code's as test_ columns, in the same order."""
    if (code := problem.settings.design_code) is not None:
        given = pd.DataFrame(dict.fromkeys(_given(board), rows[code]))
        own = score_table(rows[problem.target], given, unsafe=problem.settings.unsafe)
        scores = pd.concat([scores.drop(index=own.index, errors="ignore"), own])
    return board.join(scores.add_prefix("test_"), on="model")


def _where_the_code_applies(
    problem: Problem, subject: str, predicted: pd.Series, code: pd.Series, unit: str
) -> list[str]:
    """The leaderboard cannot rank a code that has no value for some rows, so compare the two on the others."""
    both = np.isfinite(code) & predicted.notna()
    if not both.any():
        return []
    weights = None if problem.weights is None else problem.weights[both]
    own, theirs = (score(problem.y[both], values[both], weights)["rmse"] for values in (predicted, code))
    described = f"In the {both.sum():,} rows that it covers, the design code ({code.name})"
    return [compared(subject, own, described, theirs, unit)]


def _given(board: pd.DataFrame) -> list[str]:
    return board.loc[board["note"].str.startswith("Given"), "model"].tolist()


def _has_range(problem: Problem, name: str) -> bool:
    added = problem.prepared.added.get(name)
    learnt = added is not None and not isinstance(added, FormulaColumn)
    return not learnt and not pd.api.types.is_datetime64_any_dtype(problem.rows[name])

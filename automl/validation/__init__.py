"""Holding rows out, and turning held-out predictions into scores that can be defended."""

from automl.validation.comparison import BASELINES, Comparison, compare, given_predictions
from automl.validation.fitting import failure_note, fit_estimator, fit_keyword, take
from automl.validation.plan import SCHEMES, Folds, Validation
from automl.validation.ranking import RANKINGS, Ranker
from automl.validation.significance import significance_tests

__all__ = [
    "BASELINES",
    "RANKINGS",
    "SCHEMES",
    "Comparison",
    "Folds",
    "Ranker",
    "Validation",
    "compare",
    "failure_note",
    "fit_estimator",
    "fit_keyword",
    "given_predictions",
    "significance_tests",
    "take",
]

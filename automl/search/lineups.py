"""The models that each effort and each paper's recipe compares."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from automl.learners.catalogue import LEARNERS, SINGLES
from automl.models.spec import PREPARED, WRAPPED, Spec
from automl.preparation import Preparation
from automl.validation import BASELINES, Validation

FAMILIES = ("baseline", "single", "voting", "bagging", "boosting", "stacking", "tiering", "blend")


@dataclass(frozen=True)
class Entrant:
    """A leaderboard row. One with `members` combines their held-out predictions: by `spec` if it is a stack."""

    name: str
    family: str
    spec: Spec | None = None
    members: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lineup:
    """`preparation` and `validation` apply unless the user gives others."""

    entrants: tuple[Entrant, ...]
    preparation: Preparation = field(default_factory=Preparation)
    validation: Validation = field(default_factory=Validation)
    #: On a table of fewer rows the folds are drawn three times, which steadies the blend's weights.
    repeated_below: int = 0

    def validation_for(self, n_rows: int) -> Validation:
        return Validation("repeated") if n_rows < self.repeated_below else self.validation


def plain(*names: str) -> tuple[Entrant, ...]:
    return tuple(Entrant(name, LEARNERS[name].family, Spec(name)) for name in names)


def tuned(name: str, tuning: str = "bayes", space: dict[str, list[Any]] | None = None) -> Entrant:
    spec = Spec(name, choices=dict(space or LEARNERS[name].space), tuning=tuning, trials=8)
    return Entrant(f"{name} (tuned)", LEARNERS[name].family, spec)


def _subsets(names: tuple[str, ...], largest: int) -> list[tuple[str, ...]]:
    return [subset for size in range(2, largest + 1) for subset in combinations(names, size)]


def _stack(final: str, members: tuple[str, ...]) -> Entrant:
    return Entrant(f"{final} stack: {' + '.join(members)}", "stacking", Spec(final), members)


_VOTES = tuple(Entrant(f"vote: {' + '.join(subset)}", "voting", None, subset) for subset in _subsets(SINGLES, 4))
_STACKS = tuple(_stack(final, SINGLES) for final in SINGLES)
_BAGGINGS = plain(*(f"bagged {single}" for single in SINGLES))
_TIERINGS = plain(*(f"tiering, {tiers} classes" for tiers in (2, 3, 4)))
_BLEND = Entrant("blend", "blend")

#: The six models of Raju and others (2022) with our grids, and the two learners that stack them.
STEEL_GRIDS: dict[str, dict[str, list[Any]]] = {
    "SVR": {"C": [1.0, 10.0], "gamma": [0.02, 0.15]},
    "MLP": {"hidden_layer_sizes": [[12, 12, 12, 8], [24]]},
    "extreme learning machine": {"n_hidden": [8, 50], "alpha": [0.001, 1.0]},
    "random forest": {"min_samples_leaf": [1, 4]},
    "gradient boosting": {"max_depth": [2, 4]},
    "XGBoost": {"max_depth": [2, 4]},
}
STEEL_FINALS = ("linear SVR", "LASSO")
_STEEL_SELECTION: dict[str, list[Any]] = {
    f"{PREPARED}selection": ["correlation", "pca", "ica"],
    f"{PREPARED}keep": [0.67, 0.99],
}
_STEEL_FIXED: dict[str, dict[str, Any]] = {
    "MLP": {"tol": 1e-3},
    "random forest": {"n_estimators": 40},
    "gradient boosting": {"n_estimators": 80},
    "XGBoost": {"n_estimators": 80},
}
_STEEL_MODELS = tuple(
    Entrant(name, LEARNERS[name].family, Spec(name, _STEEL_FIXED.get(name, {}), grid | _STEEL_SELECTION))
    for name, grid in STEEL_GRIDS.items()
)
_SUBSET_STACKS = tuple(_stack(final, subset) for final in STEEL_FINALS for subset in _subsets(tuple(STEEL_GRIDS), 5))

#: The search spaces of Marco, Ahmad and Ahmad (2022).
_EFFORT_SPACES: dict[str, dict[str, list[Any]]] = {
    "CART": {
        "criterion": ["squared_error", "absolute_error"],
        "max_depth": [2, 4, 6, 8],
        "min_samples_split": [10, 20, 40],
        "max_leaf_nodes": [5, 20, 100],
        # The paper's leaves of 20 to 100 rows leave no split at all on most of its tables, so two smaller sizes join.
        "min_samples_leaf": [2, 5, 20, 100],
        "max_features": ["sqrt", None],
    },
    "kNN": {"n_neighbors": [1, 2, 3, 4, 5, 6], "weights": ["uniform", "distance"]},
    "MLP": {
        "hidden_layer_sizes": [[50, 50], [100, 50]],
        "solver": ["adam", "sgd"],
        "activation": ["relu", "tanh"],
        "alpha": [0.0001, 0.003, 0.05],
    },
    "SVR": {
        "kernel": ["rbf", "poly", "sigmoid"],
        "degree": [3, 6, 9],
        "gamma": [0.0001, 0.001, 0.01, 0.1],
        "epsilon": [0.001, 0.01, 0.1],
    },
    "random forest": {
        "n_estimators": [10, 40, 125],
        "min_samples_leaf": [3, 5, 7],
        "min_samples_split": [3, 6, 9],
        "max_depth": [5, 15, 50],
        "max_features": ["sqrt", 1.0],
    },
}
_EFFORT_MODELS = (
    *plain(*_EFFORT_SPACES),
    *(tuned(name, space=space) for name, space in _EFFORT_SPACES.items()),
    *(
        tuned(f"AdaBoost {name}", space={WRAPPED + setting: values for setting, values in space.items()})
        for name, space in _EFFORT_SPACES.items()
    ),
)

_QUICK = (
    *plain(*BASELINES, "piecewise", *SINGLES, "extra trees", "LightGBM", "symmetric boosting"),
    *plain("Gaussian process", "product Gaussian process (logs)", "Gaussian process (logs)"),
    *_VOTES,
    _BLEND,
)
_STANDARD = (
    *_QUICK,
    *plain("piecewise (any form)", "product Gaussian process", "kNN", "extreme learning machine", "random forest"),
    *plain("gradient boosting", "XGBoost", "symmetric boosting from a line", "AdaBoost random forest"),
    *_BAGGINGS,
    *_TIERINGS,
    *_STACKS,
)
_THOROUGH = (
    *_STANDARD,
    *plain("robust Gaussian process", "robust product Gaussian process (logs)", "MLP"),
    *map(tuned, ("SVR", "CART", "kNN", "extreme learning machine", "neural network")),
    *map(tuned, ("LightGBM", "XGBoost", "symmetric boosting")),
    *_SUBSET_STACKS,
)

EFFORTS = {"quick": Lineup(_QUICK), "standard": Lineup(_STANDARD), "thorough": Lineup(_THOROUGH, repeated_below=500)}
RECIPES = {
    "iml": Lineup((*plain(*SINGLES), *_VOTES, *_BAGGINGS, *_STACKS, *_TIERINGS), validation=Validation(folds=10)),
    "steel": Lineup(
        (*plain(*BASELINES), *_STEEL_MODELS, *_SUBSET_STACKS),
        Preparation(scaling="yeo-johnson", target="yeo-johnson"),
        Validation("rolling"),
    ),
    "effort": Lineup(
        _EFFORT_MODELS,
        Preparation(fill="neighbours", coding="ordinal", scaling="minmax"),
        Validation("repeated", folds=3, repeats=10),
    ),
}

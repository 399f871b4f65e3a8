"""Every learner that the search knows. A new one is one entry."""

from dataclasses import replace
from typing import Any

from automl.learners.entry import Learner
from automl.validation import Validation

#: The four singles of Chou, Truong and Tsai (2021), which are voted, bagged and stacked.
SINGLES = ("neural network", "SVR", "CART", "ridge")


def _tree_size(rows: int) -> tuple[int, int]:
    """Leaves in a boosted tree and rows in a leaf."""
    return (12, 5) if rows < 2_000 else (40, 10) if rows < 20_000 else (63, 40) if rows < 300_000 else (127, 100)


def _tried(columns: int) -> int:
    """Columns that a split considers: all of a few, a fifth of very many."""
    return min(columns, 12 + columns // 5)


def _lightgbm(rows: int, _columns: int) -> dict[str, Any]:
    leaves, leaf_rows = _tree_size(rows)
    return {
        "n_estimators": min(500, 150 + rows // 4),
        "learning_rate": 0.07,
        "num_leaves": leaves,
        "min_child_samples": max(1, min(leaf_rows, rows // 10)),
        "min_data_in_bin": 1,
        "max_bin": 63 if rows < 2_000 else 255,
        "subsample": 0.8 if rows >= 10 else 1.0,
        "subsample_freq": 1,
        "colsample_bytree": 0.7,
        "force_col_wise": True,  # Left alone, it picks a layout by timing both.
        "verbose": -1,
    }


def _xgboost(rows: int, _columns: int) -> dict[str, Any]:
    small = rows < 2_000
    return {
        "n_estimators": 250 if small else 400,
        "learning_rate": 0.08,
        "max_depth": 4 if small else 7,
        "max_bin": 64 if small else 256,
        "subsample": 0.8,
        "colsample_bytree": 0.8,
    }


def _forest(rows: int, columns: int) -> dict[str, Any]:
    # Fully grown trees take 150 bytes for each row, and every fitted model is kept.
    trees = 50 if rows < 2_000 else 80
    return {"n_estimators": trees, "min_samples_leaf": 1 + rows // 7_000, "max_features": _tried(columns)}


def _gaussian(covariance: str, warp: str, prior_sd: float = 1.0, robust: bool = False) -> Learner:
    return Learner(
        "single",
        "automl.learners.gaussian:GaussianProcess",
        {"covariance": covariance, "warp": warp, "prior_sd": prior_sd, "robust": robust},
        cost=15,
        takes="own",
        many_dummies=True,
        sample_rows=12_000,
        most_inputs=100 if covariance == "product" else 1_000,
        remark=(2_001, "Approximated by local processes of 1,000 rows each."),
    )


def _bagged(single: str, cost: float, sample_rows: int) -> Learner:
    bagging = "sklearn.ensemble:BaggingRegressor"
    return Learner("bagging", bagging, {"n_estimators": 10}, cost=cost, wraps=single, sample_rows=sample_rows)


def _boosted(learner: str, cost: float) -> Learner:
    boosting = "sklearn.ensemble:AdaBoostRegressor"
    return Learner("boosting", boosting, {"n_estimators": 10}, cost=cost, wraps=learner, sample_rows=3_000)


def _tiering(tiers: int) -> Learner:
    tiering = "automl.learners.tiering:TieringRegressor"
    # One held-out part chooses the classifier and the regressors, at a third of the cost of three.
    defaults = {"n_tiers": tiers, "validation": Validation("split", test_share=0.3)}
    return Learner("tiering", tiering, defaults, cost=40, sample_rows=2_000, most_rows=50_000)


_FOREST_SPACE: dict[str, list[Any]] = {"min_samples_leaf": [1, 2, 5], "max_features": [0.33, 0.6, 1.0]}
_PIECEWISE = Learner("single", "splr:SPLRegressor", cost=5, takes="frame", list_settings=("linear", "jumps", "through"))
_SYMMETRIC = Learner(
    "boosting",
    "automl.learners.symmetric:SymmetricBoosting",
    lambda rows, _: {"n_estimators": min(1_000, 100 + 2 * rows), "depth": 5 if rows < 2_000 else 7},
    {"depth": [2, 3, 4, 6], "learning_rate": [0.02, 0.06, 0.15], "randomness": [0.1, 1.0]},
    cost=12,
    many_dummies=True,
    sample_rows=20_000,
)

LEARNERS: dict[str, Learner] = {
    "mean": Learner("baseline", "sklearn.dummy:DummyRegressor", cost=0),
    "straight line": Learner("baseline", "sklearn.linear_model:LinearRegression", cost=0),
    "piecewise": _PIECEWISE,
    "piecewise (any form)": replace(_PIECEWISE, defaults={"form": "auto"}, cost=25, sample_rows=100_000),
    "ridge": Learner(
        "single", "automl.learners.linear:RidgeRegression", space={"alpha": [1e-3, 0.1, 1.0, 10.0, 100.0]}, cost=0.5
    ),
    "LASSO": Learner("single", "sklearn.linear_model:Lasso", {"alpha": 0.01}, {"alpha": [1e-3, 0.01, 0.03, 0.1]}),
    "SVR": Learner(
        "single",
        "automl.learners.support_vectors:BatchedSVR",
        {"C": 3.0, "max_iter": 500_000},
        {"C": [0.5, 3.0, 20.0, 100.0], "gamma": [0.01, 0.04, 0.15, 0.5], "epsilon": [0.03, 0.2]},
        cost=3,
        sample_rows=3_000,
        most_rows=50_000,
    ),
    "linear SVR": Learner(
        "single",
        "automl.learners.support_vectors:BatchedSVR",
        {"kernel": "linear", "C": 1.0, "max_iter": 100_000},
        {"C": [0.03, 0.3, 3.0]},
        cost=3,
        sample_rows=1_500,
        most_rows=50_000,
    ),
    "CART": Learner(
        "single",
        "sklearn.tree:DecisionTreeRegressor",
        lambda rows, _: {"min_samples_leaf": max(1 + (rows > 20), round(rows**0.5 / 8))},
        {"min_samples_leaf": [1, 2, 4, 8, 16, 32]},
        sample_rows=100_000,
    ),
    "kNN": Learner(
        "single",
        "sklearn.neighbors:KNeighborsRegressor",
        lambda rows, _: {"n_neighbors": min(5, rows), "weights": "distance"},
        {"n_neighbors": [1, 2, 3, 5, 8, 15], "weights": ["uniform", "distance"], "p": [1, 2]},
        sample_rows=20_000,
        most_rows=200_000,
    ),
    "neural network": Learner(
        "single",
        "automl.learners.network:NeuralNetwork",
        space={"n_hidden": [3, 8, 15, 30], "alpha": [None, 0.3]},
        cost=8,
        sample_rows=10_000,
    ),
    "MLP": Learner(
        "single",
        "sklearn.neural_network:MLPRegressor",
        {"hidden_layer_sizes": (50, 50), "learning_rate_init": 0.01, "alpha": 0.1},
        {"hidden_layer_sizes": [[12, 12, 12, 8], [50, 50], [100, 50]], "alpha": [0.01, 0.1, 1.0]},
        cost=20,
        sample_rows=5_000,
        list_settings=("hidden_layer_sizes",),
    ),
    "extreme learning machine": Learner(
        "single",
        "automl.learners.elm:ExtremeLearningMachine",
        space={"n_hidden": [30, 100, 300], "alpha": [0.01, 0.3, 10.0], "activation": ["relu", "tanh"]},
    ),
    "Gaussian process": _gaussian("radial", "none", prior_sd=0.7),
    "Gaussian process (logs)": _gaussian("radial", "log"),
    "product Gaussian process": _gaussian("product", "none"),
    "product Gaussian process (logs)": _gaussian("product", "log"),
    "robust Gaussian process": _gaussian("radial", "none", prior_sd=0.7, robust=True),
    "robust product Gaussian process (logs)": _gaussian("product", "log", robust=True),
    "bagged neural network": replace(
        _bagged("neural network", 50, 2_000), defaults={"n_estimators": 8, "estimator__max_iter": 24}
    ),
    "bagged SVR": replace(_bagged("SVR", 20, 2_000), most_rows=50_000),
    "bagged CART": _bagged("CART", 4, 50_000),
    "bagged ridge": _bagged("ridge", 4, 200_000),
    "random forest": Learner(
        "bagging", "sklearn.ensemble:RandomForestRegressor", _forest, _FOREST_SPACE, cost=14, sample_rows=10_000
    ),
    "extra trees": Learner(
        "bagging", "sklearn.ensemble:ExtraTreesRegressor", _forest, _FOREST_SPACE, cost=10, sample_rows=15_000
    ),
    "gradient boosting": Learner(
        "boosting",
        "sklearn.ensemble:GradientBoostingRegressor",
        lambda _, columns: {"n_estimators": 150, "subsample": 0.8, "max_features": _tried(columns)},
        {"max_depth": [2, 3, 5], "learning_rate": [0.03, 0.1]},
        cost=15,
        sample_rows=10_000,
    ),
    "XGBoost": Learner(
        "boosting",
        "xgboost:XGBRegressor",
        _xgboost,
        {"max_depth": [2, 4, 6], "learning_rate": [0.03, 0.08, 0.2], "min_child_weight": [1, 5]},
        cost=9,
        many_dummies=True,
    ),
    "LightGBM": Learner(
        "boosting",
        "lightgbm:LGBMRegressor",
        _lightgbm,
        {"num_leaves": [4, 12, 40], "learning_rate": [0.02, 0.06, 0.15], "min_child_samples": [2, 5, 20]},
        cost=6,
        many_dummies=True,
    ),
    "symmetric boosting": _SYMMETRIC,
    "symmetric boosting from a line": replace(
        _SYMMETRIC, defaults={"depth": 4, "learning_rate": 0.06, "linear_start": True}
    ),
    "AdaBoost random forest": replace(
        _boosted("random forest", 40), defaults={"n_estimators": 8, "estimator__n_estimators": 10}
    ),
    "AdaBoost CART": _boosted("CART", 5),
    "AdaBoost kNN": _boosted("kNN", 5),
    "AdaBoost SVR": replace(_boosted("SVR", 30), most_rows=50_000),
    "AdaBoost MLP": _boosted("MLP", 200),
    "tiering, 2 classes": _tiering(2),
    "tiering, 3 classes": _tiering(3),
    "tiering, 4 classes": _tiering(4),
    # The rest of scikit-learn's kinds of regressor. No effort fits them, but any front can ask for them by name.
    "ARD": Learner("single", "sklearn.linear_model:ARDRegression", most_inputs=500),
    "elastic net": Learner("single", "sklearn.linear_model:ElasticNet", {"alpha": 0.01}, {"l1_ratio": [0.1, 0.5, 0.9]}),
    "least-angle regression": Learner("single", "sklearn.linear_model:LassoLars", {"alpha": 0.01}),
    "matching pursuit": Learner("single", "sklearn.linear_model:OrthogonalMatchingPursuit"),
    "partial least squares": Learner("single", "sklearn.cross_decomposition:PLSRegression", {"n_components": 1}),
    "Huber regression": Learner("single", "sklearn.linear_model:HuberRegressor", space={"epsilon": [1.1, 1.35, 2.0]}),
    "quantile regression": Learner("single", "sklearn.linear_model:QuantileRegressor", {"alpha": 0}, sample_rows=3_000),
    "RANSAC": Learner("single", "sklearn.linear_model:RANSACRegressor", cost=5),
    "Theil-Sen": Learner(
        "single",
        "sklearn.linear_model:TheilSenRegressor",
        lambda _, columns: {"max_subpopulation": 10_000 if columns <= 30 else 300},  # Dummies add columns.
        cost=30,
        sample_rows=3_000,
        most_inputs=30,
    ),
    "stochastic gradient descent": Learner("single", "sklearn.linear_model:SGDRegressor"),
    "kernel ridge": Learner("single", "sklearn.kernel_ridge:KernelRidge", {"kernel": "rbf"}, cost=3, sample_rows=3_000),
    "nu-SVR": Learner("single", "sklearn.svm:NuSVR", {"max_iter": 500_000}, cost=3, sample_rows=3_000),
}

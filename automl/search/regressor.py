"""The search as a scikit-learn regressor."""

import threading
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from automl.metrics import score_table, synthesis_index
from automl.models.blueprint import Blueprint, Model
from automl.models.ensembles import Average
from automl.models.gate import checked_table, seed_from
from automl.models.quiet import quiet_single_threaded
from automl.models.rows import Table
from automl.preparation import LOG_NEEDS_POSITIVE, Preparation
from automl.progress import Progress, Stopped
from automl.search.findings import choose, details, expect
from automl.search.learning_curve import error_factor
from automl.search.plan import Plan, lineup_for, make_plan
from automl.search.run import Run
from automl.search.workers import Halt, Runner, workers
from automl.validation import Ranker, Validation, given_predictions, significance_tests
from automl.validation.fitting import checked_target
from splr.errors import InputError
from splr.inputs import target_values, training_frame, weight_values
from splr.intervals import ErrorBand
from splr.validity import Validity

FEWEST_ROWS = 4


class AutoMLRegressor(RegressorMixin, BaseEstimator):
    """Fits many models on the same folds, ranks them by their held-out error, and predicts with the winner.

    `effort` is "quick", "standard" or "thorough"; a `recipe` ("iml", "steel" or "effort") runs a paper's comparison
    instead. `families` and `learners` narrow the models, `settings` is {learner: {setting: value or values to try}},
    and `extra` is {name: scikit-learn regressor}. `tuning` is "grid", "random" or "bayes". `unsafe` says whether it
    is predicting "over" or "under" the test value. `time_limit` is in seconds, and `cluster` is a Dask scheduler's
    address. `derive` is a transformer that adds columns and is fitted inside every fold.

    After `fit`: `leaderboard_`, `best_`, `expected_`, `held_out_`, `folds_`, `details_`, `notes_`, `error_band_` and
    `validity_`.
    """

    def __init__(
        self,
        effort: str = "standard",
        recipe: str | None = None,
        families: Iterable[str] | None = None,
        learners: Iterable[str] | None = None,
        settings: Mapping[str, Mapping[str, Any]] | None = None,
        extra: Mapping[str, Any] | None = None,
        preparation: Preparation | None = None,
        tuning: str | None = None,
        validation: Validation | None = None,
        rank_by: str = "rmse",
        unsafe: str = "over",
        time_limit: float | None = None,
        cluster: Any = None,
        derive: Any = None,
        n_jobs: int | None = -1,
        random_state: int | None = 0,
    ) -> None:
        self.effort = effort
        self.recipe = recipe
        self.families = families
        self.learners = learners
        self.settings = settings
        self.extra = extra
        self.preparation = preparation
        self.tuning = tuning
        self.validation = validation
        self.rank_by = rank_by
        self.unsafe = unsafe
        self.time_limit = time_limit
        self.cluster = cluster
        self.derive = derive
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        baseline: pd.Series | None = None,
        progress: Callable[[Progress], None] | None = None,
        stop: threading.Event | None = None,
    ) -> Self:
        """`baseline` is a named column of ready predictions, such as a design code's, to rank beside the models."""
        self._check_options()
        halt, lineup = Halt(stop, self.time_limit), lineup_for(self.effort, self.recipe)
        plan = make_plan(lineup, self.families, self.learners, self.settings, self.extra, self.preparation, self.tuning)
        self._columns, frame, target, weight = checked_table(X, y, sample_weight)
        _check_target(target if weight is None else target[weight > 0], plan)
        self._seed, self._validation = (
            seed_from(self.random_state),
            self.validation or lineup.validation_for(len(target)),
        )
        folds = self._validation.split(frame, target, groups, self._seed)
        folds.check_fits(plan.fits_per_fold)
        given = None if baseline is None else given_predictions(baseline, len(target), plan.families)
        ranker = Ranker(target, folds.units, weight, self.unsafe, self.rank_by, self._seed)
        table = Table(frame, target, weight, folds, self._validation, self.derive)
        run = Run(plan, table, ranker, self._seed, progress)
        with quiet_single_threaded(), workers(table, halt, self.n_jobs, self.cluster) as runner:
            results = run.carry_out(runner, halt)
            if not plan.families.keys() & results.held_out.keys():
                if halt.reason:
                    raise Stopped(f"{halt.reason} before any model had finished.")
                raise InputError(f"No model could be fitted. {next(iter(results.notes.values()))}")
            self._conclude(run, runner, given, halt)
        self.n_features_in_ = frame.shape[1]
        if isinstance(X, pd.DataFrame):
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.refit().predict(X)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Lower and upper limits, shape (rows, 2), from the winner's held-out errors."""
        predicted = self.predict(X)
        return self.error_band_.interval(predicted, coverage)

    def outside(self, X: Any) -> pd.Series:
        """For each row, why it lies outside the range of the learning rows, or "" if it is inside."""
        check_is_fitted(self, "best_")
        return self.validity_.flags(self._columns.frame(X))

    def refit(self, name: str | None = None) -> Model:
        """A row of the leaderboard (by default the winner) as an estimator fitted to all the rows."""
        check_is_fitted(self, "best_")
        name, results = self.best_ if name is None else name, self._results
        if name not in results.fitted and name not in results.second_stages:
            why = results.notes.get(name) or "Choose a name from the leaderboard's model column."
            raise InputError(f"There is no fitted model called {name!r}. {why}")
        names, second = results.second_stages.get(name, ((name,), Average(np.ones(1))))
        if isinstance(second, Average):
            names = tuple(member for member, weight in zip(names, second.weights, strict=True) if weight > 0)
            second = Average(second.weights[second.weights > 0])
            specs, weights, final = [results.fitted[one].spec for one in names], second.weights.tolist(), None
        else:
            # A stack learns from its members' held-out predictions, which depend on the tuning in each fold.
            specs, weights, final = [self._specs[one] for one in names], [], second.spec
        blueprint = Blueprint(tuple(specs), tuple(weights), final, self._validation, self._seed)
        members = [results.fitted[member] for member in names]
        return Model(blueprint, self.derive, self.extra, self.n_jobs).adopt(
            self._columns, results.derived, members, second
        )

    def blueprint(self, name: str | None = None) -> dict[str, Any]:
        """A model as JSON-able data, from which `automl.build` makes it again."""
        blueprint = self.refit(name).blueprint
        if own := [spec.learner for spec in blueprint.members if spec.learner in (self.extra or {})]:
            raise InputError(f"This model uses your own regressor {own[0]!r}, which a blueprint cannot hold.")
        return blueprint.to_dict()

    def judge(self, X_test: Any, y_test: Any, sample_weight: Any = None) -> pd.DataFrame:
        """Every model's scores on a separate test set, in the leaderboard's order. They change no choice."""
        check_is_fitted(self, "best_")
        frame, results = self._columns.frame(X_test), self._results
        if not len(frame):
            raise InputError("The test table has no rows.")
        actual, weight = target_values(y_test, len(frame))[1], weight_values(sample_weight, len(frame))
        if results.derived is not None:
            frame = training_frame(results.derived.transform(frame))
        with quiet_single_threaded():
            predicted = {name: fitted.predict(frame) for name, fitted in results.fitted.items()}
            for name, (members, second) in results.second_stages.items():
                predicted[name] = second.predict(pd.DataFrame(np.column_stack([predicted[one] for one in members])))
        shown = pd.DataFrame({name: predicted[name] for name in self.leaderboard_["model"] if name in predicted})
        scores = score_table(actual, shown, weight, self.unsafe)
        return scores.assign(si=synthesis_index(scores)).rename_axis("model").reset_index()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_")

    def _check_options(self) -> None:
        if self.time_limit is not None and not (isinstance(self.time_limit, Real) and float(self.time_limit) > 0):
            raise InputError(f"The time limit must be a number of seconds above zero, not {self.time_limit!r}.")
        if self.n_jobs is not None and not (isinstance(self.n_jobs, Integral) and self.n_jobs != 0):
            raise InputError(f"n_jobs must be a number of cores, or -1 for all of them, not {self.n_jobs!r}.")
        for name, kind in (("preparation", Preparation), ("validation", Validation)):
            if not isinstance(getattr(self, name), kind | None):
                raise InputError(f"{name} must be an automl.{kind.__name__}(...), not {getattr(self, name)!r}.")

    def _conclude(self, run: Run, runner: Runner, given: tuple[str, np.ndarray, str] | None, halt: Halt) -> None:
        table, results, families = run.table, run.results, run.plan.families
        models, training = run.predictions(list(families)), run.predictions(list(families), training=True)
        held_out = models.copy(deep=False)
        if given is not None:
            name, values, results.notes[name] = given
            families[name], held_out[name], training[name] = "baseline", values[models.index], values[training.index]
        board = run.ranker.leaderboard(held_out, families, training, results.notes)
        best, rivals, self.notes_ = choose(run.ranker, board, models)
        factor = error_factor(run, runner, best)
        self.expected_ = expect(run.ranker, models[rivals], factor)
        if factor < 0.99:
            self.notes_.append(
                f"The expected errors are {100 * (1 - factor):.0f} % below the held-out ones, because the final model "
                "learns from all the rows and its error is still falling as rows are added."
            )
        board.insert(len(board.columns) - 1, "chosen", board["model"] == best)
        self.leaderboard_, self.folds_, self.details_ = board, table.folds, details(results, families)
        self.held_out_ = table.folds.per_row(held_out, table.frame.index)
        predicted = self.held_out_[best].to_numpy()
        self.error_band_ = ErrorBand.fit(predicted + factor * (table.y - predicted), predicted, table.weight)
        self.validity_ = Validity.of(table.frame)
        if self.recipe == "steel":
            compared = [best, *(one.name for one in run.plan.learners if one.name in models and one.name != best)]
            rows = models.index
            self.details_ |= significance_tests(table.y[rows], models[compared], table.folds.units[rows])
        if halt.reason and (unfinished := len(run.plan.families) - models.shape[1]):
            self.notes_.append(f"{halt.reason}: {unfinished} of {len(run.plan.families)} models have no result.")
        if len(table.shown) < len(table.y):
            self.notes_.append(f"Training scores are measured on {len(table.shown):,} of the rows.")
        results.held_out, results.training = {}, {}
        self._results, self._specs = results, {one.name: one.spec for one in run.plan.learners if one.spec}
        self.best_ = best


def _check_target(target: np.ndarray, plan: Plan) -> None:
    if len(target) < FEWEST_ROWS:
        raise InputError(
            f"A search needs at least {FEWEST_ROWS} rows, and this table has too few (n_samples={len(target)})."
        )
    checked_target(target, len(target))
    if target.min() <= 0 and any(one.spec and one.spec.preparation.target == "log" for one in plan.learners):
        raise InputError(LOG_NEEDS_POSITIVE)

"""The rows that a model learns from, prepared once and shared by every learner."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from automl.preparation import InputSteps, Preparation, Selection, TargetSteps, has_many_levels
from automl.validation import Folds, Validation
from splr.inputs import training_frame

#: Prepared folds are kept while all of them together hold fewer cells than this.
_CELLS_KEPT = 50_000_000
_MOST_FOLDS_KEPT = 40
#: From this many units, one held-out third compares settings about as well as all three.
_ONE_PART_FROM = 3_000


@dataclass(frozen=True, eq=False)
class Rows:
    """`units` are the sets of rows that an inner split keeps together; `groups` is for estimators that split."""

    frame: pd.DataFrame
    y: np.ndarray
    weight: np.ndarray | None = None
    units: np.ndarray | None = None
    groups: np.ndarray | None = None
    validation: Validation = field(default_factory=Validation)
    derived: Any = None  # The fitted transformer that made `frame`, if any.
    shared: dict[Any, Any] = field(default_factory=dict)

    def prepared(
        self, preparation: Preparation, many_dummies: bool = False
    ) -> tuple[InputSteps | Selection, np.ndarray]:
        """The fitted steps, and these rows' inputs after them."""
        # Dummies that are warped or mixed can no longer be told for one category.
        many_dummies &= preparation.scaling != "yeo-johnson" and preparation.selection == "none"
        key = preparation, many_dummies and has_many_levels(self.frame)
        if key not in self.shared:
            steps: Any = InputSteps(*key)
            if preparation.selection == "none":
                X = steps.fit_transform(self.frame, self.y).view()
            else:
                before, X = self.prepared(Preparation(preparation.fill, preparation.coding, preparation.scaling))
                steps = Selection(before, preparation, X, self.y, self.weight)
                X = steps.select(X)
            X.flags.writeable = False
            self.shared[key] = steps, X
        return self.shared[key]

    def target(self, kind: str, standardise: bool) -> tuple[TargetSteps, np.ndarray]:
        if (kind, standardise) not in self.shared:
            steps = TargetSteps(kind, standardise, self.y)
            self.shared[kind, standardise] = steps, steps.forward(self.y)
        steps, z = self.shared[kind, standardise]
        return steps, z.copy()

    def inner(self, seed: int) -> "Table | None":
        """These rows split for tuning, with their groups and order; None if they cannot be split."""
        if "inner" not in self.shared:
            divisible = len(self.y) > 3 and (self.units is None or np.ptp(self.units) > 0)
            plan = self.validation.inner()
            if not plan.ordered and self.units is not None and len(np.unique(self.units)) >= _ONE_PART_FROM:
                plan = replace(plan, scheme="split", test_share=1 / 3)
            folds = plan.split(self.frame, self.y, self.units, seed) if divisible else None
            self.shared["inner"] = folds and Table(self.frame, self.y, self.weight, folds, plan)
        return self.shared["inner"]


@dataclass(frozen=True, eq=False)
class Table:
    """A table and its folds. `derive` is a transformer that adds columns, fitted afresh in each fold."""

    frame: pd.DataFrame
    y: np.ndarray
    weight: np.ndarray | None
    folds: Folds
    validation: Validation
    derive: Any = None
    kept: dict[int | None, tuple[Rows, pd.DataFrame]] = field(default_factory=dict)

    def fold(self, number: int | None) -> tuple[Rows, pd.DataFrame]:
        """The learning rows of a fold and its held-out inputs. None learns from every row, and shows a sample."""
        if number in self.kept:
            return self.kept[number]
        train, test = (np.arange(len(self.y)), self.shown) if number is None else self.folds.splits[number]
        rows = self._rows(train)
        held = self.frame.iloc[test]
        fold = rows, held if rows.derived is None else training_frame(rows.derived.transform(held))
        n_folds = len(self.folds.splits) + 1
        if n_folds <= _MOST_FOLDS_KEPT and (n_folds <= 6 or n_folds * self.frame.size <= _CELLS_KEPT):
            return self.kept.setdefault(number, fold)
        return fold

    @property
    def shown(self) -> np.ndarray:
        """The rows on which training scores are measured: all, or 5,000 evenly spread."""
        return np.linspace(0, len(self.y) - 1, min(len(self.y), 5_000)).round().astype(int)

    def _rows(self, train: np.ndarray) -> Rows:
        weight = None
        if self.weight is not None:
            train = train[self.weight[train] > 0]
            if not len(train):
                raise ValueError("every learning row of a fold has weight zero")
            weight = self.weight[train] / self.weight[train].mean()
        frame = self.frame if len(train) == len(self.y) else self.frame.iloc[train]
        y, groups, derived = self.y[train], self.folds.groups_for(train), None
        if self.derive is not None:
            derived = clone(self.derive)
            frame = training_frame(derived.fit_transform(frame, y, groups=groups))
        return Rows(frame, y, weight, self.folds.units[train], groups, self.validation, derived)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        """Prepared folds are not sent from one worker to another: each prepares its own."""
        return type(self), (self.frame, self.y, self.weight, self.folds, self.validation, self.derive)

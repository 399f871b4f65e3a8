"""From a frame with text and blanks to the numbers that a learner takes. Always fitted on learning rows alone."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from automl.loading import load
from splr.errors import InputError

CHOICES = {
    "fill": ("mean", "neighbours"),
    "coding": ("onehot", "ordinal"),
    "scaling": ("standard", "minmax", "yeo-johnson", "none"),
    "target": ("none", "log", "yeo-johnson"),
    "selection": ("none", "correlation", "pca", "ica"),
}
LOG_NEEDS_POSITIVE = 'A log target needs every value above zero. Choose the "yeo-johnson" target instead.'
# Dummies are dense, so the text columns share this many cells, and each keeps between 40 and 500 levels.
_DUMMY_CELLS, _LEVELS_KEPT = 3_000_000, (40, 500)
_MOST_DONORS = 3_000


@dataclass(frozen=True)
class Preparation:
    """How blanks are filled, text is coded, inputs and target are scaled, and inputs are selected.

    `keep` is how many inputs or components a selection keeps: a count, or a share if it is below 1.
    """

    fill: str = "mean"
    coding: str = "onehot"
    scaling: str = "standard"
    target: str = "none"
    selection: str = "none"
    keep: int | float = 0.75

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"There is no {name} {getattr(self, name)!r}. Choose from: {', '.join(choices)}.")
        if not (isinstance(self.keep, Real) and (0 < self.keep < 1 or (self.keep >= 1 and self.keep % 1 == 0))):
            raise InputError(f"keep must be a whole number of inputs or a share between 0 and 1, not {self.keep!r}.")


def _text_columns(frame: pd.DataFrame) -> list[Any]:
    return [name for name, dtype in frame.dtypes.items() if not pd.api.types.is_numeric_dtype(dtype)]


def has_many_levels(frame: pd.DataFrame) -> bool:
    return any(frame[name].nunique() > _LEVELS_KEPT[0] for name in _text_columns(frame))


class InputSteps:
    """Codes, fills and scales, in that order. Without `many_dummies`, a column of many levels becomes their means."""

    def __init__(self, preparation: Preparation, many_dummies: bool = False) -> None:
        self.preparation, self.many_dummies = preparation, many_dummies

    def fit_transform(self, frame: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        counts = {name: frame[name].value_counts().sort_index() for name in _text_columns(frame)}
        self.levels = {name: found.index for name, found in counts.items()}
        self.crowded: list[Any] = []
        if self.preparation.coding == "onehot":
            self._choose_levels(counts, len(frame))
        X = self._coded(frame, y)
        blank = np.isnan(X)
        self.means = np.nansum(X, axis=0) if blank.any() else X.sum(axis=0)
        self.means /= np.maximum(len(X) - blank.sum(axis=0), 1)
        # That a value is missing often says something: a round column has no second side.
        self.flagged = np.flatnonzero(blank.sum(axis=0) >= max(3, 0.02 * len(X)))
        self.neighbours = self._fit_neighbours(X) if self.preparation.fill == "neighbours" else None
        X = self._filled(X)
        # Filling a constant column with its mean can differ from the constant by rounding.
        self.varying = np.flatnonzero(np.ptp(X, axis=0) > 1e-14 * np.abs(X[0]))
        X = self._varying(X)
        self._fit_scaling(X)
        return self._scaled(X)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        return self._scaled(self._varying(self._filled(self._coded(frame))))

    def _choose_levels(self, counts: dict[Any, pd.Series], n_rows: int) -> None:
        """Every level that recurs gets a dummy. A column too `crowded` for that keeps few or none, and gains means."""
        many = {name: found[found > 1] for name, found in counts.items() if len(found) > _LEVELS_KEPT[0]}
        most, kept = _LEVELS_KEPT[0], 0
        if self.many_dummies:
            most, kept = int(np.clip(_DUMMY_CELLS // (n_rows * max(1, len(many))), *_LEVELS_KEPT)), most
        self.crowded = [name for name, recurring in many.items() if len(recurring) > most]
        for name, recurring in many.items():
            self.levels[name] = recurring.nlargest(kept if name in self.crowded else most).index

    def _level_means(self, frame: pd.DataFrame, y: np.ndarray | None) -> np.ndarray:
        """The mean target of each row's level. A learning row's comes from other rows, or it would be overrated."""
        if y is None:
            return self.encoder.transform(frame)
        folds = load("sklearn.model_selection:KFold")(shuffle=True, random_state=0)
        self.encoder: Any = load("sklearn.preprocessing:TargetEncoder")(target_type="continuous", cv=folds)
        return self.encoder.fit_transform(frame, y)

    def _coded(self, frame: pd.DataFrame, y: np.ndarray | None = None) -> np.ndarray:
        """An unseen level counts as a blank: no column of its own, or the mean code."""
        if not self.levels:
            return np.ascontiguousarray(frame.to_numpy(dtype=float))
        parts = [frame.drop(columns=list(self.levels)).to_numpy(dtype=float)]
        if self.crowded:
            parts.append(self._level_means(frame[self.crowded], y))
        for name, levels in self.levels.items():
            codes = levels.get_indexer(frame[name])[:, None]
            ordinal = self.preparation.coding == "ordinal"
            parts.append(np.where(codes < 0, np.nan, codes) if ordinal else codes == np.arange(len(levels)))
        return np.hstack(parts, dtype=float)

    def _fit_neighbours(self, X: np.ndarray) -> tuple[Any, np.ndarray]:
        spread = np.sqrt(np.nansum((X - self.means) ** 2, axis=0) / len(X))
        spread[spread == 0] = 1
        donors = X[:: 1 + len(X) // _MOST_DONORS]
        imputer = load("sklearn.impute:KNNImputer")(keep_empty_features=True)
        return imputer.fit((donors - self.means) / spread), spread

    def _filled(self, X: np.ndarray) -> np.ndarray:
        blank = np.isnan(X)
        if blank.any():
            fills = self.means
            if self.neighbours is not None:
                imputer, spread = self.neighbours
                fills = self.means + spread * imputer.transform((X - self.means) / spread)
            X = np.where(blank, fills, X)
        return np.hstack([X, blank[:, self.flagged]]) if len(self.flagged) else X

    def _varying(self, X: np.ndarray) -> np.ndarray:
        if not len(self.varying):
            return np.zeros((len(X), 1))
        return X if len(self.varying) == X.shape[1] else X[:, self.varying]

    def _fit_scaling(self, X: np.ndarray) -> None:
        scaling = self.preparation.scaling
        self.centre, spread = (X.min(0), np.ptp(X, axis=0)) if scaling == "minmax" else (X.mean(0), X.std(0))
        self.spread = np.where(spread > 0, spread, 1.0)
        self.power = _yeo_johnson((X - self.centre) / self.spread) if scaling == "yeo-johnson" else None

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        if self.preparation.scaling == "none":
            return X
        X = X - self.centre
        X /= self.spread
        return X if self.power is None else self.power.transform(X)


class Selection:
    """The inputs most correlated with the target, or principal or independent components, as one linear map."""

    def __init__(
        self,
        before: "InputSteps | Selection",
        preparation: Preparation,
        X: np.ndarray,
        y: np.ndarray,
        weight: np.ndarray | None,
    ) -> None:
        self.before, keep = before, preparation.keep
        count = int(min(X.shape[1], keep if keep >= 1 else max(1, round(keep * X.shape[1]))))
        weight = np.ones(len(y)) if weight is None else weight
        self.centre = np.average(X, axis=0, weights=weight)
        centred = X - self.centre
        if preparation.selection == "correlation" or X.shape[1] == 1:
            strength = np.abs((weight * (y - y.mean())) @ centred) / np.sqrt(weight @ centred**2 + 1e-300)
            self.centre = np.zeros(X.shape[1])
            self.matrix = np.eye(X.shape[1])[:, np.sort(np.argsort(-strength, kind="stable")[:count])]
            return
        sizes, axes = np.linalg.svd(centred * np.sqrt(weight / weight.sum())[:, None], full_matrices=False)[1:]
        count = min(count, int((sizes > 1e-9 * sizes[0]).sum()))
        self.matrix = axes[:count].T
        if preparation.selection == "ica":
            self.matrix = self.matrix / sizes[:count]
            ica = load("sklearn.decomposition:FastICA")(whiten=False, max_iter=100, tol=1e-3, random_state=0)
            self.matrix = self.matrix @ ica.fit(centred @ self.matrix).components_.T

    def select(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre) @ self.matrix

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        return self.select(self.before.transform(frame))


def _yeo_johnson(standardised: np.ndarray) -> Any:
    """On standardised values, so that the result depends on neither the units nor the origin."""
    return load("sklearn.preprocessing:PowerTransformer")().fit(standardised[:: 1 + len(standardised) // 20_000])


class TargetSteps:
    """Transforms and standardises the target, and brings predictions back to its units."""

    def __init__(self, kind: str, standardise: bool, y: np.ndarray) -> None:
        if kind == "log" and y.min() <= 0:
            raise InputError(LOG_NEEDS_POSITIVE)
        self.kind = kind if np.ptp(y) else "none"
        self.centre, self.spread, self.origin, self.unit = 0.0, 1.0, y.mean(), y.std()
        if self.kind == "yeo-johnson":
            self.power = _yeo_johnson((y[:, None] - self.origin) / self.unit)
        z = self.forward(y)
        if standardise:
            self.centre, self.spread = z.mean(), z.std() or 1.0
        # An inverse transform can explode or be undefined, so predictions stay within reach of the data.
        reach = np.array(
            [y.min() / 3, y.max() * 3] if self.kind == "log" else [2 * y.min() - y.max(), 2 * y.max() - y.min()]
        )
        self.limits = self.forward(reach)

    def forward(self, y: np.ndarray) -> np.ndarray:
        if self.kind == "log":
            y = np.log(y)
        elif self.kind == "yeo-johnson":
            y = self.power.transform((y[:, None] - self.origin) / self.unit)[:, 0]
        return (y - self.centre) / self.spread

    def back(self, z: np.ndarray) -> np.ndarray:
        if self.kind == "none":
            return self.centre + self.spread * z
        z = self.centre + self.spread * z.clip(*self.limits)
        if self.kind == "log":
            return np.exp(z)
        return self.origin + self.unit * self.power.inverse_transform(z[:, None])[:, 0]

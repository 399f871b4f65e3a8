"""Turn the dummies of a many-levelled category back into one input.

The process then learns two numbers for the category instead of a length scale for each level, and its time does not
grow with the levels.
"""

import numpy as np

# Up to this many, each level can afford a length scale of its own.
_MOST_DUMMIES = 12


class Categories:
    """Finds long runs of 0/1 columns in which no row has two ones."""

    def __init__(self, X: np.ndarray) -> None:
        ones = X == 1
        dummy = (ones | (X == 0)).all(axis=0)
        runs: list[list[int]] = []
        taken = np.ones(len(X), dtype=bool)
        for column in np.flatnonzero(dummy).tolist():
            if not runs or runs[-1][-1] != column - 1 or (taken & ones[:, column]).any():
                runs.append([])
                taken[:] = False
            runs[-1].append(column)
            taken |= ones[:, column]
        self.runs = [slice(run[0], run[-1] + 1) for run in runs if len(run) > _MOST_DUMMIES]
        self.others = np.ones(X.shape[1], dtype=bool)
        for run in self.runs:
            self.others[run] = False

    def numbers(self, X: np.ndarray) -> np.ndarray:
        """The other columns, or one of zeros if there are none."""
        return X[:, self.others] if self.others.any() else np.zeros((len(X), 1))

    def codes(self, X: np.ndarray) -> np.ndarray:
        """Shape (categories, rows). A row with none of the levels has NaN, which equals no other code."""
        codes = np.empty((len(self.runs), len(X)))
        for place, run in enumerate(self.runs):
            codes[place] = np.where(X[:, run].max(axis=1) > 0.5, X[:, run].argmax(axis=1), np.nan)
        return codes

"""The rows that a model learns from, in an order that does not depend on the table's."""

from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from splr.errors import InputError
from splr.inputs import group_codes, input_within, target_values, training_frame, weight_values
from splr.terms import Input
from splr.threads import in_threads
from splr.validity import Validity

#: The search chooses terms on a sample of at least this many rows; their knots and coefficients come from all rows.
SEARCH_ROWS = 30_000


@dataclass(frozen=True)
class Training:
    #: Numbers with NaN for blanks, or the codes of `coded`.
    columns: dict[str, np.ndarray]
    y: np.ndarray
    w: np.ndarray
    groups: np.ndarray | None
    target: str
    inputs: tuple[Input, ...]
    validity: Validity
    threads: int

    def take(self, rows: np.ndarray) -> "Training":
        taken = in_threads(itemgetter(rows), list(self.columns.values()), self.threads)
        columns = dict(zip(self.columns, taken, strict=True))
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, columns=columns, y=self.y[rows], w=self.w[rows], groups=groups)

    def sample(self, size: int, random: np.random.Generator) -> "Training":
        if len(self.y) <= size:
            return self
        # One row from each run of rows: as even as a stride, and deaf to any cycle in the table.
        edges = np.arange(size + 1) * len(self.y) // size
        return self.take(random.integers(edges[:-1], edges[1:]))


def coded(cells: np.ndarray, known: Input) -> np.ndarray:
    """Numbers as they are. A category becomes the place of its level, and a blank one the place after the last."""
    if known.levels is None:
        return cells.astype(float, copy=False)
    codes = pd.Index(known.levels, dtype=object).get_indexer(pd.Index(cells, dtype=object))
    return np.where(codes < 0, len(known.levels), codes).astype(float)


def read_training(X: Any, y: Any, sample_weight: Any, groups: Any, threads: int) -> Training:
    frame = training_frame(X)
    target, values = target_values(y, len(frame))
    weights, codes = weight_values(sample_weight, len(frame)), group_codes(groups, len(frame))
    if weights is not None and not weights.all():
        kept = weights > 0
        frame, values, weights = frame[kept], values[kept], weights[kept]
        codes = None if codes is None else codes[kept]
    if len(frame) < 2:
        raise InputError(f"A fit needs at least two rows; got {'1 sample' if len(frame) else 'none'}. Add tests.")
    if codes is not None and codes.min() == codes.max():
        raise InputError("All rows are in one group, so none can be held out. Give two groups or more, or none.")
    # Threads cost more than they save on a small table.
    threads = 1 if len(frame) <= SEARCH_ROWS else threads
    validity = (Validity.of if isinstance(X, pd.DataFrame) else Validity.of_floats)(frame, threads)
    if all(limits.kind == "number" for limits in validity.inputs):
        columns = dict(zip(frame.columns, frame.to_numpy().T, strict=True))
    else:
        columns = {name: column.to_numpy() for name, column in frame.items()}
    w = np.ones(len(frame)) if weights is None else weights / weights.max()
    inputs = tuple(input_within(limits, columns[limits.name]) for limits in validity.inputs)
    columns = {known.name: coded(columns[known.name], known) for known in inputs}
    training = Training(columns, values, w, codes, target, inputs, validity, threads)
    return _canonical(training) if len(frame) <= SEARCH_ROWS else training


def _canonical(training: Training) -> Training:
    """Sort the rows, and turn copies of a row into its weight so that no row is held out against itself."""
    order = np.argsort(training.y)
    if np.diff(training.y[order]).all():
        return training.take(order)
    keys = [np.where(np.isnan(values), np.inf, values) for values in training.columns.values()]
    table = np.array([training.y, *keys, *([] if training.groups is None else [training.groups])])
    order = np.lexsort([training.w, *table])
    table = table[:, order]
    changes = table[:, 1:] != table[:, :-1]
    firsts = np.flatnonzero(np.append(True, changes.any(axis=0)))
    # Where the same inputs often give different targets, equal rows are separate tests that happen to agree.
    settings = 1 + np.count_nonzero(changes[1:].any(axis=0))
    if 2 * settings <= len(firsts) or len(firsts) < 2:
        return training.take(order)
    return replace(training.take(order[firsts]), w=np.add.reduceat(training.w[order], firsts))

"""Cut a large table into boxes of neighbouring rows, small enough for a process to be exact in each."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Cell:
    """A box in the space of the inputs, and the rows inside it. Points are (inputs, rows)."""

    low: np.ndarray
    high: np.ndarray
    rows: np.ndarray

    def holds(self, points: np.ndarray) -> np.ndarray:
        cut = np.isfinite(self.low) | np.isfinite(self.high)
        return ((points[cut] >= self.low[cut, None]) & (points[cut] < self.high[cut, None])).all(axis=0)

    def nearest(self, points: np.ndarray, count: int) -> np.ndarray:
        gaps = points - points.clip(self.low[:, None], self.high[:, None])
        return np.argsort((gaps**2).sum(axis=0), kind="stable")[:count]


def cells(points: np.ndarray, most_rows: int) -> list[Cell]:
    """Boxes that cover all of space, halved along their widest input until each has few enough rows."""
    everywhere = np.full(len(points), np.inf)
    waiting, done = [Cell(-everywhere, everywhere, np.arange(points.shape[1]))], []
    while waiting:
        cell = waiting.pop()
        inside = points[:, cell.rows]
        if len(cell.rows) <= most_rows or not np.ptp(inside, axis=1).any():
            done.append(cell)
            continue
        widest = np.ptp(inside, axis=1).astype(bool) * (inside.std(axis=1) + 1e-300)
        along = np.arange(len(points)) == widest.argmax()
        values = inside[along][0]
        cut = max(np.median(values), values[values > values.min()].min())
        waiting.append(Cell(cell.low, np.where(along, cut, cell.high), cell.rows[values < cut]))
        waiting.append(Cell(np.where(along, cut, cell.low), cell.high, cell.rows[values >= cut]))
    return done

"""One specimen's broken line: how many knots it needs, and its knots and stiffnesses with their limits."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from splr import SPLRegressor
from splr.curves.noise import SPARE_BLOCKS, block_scatter, blocks, margins
from splr.curves.specimens import Specimen
from splr.errors import InputError

MAX_KNOTS = 5
EVIDENCE = 25  # A knot must lower the squared error by this many times the noise.
SMOOTH_TOLERANCE = 0.01  # Of the range of y.


@dataclass(frozen=True)
class Line:
    specimen: Specimen
    model: SPLRegressor

    @classmethod
    def fit(cls, specimen: Specimen, n_knots: int) -> "Line":
        inputs, target = pd.DataFrame({specimen.x_name: specimen.x}), pd.Series(specimen.y, name=specimen.y_name)
        return cls(specimen, SPLRegressor(n_knots=n_knots).fit(inputs, target, groups=blocks(len(target), n_knots)))

    def at(self, x: np.ndarray) -> np.ndarray:
        return self.model.equation_.predict(pd.DataFrame({self.specimen.x_name: x}))

    @cached_property
    def knots(self) -> np.ndarray:
        return np.array(self.model.knots_[self.specimen.x_name])

    @cached_property
    def vertices(self) -> np.ndarray:
        return np.r_[self.specimen.x.min(), self.knots, self.specimen.x.max()]

    @cached_property
    def residuals(self) -> np.ndarray:
        return self.specimen.y - self.at(self.specimen.x)

    @property
    def squared_error(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def freedom(self) -> int:
        return min(SPARE_BLOCKS, len(self.residuals) - 2 * len(self.knots) - 2)

    def quantities(self, coverage: float) -> pd.DataFrame:
        """Each knot's x and y and each stiffness, counted from the start of the test: quantity, value, low, high."""
        slopes, count = np.diff(self.at(self.vertices)) / np.diff(self.vertices), len(self.knots)
        errors = np.split(margins(self.specimen.x, self.residuals, self.knots, slopes, coverage), [count, 2 * count])
        backwards = abs(self.vertices[0]) > abs(self.vertices[-1])  # Compression recorded as negative.
        xs, ys, stiffnesses = (
            np.c_[values, error][:: -1 if backwards else 1]
            for values, error in zip((self.knots, self.at(self.knots), slopes), errors, strict=True)
        )
        rows = [(f"knot_{i + 1}_{axis}", *pair[i]) for i in range(count) for axis, pair in (("x", xs), ("y", ys))]
        rows += [(f"stiffness_{i + 1}", *pair) for i, pair in enumerate(stiffnesses)]
        table = pd.DataFrame(rows, columns=["quantity", "value", "error"])
        reach = table.pop("error")
        return table.assign(low=table["value"] - reach, high=table["value"] + reach)


def choose_line(specimen: Specimen) -> Line:
    """The line with the fewest knots that no line with more clearly beats."""
    lines = [Line.fit(specimen, 0)]
    exact = len(specimen.y) * (1e-7 * np.ptp(specimen.y)) ** 2
    while len(lines) <= min(MAX_KNOTS, (len(specimen.x) - 4) // 2) and lines[-1].squared_error > exact:
        try:
            lines.append(Line.fit(specimen, len(lines)))
        except InputError:  # Too few distinct readings for another knot.
            break

    def beats(longer: Line, shorter: Line) -> bool:
        # Independent readings bound the noise from below, and measure it far more steadily than a few blocks.
        spare = len(specimen.x) - 2 * len(longer.knots) - 2
        noise = max(block_scatter(longer.residuals, len(longer.knots)) / longer.freedom, longer.squared_error / spare)
        noise *= (SPARE_BLOCKS / longer.freedom) ** 2  # With hardly a reading to spare, a small error is often luck.
        return shorter.squared_error - longer.squared_error > EVIDENCE * noise * (
            len(longer.knots) - len(shorter.knots)
        )

    size = next(k for k, line in enumerate(lines) if not any(beats(longer, line) for longer in lines[k + 1 :]))
    if size <= 3:
        return lines[size]
    # On a smooth curve every further knot helps a little, so stop once the line is close enough to draw.
    slack = len(specimen.y) * (SMOOTH_TOLERANCE * np.ptp(specimen.y)) ** 2
    return next(line for line in lines if line.squared_error <= lines[size].squared_error + slack)

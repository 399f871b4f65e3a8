"""Published results beside ours, as Markdown tables: python benchmarks/papers.py DATA_FOLDER

The folder holds the CSV files named below, each with its target in the last column.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import ShuffleSplit

from automl.metrics import score
from splr import SPLRegressor
from splr.understanding import segments

MEASURES = ["train RMSE", "test RMSE", "test MAPE %", "test MAE", "test R²"]

# Tran and Hoang, DTU Journal of Science and Technology 05(42), 2020.
GIVEN_SPLITS = {"one_knot": (0.09, 0.13, 0.69, 0.11, 0.97), "two_knots": (0.11, 0.16, 0.98, 0.13, 0.90)}
UNPUBLISHED_SPLITS = {
    "interface_yield_stress": (6.42, 9.74, 14.66, 7.02, 0.90),
    "plastic_viscosity": (66.60, 89.81, 13.64, 64.20, 0.78),
}
SPLITS = 20

# The continuous least-squares fit with one knot: the knot, both slopes and the sum of squared errors.
BREAK_POINTS = {
    "stagnant": (0.04111, -0.42208, -1.02057, 0.0091402),  # Data of Bacon and Watts, 1971.
    "bedload": (1.81354, 0.01682, 0.16476, 0.0020646),  # Data of Ryan, Porth and Troendle, 2002.
    "down": (30.790, -0.01864, 0.25316, 2.589342),  # Data of Geyer, 1991, as log odds.
}


def load(folder: Path, name: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(folder / f"{name}.csv")
    return table.iloc[:, :-1], table.iloc[:, -1]


def measures(train: tuple[pd.DataFrame, pd.Series], test: tuple[pd.DataFrame, pd.Series], form: str) -> list[float]:
    model = SPLRegressor(form=form).fit(*train)
    learnt, tested = (score(y, model.predict(X)) for X, y in (train, test))
    return [learnt["rmse"], *(tested[name] for name in ("rmse", "mape", "mae", "r2"))]


def splr_paper(folder: Path) -> pd.DataFrame:
    rows: list[tuple] = []
    for name, published in GIVEN_SPLITS.items():
        ours = measures(load(folder, f"{name}_train"), load(folder, f"{name}_test"), "additive")
        rows += [(name, "paper", *published), (name, "ours, same split", *ours)]
    for name, published in UNPUBLISHED_SPLITS.items():
        X, y = load(folder, name)
        splits = list(ShuffleSplit(SPLITS, test_size=0.1, random_state=0).split(X))
        rows.append((name, "paper, one unpublished split", *published))
        for form in ("additive", "auto"):
            ours_by_split = [measures((X.iloc[a], y.iloc[a]), (X.iloc[b], y.iloc[b]), form) for a, b in splits]
            as_good = sum(test_rmse <= published[1] for _, test_rmse, *_ in ours_by_split)
            label = f"ours, {form}, mean of {SPLITS} 90/10 splits; {as_good} as good"
            rows.append((name, label, *np.mean(ours_by_split, axis=0)))
    return pd.DataFrame(rows, columns=["data", "result", *MEASURES])


def break_points(folder: Path) -> pd.DataFrame:
    rows: list[tuple] = []
    for name, reference in BREAK_POINTS.items():
        X, y = load(folder, f"breakpoint_{name}")
        model = SPLRegressor(n_knots=1).fit(X, y)
        table = segments(model, X)
        ours = table["to"][0], *table["slope"], ((y - model.predict(X)) ** 2).sum()
        rows += [(name, "reference", *reference), (name, "ours", *ours)]
    return pd.DataFrame(rows, columns=["data", "result", "knot", "first slope", "second slope", "squared error"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(markdown(splr_paper(folder), ".2f"), markdown(break_points(folder), ".5g"), sep="\n\n")


def markdown(table: pd.DataFrame, style: str) -> str:
    cells = table.map(lambda cell: format(cell, style) if isinstance(cell, float) else str(cell))
    return "\n".join(f"| {' | '.join(row)} |" for row in [table.columns, ["---"] * table.shape[1], *cells.to_numpy()])


if __name__ == "__main__":
    main()

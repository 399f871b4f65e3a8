"""Do the intervals cover what they claim? Simulations with a known truth: python benchmarks/interval_coverage.py

Every interval claims 90 %, the one-sided bound 5 %, and the break test rejects at 5 %. The search's range for its own
RMSE claims no level.
"""

import argparse
from collections.abc import Callable

import numpy as np
import pandas as pd
from papers import markdown
from scipy.signal import lfilter

from automl import AutoMLRegressor
from automl.metrics import score
from splr import SPLRegressor
from splr.curves import fit_curves
from splr.understanding import bootstrap, break_test

Generator = np.random.Generator
Shares = dict[str, float]

KNOT, SLOPES = 4.0, np.array([2.0, 0.5])
NOISES: dict[str, Callable[[Generator, np.ndarray], np.ndarray]] = {
    "normal": lambda rng, mean: rng.normal(0, 0.8, len(mean)),
    "heavy-tailed": lambda rng, mean: 0.5 * rng.standard_t(3, len(mean)),
    "proportional": lambda rng, mean: 0.08 * mean * rng.normal(size=len(mean)),
}


def bilinear(x: np.ndarray) -> np.ndarray:
    return 3 + SLOPES[0] * x + (SLOPES[1] - SLOPES[0]) * np.maximum(0, x - KNOT)


def draw(rng: Generator, rows: int, noise: str, inputs: int, bent: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """The first input bends, a second is straight, and any others do nothing."""
    X = rng.uniform(0, 10, (rows, inputs))
    mean = (bilinear(X[:, 0]) if bent else 3 + X[:, 0]) + 0.3 * X[:, 1:2].sum(axis=1)
    return X, mean + NOISES[noise](rng, mean)


def predictions(rng: Generator, rows: int, noise: str) -> Shares:
    model, (X, y) = SPLRegressor().fit(*draw(rng, rows, noise, 3)), draw(rng, 1000, noise, 3)
    low, high = model.predict_interval(X).T
    inside, order = (low <= y) & (y <= high), np.argsort(model.predict(X))
    return {
        "interval": inside.mean(),
        "in the lowest third": inside[order[:333]].mean(),
        "in the highest third": inside[order[-333:]].mean(),
        "below the bound": (y < model.predict_bound(X)).mean(),
    }


def expected_error(rng: Generator, rows: int, noise: str) -> Shares:
    search, (X, y) = AutoMLRegressor("quick").fit(*draw(rng, rows, noise, 3)), draw(rng, 5000, noise, 3)
    rmse = score(y, search.predict(X))["rmse"]
    return {"range": search.expected_["rmse_low"] <= rmse <= search.expected_["rmse_high"]}


def knots_and_slopes(rng: Generator, rows: int, noise: str, inputs: int, n_knots: int | str) -> Shares:
    """Judges the knot nearest the true one, and the segments that hold the middles of the true ones."""
    X, y = draw(rng, rows, noise, inputs)
    result = bootstrap(SPLRegressor(n_knots=n_knots).fit(X, y), X, y, n_resamples=40)
    knots, slopes = (table[table["input"] == "x0"] for table in (result.knots, result.slopes))
    if knots.empty:
        return {"knot": 0.0, "slopes": 0.0}
    knot = knots.iloc[(knots["knot"] - KNOT).abs().argmin()]
    held = slopes.iloc[np.searchsorted(knots["knot"], [KNOT / 2, (KNOT + 10) / 2])]
    return {"knot": knot["low"] <= KNOT <= knot["high"], "slopes": np.mean(holds(held, SLOPES))}


def breaks(rng: Generator, rows: int, noise: str, inputs: int) -> Shares:
    def rejects(bent: bool) -> bool:
        X, y = draw(rng, rows, noise, inputs, bent)
        return break_test(SPLRegressor(n_knots=0).fit(X, y), X, y)["p_value"][0] <= 0.05

    return {"rejects a straight line": rejects(False), "finds a bend": rejects(True)}


def curves(rng: Generator, rows: int, correlation: float, jitter: float) -> Shares:
    """The noise drifts with this correlation between readings; `jitter` adds independent noise, as a multiple."""
    x = np.linspace(0, 10, rows)
    noise = lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], rng.normal(0, 0.15, rows + 500))[500:]
    noise += rng.normal(0, 0.15 * jitter, rows)
    fits = fit_curves(pd.DataFrame({"x": x, "y": bilinear(x) + noise}), "x", "y")
    if fits.table["knots"][0] != 1:
        return {"one knot": 0.0}
    inside = holds(fits.intervals, np.array([KNOT, bilinear(np.array(KNOT)), *SLOPES]))
    return {"one knot": 1.0, "knot's x": inside[0], "knot's y": inside[1], "stiffnesses": inside[2:].mean()}


def holds(limits: pd.DataFrame, truth: np.ndarray) -> np.ndarray:
    return ((limits["low"] <= truth) & (truth <= limits["high"])).to_numpy()


STUDIES: dict[str, tuple[Callable[..., Shares], list[dict]]] = {
    "predictions": (predictions, [{"rows": rows, "noise": noise} for rows in (30, 100, 500) for noise in NOISES]),
    "search": (expected_error, [{"rows": 100, "noise": noise} for noise in NOISES]),
    "bootstrap": (
        knots_and_slopes,
        [
            {"rows": 40, "noise": "normal", "inputs": 1, "n_knots": 1},
            {"rows": 100, "noise": "normal", "inputs": 1, "n_knots": "auto"},
            {"rows": 200, "noise": "proportional", "inputs": 3, "n_knots": "auto"},
        ],
    ),
    "breaks": (breaks, [{"rows": n, "noise": noise, "inputs": p} for n, p in ((30, 1), (200, 3)) for noise in NOISES]),
    "curves": (
        curves,
        [
            {"rows": n, "correlation": r, "jitter": j}
            for n, r, j in ((30, 0, 0), (300, 0.8, 0), (1000, 0.95, 0), (500, 0.95, 1))
        ],
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", choices=STUDIES, action="append", help="all of them by default")
    parser.add_argument("--trials", type=int, default=200, help="simulated tables for each row of the output")
    arguments = parser.parse_args()
    for name in arguments.study or STUDIES:
        trial, designs = STUDIES[name]
        rows = []
        for seed, design in enumerate(designs):
            rng = np.random.default_rng(seed)
            shares = pd.DataFrame([trial(rng, **design) for _ in range(arguments.trials)], dtype=float).mean()
            rows.append(design | {measure: f"{share:.1%}" for measure, share in shares.items()})
        print(f"{name}, {arguments.trials} trials\n\n{markdown(pd.DataFrame(rows), 'g')}\n", flush=True)


if __name__ == "__main__":
    main()

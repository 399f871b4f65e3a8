"""From held-out predictions to a leaderboard, its ties, and what the winner can be expected to score."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, stdtrit

from automl.metrics import METRICS, SI_MEASURES, Averager, measure, score, score_table, synthesis_index, synthesize
from splr.errors import InputError

RANKINGS = (*METRICS, "si")
_RESAMPLES = 400
# More units than this are pooled at random, which leaves the variance of a mean as it was and bounds the work.
_MOST_BLOCKS = 1_000


class Ranker:
    """Scores predictions of one target. Make it before fitting anything: it refuses a ranking that cannot work.

    Its methods take frames with a column for each model, indexed by the positions of the rows predicted
    (`Folds.tested`; a position may repeat). Resampling draws whole `units`, so it respects groups.
    """

    def __init__(
        self,
        y: Any,
        units: np.ndarray | None = None,
        sample_weight: Any = None,
        unsafe: str = "over",
        rank_by: str = "rmse",
        random_state: int | None = 0,
    ) -> None:
        self.y = np.asarray(y, dtype=float).ravel()
        self.units = np.arange(len(self.y)) if units is None else units
        self.weight = np.ones(len(self.y)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        self.unsafe, self.rank_by, self.random_state = unsafe, rank_by, random_state
        if rank_by not in RANKINGS:
            raise InputError(f"Cannot rank by {rank_by!r}. Choose from: {', '.join(RANKINGS)}.")
        of_a_fair_model = score(self.y, np.where(self.y == 0, 1.0, self.y), self.weight, unsafe)
        if np.isnan(of_a_fair_model.get(rank_by, 0.0)):
            metric = METRICS[rank_by]
            raise InputError(f"{metric.label} is undefined for this target, so rank by another measure. {metric.help}")

    def scores(self, predictions: pd.DataFrame) -> pd.DataFrame:
        """Every measure, a row a model."""
        rows = predictions.index.to_numpy(dtype=int)
        return score_table(self.y[rows], predictions, self.weight[rows], self.unsafe)

    def leaderboard(
        self,
        held_out: pd.DataFrame,
        families: Mapping[str, str],
        training: pd.DataFrame | None = None,
        notes: Mapping[str, str] | None = None,
    ) -> pd.DataFrame:
        """A row for each model in `families`, best first. One without held-out predictions comes last, with its note.

        `training` holds the predictions of models for rows that they learnt from: all of those rows or a sample.
        """
        names = pd.Index(list(families), name="model")
        board = self.scores(held_out).reindex(names)
        board.insert(0, "family", list(families.values()))
        board["si"] = synthesis_index(board)
        board["local_si"] = pd.concat([synthesis_index(members) for _, members in board.groupby("family")])
        winners = board.dropna(subset="rmse").sort_values(["local_si", "rmse"]).drop_duplicates("family")
        board["global_si"] = synthesis_index(winners)
        learning = pd.DataFrame(columns=list(METRICS), dtype=float) if training is None else self.scores(training)
        board = board.join(learning.reindex(names).add_prefix("train_"))
        loss = self._loss({name: board[name].to_numpy() for name in METRICS})
        board = board.iloc[np.lexsort((board["rmse"].fillna(np.inf), loss))]
        scored = board.index[board["rmse"].notna()]
        board["tied_with_best"] = board.index.isin(scored[self._tied_with_first(held_out[scored])])
        unusable = dict.fromkeys(held_out.columns.difference(scored), "Failed: some predictions are blank or infinite.")
        remarks = unusable | {name: note for name, note in (notes or {}).items() if note}
        board["note"] = [remarks.get(name, "") for name in board.index]
        return board.reset_index()

    def expected(self, held_out: pd.DataFrame) -> dict[str, float]:
        """What picking the best of these models will score on new rows; `rmse_low` to `rmse_high` is its spread.

        Bootstrap bias-corrected cross-validation (Tsamardinos, Greasidou and Borboudakis 2018): each resample picks
        a winner, which is scored on the units that the resample missed. Those errors are pooled before they are
        measured, since a mean of RMSEs or R²s over small parts is itself biased.
        """
        draws = _Resamples(self, held_out.loc[:, np.isfinite(held_out.to_numpy(dtype=float)).all(axis=0)])
        missed = draws.counts == 0
        picks = self._loss(draws.measure(draws.counts, self._ranking_measures)).argmin(axis=1)
        picked, which = np.unique(picks, return_inverse=True)
        # The first resample is the data itself and misses nothing; it decides only where no other does.
        votes = (missed + 1e-9 * (np.arange(len(missed)) == 0)[:, None]).T @ np.eye(len(picked))[which]
        shares = (votes / votes.sum(axis=1, keepdims=True))[draws.block]
        rows, models = np.nonzero(shares)
        weight = draws.weight[rows] * shares[rows, models]
        expected = score(draws.actual[rows], draws.predicted[rows, picked[models]], weight, self.unsafe)
        spread = draws.measure(missed, ("rmse",))["rmse"][np.arange(len(picks)), picks]
        low, high = np.nanquantile(np.append(spread, expected["rmse"]), [0.025, 0.975])
        return expected | {
            "rmse_low": min(float(low), expected["rmse"]),
            "rmse_high": max(float(high), expected["rmse"]),
        }

    @property
    def _ranking_measures(self) -> tuple[str, ...]:
        return SI_MEASURES if self.rank_by == "si" else (self.rank_by,)

    def _loss(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        loss = synthesize(scores) if self.rank_by == "si" else METRICS[self.rank_by].loss(scores[self.rank_by])
        return np.where(np.isnan(loss), np.inf, loss)

    def _tied_with_first(self, held_out: pd.DataFrame) -> np.ndarray:
        """Whether each model's gap to the first is within chance: a paired t test at 5 %, its error by bootstrap.

        The first is the luckiest of many, so the critical value is that of the largest of all the gaps, as in Hsu's
        multiple comparisons with the best.
        """
        if held_out.shape[1] < 2:
            return np.ones(held_out.shape[1], dtype=bool)
        draws = _Resamples(self, held_out)
        blocks = draws.counts.shape[1]
        loss = self._loss(draws.measure(draws.counts, self._ranking_measures))
        if blocks < 2:
            return np.isfinite(loss[0])
        with np.errstate(invalid="ignore"):
            gaps = np.ma.masked_invalid(loss - loss[:, :1])
        spread = gaps.std(axis=0)
        largest = np.ma.filled(((gaps.mean(axis=0) - gaps) / spread).max(axis=1), 0.0)
        critical = stdtrit(blocks - 1, max(0.975, ndtr(np.quantile(largest, 0.95))))
        margin = critical * spread * np.sqrt(blocks / (blocks - 1))
        tied = np.ma.filled(gaps[0] <= margin + 1e-9 * np.abs(loss[0, 0]), False)
        tied[0] = True
        return tied


class _Resamples:
    """Bootstrap draws of the held-out units: `counts` is (resamples, blocks), and its first row is the data itself."""

    def __init__(self, ranker: Ranker, held_out: pd.DataFrame) -> None:
        held_out = held_out[ranker.weight[held_out.index] > 0]
        rows = held_out.index.to_numpy()
        self.actual, self.weight, self.unsafe = ranker.y[rows], ranker.weight[rows], ranker.unsafe
        self.predicted = held_out.to_numpy(dtype=float)
        rng = np.random.default_rng(ranker.random_state)
        units, distinct = pd.factorize(ranker.units[rows])
        blocks = min(len(distinct), _MOST_BLOCKS)
        self.block = (rng.permutation(len(distinct)) % blocks)[units]
        draws = rng.integers(blocks, size=(_RESAMPLES, blocks))
        self.counts = np.vstack([np.ones(blocks), *(np.bincount(draw, minlength=blocks) for draw in draws)])
        self._block_sums = sparse.csr_array((self.weight, (self.block, np.arange(len(rows)))))

    def measure(self, counts: np.ndarray, names: tuple[str, ...]) -> dict[str, np.ndarray]:
        return measure(self.actual, self.predicted, self._averager(counts), self.unsafe, names)

    def _averager(self, counts: np.ndarray) -> Averager:
        totals = (counts @ self._block_sums.sum(axis=1))[:, None]
        return lambda values: counts @ (self._block_sums @ values) / totals

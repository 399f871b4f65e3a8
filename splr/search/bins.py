"""Sort the rows into the bins between candidate knots, as the kernels read them."""

import numpy as np

from splr.search.kernels import Grid, count_below
from splr.search.problem import Piece, Problem


def binned(
    problem: Problem, families: list[tuple[Piece | None, int]], fine: list[np.ndarray], coarse: dict[int, np.ndarray]
) -> tuple[Grid, int]:
    """The grid, with `fine` knots for variables alone and `coarse` ones in products, and the length of its bins."""
    z, rules = problem.z, problem.rules
    parents = list(dict.fromkeys(parent for parent, _ in families if parent))
    x = np.ones((len(z) + len(coarse), z.shape[1]))
    # The first bin takes the rows of levels that have no variable.
    codes, bins = np.zeros(x.shape, np.uint32), 2

    def add_bins(column: int, values: np.ndarray, knots: np.ndarray, gap: int) -> int:
        x[column] = values
        count_below(knots, x[column], codes[column])
        codes[column] *= 2 * gap
        codes[column] += bins
        return 2 * gap * (len(knots) + 1)

    coded = {rule.row for rule in rules if rule.indicator}
    first_bins, by_level = {}, {row: np.zeros(int(z[row].max()) + 1, np.uint32) for row in coded}
    for variable, rule in enumerate(rules):
        first_bins[variable, False] = bins
        if rule.level is None:
            bins += add_bins(rule.row, z[rule.row], fine[variable], 1)
        else:
            # A row has one level, so a category costs one sum a row: in that level's bin between 0 and 1.
            by_level[rule.row][rule.level : rule.level + 1] = bins + 2
            bins += 6
    for row, level_bins in by_level.items():
        codes[row] = level_bins[z[row].astype(np.intp)]
    for column, (variable, own) in enumerate(coarse.items(), start=len(z)):
        first_bins[variable, True] = bins
        bins += add_bins(column, problem.values(variable), own, len(parents))

    knots, layout, slot = [coarse[v] if parent else fine[v] for parent, v in families], [], 0
    for (parent, variable), own in zip(families, knots, strict=True):
        rule, place = rules[variable], parents.index(parent) if parent else -1
        first, gap = (first_bins[variable, True] + place, len(parents)) if parent else (first_bins[variable, False], 1)
        layout.append((slot, slot + len(own), first, gap, rule.row, -1 if rule.level is None else rule.level, place))
        slot += len(own)
    family = np.repeat(np.arange(len(knots)), [len(own) for own in knots])
    by_row = codes.T.copy(), x.T.copy(), problem.columns(parents).T.copy()
    kinds = 2 + any(rule.jumps for rule in rules)
    return Grid(z, *by_row, np.concatenate(knots), family, np.array(layout), kinds), bins

"""Classical regression output for the fitted terms, through statsmodels."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from splr.errors import InputError
from splr.export import reading_order, term_label
from splr.understanding.sample import Sample

if TYPE_CHECKING:
    from splr import SPLRegressor

CONDITIONAL = (
    "Conditional on the knots: the terms are treated as if chosen before the data were seen, so the errors and "
    "p-values are too small. Use the break test and the bootstrap to judge a knot."
)
SIGNIFICANT = 0.01  # Several checks are read at once.
MAX_DIAGNOSED = 5000  # Shapiro-Wilk's limit; beyond it every trifle is significant anyway.


def coefficient_table(
    model: "SPLRegressor",
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> pd.DataFrame:
    """A row for each term: term, coefficient, least_squares, std_error, t, p_value, low, high.

    `coefficient` is the equation's. The other columns describe a least-squares refit of the same terms, with errors
    that are robust to unequal scatter (and clustered, given `groups`) and 95 % limits. `attrs["note"]` is the caveat
    to show with the table.
    """
    from statsmodels.regression.linear_model import OLS

    equation, sample = model.equation_, Sample.of(model, X, y, sample_weight, groups)
    terms = reading_order(equation)
    design, response = _weighted_design(model, sample)
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1.0
    design /= lengths  # Units that differ by orders of magnitude would otherwise cost the inverse its accuracy.
    rank, leverage = _leverage(design)
    table = pd.DataFrame(
        {
            "term": ["intercept", *map(term_label, terms)],
            "coefficient": [equation.intercept, *(term.coefficient for term in terms)],
        }
    )
    if rank < len(table) or len(response) <= rank:
        table[["least_squares", "std_error", "t", "p_value", "low", "high"]] = np.nan
        table.attrs["note"] = "These rows are too few to tell the terms apart, so there are no standard errors."
        return table

    # HC3 divides by 1 - leverage, which is zero for the only row of a level.
    errors: dict[str, Any] = {"cov_type": "HC3" if leverage.max() < 1 - 1e-8 else "HC1"}
    if sample.groups is not None:
        if sample.groups.max() < 1:
            raise InputError("All rows are in one group. Give at least two groups, or none.")
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": sample.groups}}
    with np.errstate(divide="ignore", invalid="ignore"):  # An exact fit has errors of zero.
        fit = OLS(response, design).fit(use_t=True, **errors)
        table["least_squares"], table["std_error"] = fit.params / lengths, fit.bse / lengths
        table["t"], table["p_value"] = fit.tvalues, fit.pvalues
        table[["low", "high"]] = fit.conf_int() / lengths[:, None]
    table.attrs["note"] = f"{CONDITIONAL} Standard errors: {errors['cov_type']}."
    return table


def residual_diagnostics(
    model: "SPLRegressor", X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> pd.DataFrame:
    """Checks of the training residuals: check, test, statistic, p_value, passed, finding.

    Empty when the fit is exact or leaves too few residuals to check. A long table is checked on 5,000 random rows,
    except for the order of its rows.
    """
    from scipy import stats
    from statsmodels.stats.diagnostic import het_breuschpagan
    from statsmodels.tsa.stattools import acf, q_stat

    def residuals_of(part: Sample) -> np.ndarray:
        return (part.response - model.equation_.total(part.frame)) * np.sqrt(part.error_weights(model))

    whole = Sample.of(model, X, y, sample_weight)
    sample = whole.at_most(MAX_DIAGNOSED)
    design, response = _weighted_design(model, sample)
    residuals, fitted = residuals_of(sample), model.equation_.total(sample.frame)
    columns = ["check", "test", "statistic", "p_value", "passed", "finding"]
    if len(residuals) < design.shape[1] + 4 or residuals.std() <= 1e-9 * response.std():
        return pd.DataFrame(columns=columns)

    rows = []

    def add(check: str, test: str, statistic: float, p_value: float, fine: str, fault: str) -> None:
        passed = bool(p_value >= SIGNIFICANT)
        rows.append((check, test, float(statistic), float(p_value), passed, fine if passed else fault))

    scaled = residuals / residuals.std()
    fault = "The residuals are skewed or heavy-tailed. The prediction intervals do not assume a normal shape."
    shapiro = stats.shapiro(scaled)
    add("Normal shape", "Shapiro-Wilk", shapiro.statistic, shapiro.pvalue, "No sign of skew or heavy tails.", fault)
    if np.ptp(fitted) > 0:
        statistic, p_value, *_ = het_breuschpagan(scaled, np.c_[np.ones(len(fitted)), stats.zscore(fitted)])
        fault = "The scatter changes with the prediction. Try the power form, or fit by relative error."
        add("Even scatter", "Breusch-Pagan", statistic, p_value, "No sign that the scatter changes.", fault)
    # Not acorr_ljungbox, whose time grows with the square of the rows.
    (statistic,), (p_value,) = q_stat(acf(residuals_of(whole), nlags=1, fft=True)[1:], len(whole.frame))
    fault = "Neighbouring rows err alike. If they come in series, name the series as groups for honest errors."
    add("Independent rows", "Ljung-Box, lag 1", statistic, p_value, "No sign that neighbouring rows err alike.", fault)
    worst, statistic, p_value = _worst_outlier(design, response)
    fault = f"The row labelled {sample.frame.index[worst]} lies far from the rest. Check it, or use the robust loss."
    add("No outlier", "Studentised residual, Bonferroni", statistic, p_value, "No row stands out.", fault)
    return pd.DataFrame(rows, columns=columns)


def _weighted_design(model: "SPLRegressor", sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The intercept and the terms in reading order, and the response, each times the root of the rows' weights."""
    cells, roots = model.equation_.cells(sample.frame), np.sqrt(sample.error_weights(model))
    columns = [cells.basis(term) * roots for term in reading_order(model.equation_)]
    return np.column_stack([roots, *columns]), sample.response * roots


def column_space(design: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span the same space, whatever the units of `design` and however redundant it is."""
    lengths = np.linalg.norm(design, axis=0)
    vectors, sizes, _ = np.linalg.svd(design[:, lengths > 0] / lengths[lengths > 0], full_matrices=False)
    return vectors[:, sizes > 1e-10 * sizes[0]]


def _leverage(design: np.ndarray) -> tuple[int, np.ndarray]:
    basis = column_space(design)
    return basis.shape[1], np.einsum("ij,ij->i", basis, basis)


def _worst_outlier(design: np.ndarray, response: np.ndarray) -> tuple[int, float, float]:
    """Position, externally studentised residual and adjusted p-value; statsmodels would refit once for each row."""
    from scipy import stats

    basis = column_space(design)
    residuals, freedom = response - basis @ (basis.T @ response), len(response) - basis.shape[1] - 1
    drops = residuals**2 / np.maximum(1 - np.einsum("ij,ij->i", basis, basis), 1e-8)
    worst, total = int(drops.argmax()), residuals @ residuals
    statistic = np.sqrt(drops[worst] * freedom / max(total - drops[worst], 1e-15 * total, 1e-300))
    return worst, float(statistic), min(1.0, 2 * len(response) * stats.t.sf(statistic, freedom))

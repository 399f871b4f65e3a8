"""Tables as people read them, in the report, the app and the terminal."""

from functools import partial

import pandas as pd

from automl.metrics import METRICS
from knotwise.runs.wording import enough_digits

_ROWS = {"": "held out", "train_": "training", "test_": "test file"}
_OTHER_COLUMNS = {
    "si": ("SI", "Synthesis index: RMSE, MAE, MAPE, 1 − R and TER, each scaled from the best model (0) to the worst."),
    "local_si": ("Local SI", "The synthesis index within the model's own family."),
    "global_si": ("Global SI", "The synthesis index among the families' winners."),
    "tied_with_best": ("Tied with best", "Its gap to the best model is within chance on this table."),
    "chosen": ("Chosen", "The one that is used. A search takes its blend, unless another beats it beyond chance."),
    "mase": ("MASE", "Mean absolute error over that of a naive forecast in the learning period. Below 1 beats it."),
    "choice_rmse": ("RMSE before the test", "Rolling RMSE in the learning period, by which the model was chosen."),
}


def column_label(name: str) -> tuple[str, str | None]:
    """A result column's heading and its line of help."""
    for prefix, rows in _ROWS.items():
        if name.startswith(prefix) and (metric := METRICS.get(name.removeprefix(prefix))):
            return (f"{metric.label}, {rows}" if prefix else metric.label), metric.help
    return _OTHER_COLUMNS.get(name, (name, None))


def metric_views(board: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A leaderboard is too wide to read, so split it by the rows that were scored."""
    if "model" not in board:
        return {"": board}
    views, taken = {}, []
    for prefix, rows in list(_ROWS.items())[1:]:
        if columns := [prefix + name for name in METRICS if prefix + name in board]:
            taken += columns
            view = board[["model", *columns]].dropna(subset=columns, how="all")
            views[rows.capitalize()] = view.rename(columns={prefix + name: name for name in METRICS})
    held_out = board.drop(columns=taken + ([] if board["note"].str.len().any() else ["note"]))
    return {"Held out": held_out} | {rows: view for rows, view in views.items() if len(view)}


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as short text; an undefined number is a dash."""
    dates = table.select_dtypes(["datetime", "datetimetz"]).columns
    text = table.astype(dict.fromkeys(dates, "str")).astype(object)
    for place, (_, column) in enumerate(table.items()):
        text.isetitem(place, text.iloc[:, place].map(partial(_cell, number_format(column))))
    return text.rename(columns=lambda name: column_label(str(name))[0])


def number_format(column: pd.Series) -> str:
    """A printf format that is short, has no exponent for everyday sizes, and tells the column's values apart."""
    if not pd.api.types.is_float_dtype(column):
        return "%.4g"
    sizes = column.abs()
    whole = len(f"{sizes[sizes < 1e12].max():.0f}")
    scores = column_label(str(column.name))[1] is not None  # Close scores differ in digits that mean nothing.
    return f"%.{max(whole, 4 if scores else enough_digits(column, 4))}g"


def _cell(numbers: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value is pd.NA or value != value:
        return "–"
    if isinstance(value, float):
        return numbers % value
    return str(value)

"""What the search needs to know about a learner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from automl.loading import load

Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Learner:
    """One entry of the catalogue.

    `estimator` is "module:Class", imported on first use, so a library that fails to load costs only its learners.
    `defaults` may be a function of the numbers of rows and columns. `space` lists the values that tuning tries.
    """

    family: str
    estimator: str
    defaults: Settings | Callable[[int, int], Settings] = field(default_factory=dict)
    space: Mapping[str, list[Any]] = field(default_factory=dict)
    #: Roughly the time of a fit, against a tree's 1. Cheap learners go first, so that a time limit keeps the most.
    cost: float = 1
    #: "standard" inputs and target; "own" if it scales the numbers itself; "frame" for the table as it is.
    takes: Literal["standard", "own", "frame"] = "standard"
    #: Whether it gains from a dummy for each of hundreds of levels. Most do far better with the levels' mean targets.
    many_dummies: bool = False
    #: The learner that this one bags or boosts, whose settings are then called `estimator__<name>`.
    wraps: str | None = None
    #: It learns from a random sample of at most this many rows.
    sample_rows: int | None = None
    #: It sits out on a table with more rows, or more inputs, than these.
    most_rows: int | None = None
    most_inputs: int | None = None
    #: Settings of which one value is itself a list.
    list_settings: tuple[str, ...] = ()
    #: A remark for the leaderboard from this many rows on.
    remark: tuple[int, str] | None = None

    def make(self, n_rows: int, n_columns: int, wrapped: Any = None) -> Any:
        """The unfitted estimator, with the defaults for a table of this size."""
        defaults = self.defaults(n_rows, n_columns) if callable(self.defaults) else self.defaults
        kind = load(self.estimator)
        return kind(**defaults) if wrapped is None else kind(estimator=wrapped).set_params(**defaults)

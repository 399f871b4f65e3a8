"""A learner with its settings, as plain data; and the checks on settings, which may come from a file."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any

import numpy as np

from automl.learners import LEARNERS, Learner
from automl.preparation import Preparation
from splr.errors import InputError

TUNINGS = ("grid", "random", "bayes")
WRAPPED = "estimator__"
PREPARED = "preparation__"
#: The search decides these, or they reach outside the process.
_RESERVED = {"n_jobs", "verbose", "verbosity", "device", "callbacks", "estimator", "warm_start", "validation"}
#: Beyond these a fit would exhaust the memory.
_LIMITS = {
    "n_estimators": 20_000,
    "num_leaves": 4_096,
    "max_bin": 4_096,
    "num_parallel_tree": 100,
    "n_hidden": 2_000,
    "hidden_layer_sizes": 2_000,
    "cache_size": 1_000,
}


@dataclass(frozen=True)
class Spec:
    """`settings` are fixed. `choices` are values to try, by `tuning`, in at most `trials` trials unless it is "grid".

    A setting called `preparation__<field>` overrides that field of `preparation`.
    """

    learner: str
    settings: dict[str, Any] = field(default_factory=dict)
    choices: dict[str, list[Any]] = field(default_factory=dict)
    tuning: str = "grid"
    trials: int = 12
    preparation: Preparation = field(default_factory=Preparation)

    @property
    def n_trials(self) -> int:
        combinations = math.prod(map(len, self.choices.values())) if self.choices else 0
        return combinations if self.tuning == "grid" else min(combinations, self.trials)

    def settled(self, chosen: Mapping[str, Any]) -> "Spec":
        """With these values fixed and nothing left to try."""
        merged = self.settings | dict(chosen)
        steps = {name.removeprefix(PREPARED): value for name, value in merged.items() if name.startswith(PREPARED)}
        settings = {name: value for name, value in merged.items() if not name.startswith(PREPARED)}
        return Spec(self.learner, settings, preparation=replace(self.preparation, **steps))

    def check(self) -> None:
        if self.learner not in LEARNERS:
            raise InputError(f"There is no learner {self.learner!r}. Choose from: {'; '.join(LEARNERS)}.")
        if self.tuning not in TUNINGS:
            raise InputError(f"There is no tuning {self.tuning!r}. Choose from: {', '.join(TUNINGS)}.")
        values = {name: [value] for name, value in self.settings.items()} | self.choices
        known = setting_names(self.learner) if values else []
        for name, options in values.items():
            if name not in known:
                raise InputError(f"{self.learner} has no setting {name!r}. Choose from: {', '.join(known)}.")
            if not options:
                raise InputError(
                    f"The list of values to try for {name!r} of {self.learner} is empty. Give at least one."
                )
            limit = _LIMITS.get(name.removeprefix(WRAPPED), math.inf)
            for option in options:
                if name.startswith(PREPARED):
                    self.settled({name: option})
                elif any(size > limit for size in _numbers(option)):
                    raise InputError(f"{name} of {self.learner} is {option}; the limit is {limit:,}.")


def _numbers(value: Any) -> list[Any]:
    return [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, Real)]


def make_estimator(name: str, n_rows: int, n_columns: int) -> Any:
    learner = LEARNERS[name]
    return learner.make(n_rows, n_columns, learner.wraps and make_estimator(learner.wraps, n_rows, n_columns))


def setting_names(learner: str) -> list[str]:
    """Every setting that a user may give this learner."""
    own = [name for name in make_estimator(learner, 100, 5).get_params() if name.removeprefix(WRAPPED) not in _RESERVED]
    return own if LEARNERS[learner].takes == "frame" else own + [PREPARED + step.name for step in fields(Preparation)]


def learner_named(name: str, also: Iterable[str] = ()) -> str:
    """The catalogue's spelling of a name, whatever its case."""
    known = [*also, *LEARNERS]
    for spelling in known:
        if spelling.casefold() == str(name).strip().casefold():
            return spelling
    raise InputError(f"There is no learner {name!r}. Choose from: {'; '.join(known)}.")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | range):
        return np.asarray(value).tolist()
    raise TypeError


def split_settings(learner: Learner, given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """A user's settings as fixed values and lists of values to try."""
    try:
        plain = json.loads(json.dumps(dict(given), default=_plain))
    except (TypeError, ValueError):
        raise InputError(
            "Settings must be numbers, text, or lists of those, by name. Pass any other object through `extra`."
        ) from None
    lists = LEARNERS[learner.wraps].list_settings if learner.wraps else learner.list_settings
    listed = {
        name: value
        for name, value in plain.items()
        if isinstance(value, list)
        and (name.removeprefix(WRAPPED) not in lists or (value and all(isinstance(one, list) for one in value)))
    }
    fixed = {name: value for name, value in plain.items() if name not in listed}
    fixed |= {name: values[0] for name, values in listed.items() if len(values) == 1}
    return fixed, {name: values for name, values in listed.items() if len(values) != 1}

"""From the user's choices to the list of models to fit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from automl.learners import LEARNERS, Learner
from automl.models.fitting import USERS_OWN
from automl.models.spec import TUNINGS, WRAPPED, Spec, learner_named, split_settings
from automl.preparation import Preparation
from automl.search.lineups import EFFORTS, FAMILIES, RECIPES, Entrant, Lineup, plain, tuned
from automl.validation import BASELINES
from splr.errors import InputError

_COMBINING = ("voting", "stacking", "blend")
_INNER_FOLDS = 3


@dataclass(frozen=True)
class Plan:
    """`hidden` learners are fitted only because an ensemble that was asked for needs them."""

    learners: list[Entrant]
    ensembles: list[Entrant]
    hidden: frozenset[str]
    extra: Mapping[str, Any]

    @property
    def families(self) -> dict[str, str]:
        return {one.name: one.family for one in [*self.learners, *self.ensembles] if one.name not in self.hidden}

    @property
    def fits_per_fold(self) -> int:
        """At most: where folds are small, the members of stacks are cross-validated again inside each."""
        stacks = [one for one in self.ensembles if one.family == "stacking"]
        stacked = {name for one in stacks for name in one.members}
        fits = {one.name: 1 + _INNER_FOLDS * one.spec.n_trials for one in self.learners if one.spec}
        return sum(fits.values()) + _INNER_FOLDS * sum(fits[name] for name in stacked) + len(stacks)

    def learner(self, entrant: Entrant) -> Learner:
        return USERS_OWN if entrant.spec is None or entrant.name in self.extra else LEARNERS[entrant.spec.learner]


def lineup_for(
    effort: str, recipe: str | None, efforts: Mapping[str, Lineup] = EFFORTS, recipes: Mapping[str, Lineup] = RECIPES
) -> Lineup:
    if effort not in efforts:
        raise InputError(f"There is no effort {effort!r}. Choose from: {', '.join(efforts)}.")
    if recipe is not None and recipe not in recipes:
        raise InputError(f"There is no recipe {recipe!r}. Choose from: {', '.join(recipes)}.")
    return efforts[effort] if recipe is None else recipes[recipe]


def make_plan(
    lineup: Lineup,
    families: Iterable[str] | None = None,
    learners: Iterable[str] | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    extra: Mapping[str, Any] | None = None,
    preparation: Preparation | None = None,
    tuning: str | None = None,
) -> Plan:
    if tuning is not None and tuning not in TUNINGS:
        raise InputError(f"There is no tuning {tuning!r}. Choose from: {', '.join(TUNINGS)}.")
    extra = _checked_extra(extra or {})
    given = {learner_named(name, extra): values for name, values in (settings or {}).items()}
    wanted = None if families is None else _checked_families(families)
    entrants = list(lineup.entrants)
    if wanted is not None and lineup not in RECIPES.values():
        lacking = wanted - {one.family for one in entrants}
        entrants += [one for one in EFFORTS["standard"].entrants if one.family in lacking]
    named = None if learners is None else [learner_named(name, extra) for name in _names(learners)]
    if named is not None:
        entrants = _only(entrants, named, extra)
    else:
        entrants = _with(entrants, [name for name in given if name not in extra])
    entrants += [Entrant(name, "single", Spec(name)) for name in extra]

    shown = {one.name for one in entrants if wanted is None or one.family in wanted or one.name in extra}
    fitted, ensembles = _needed(entrants, shown)
    if unused := [name for name in given if not any(_uses(one, name) for one in fitted)]:
        raise InputError(
            f"There are settings for {unused[0]}, which is not among the chosen models. Add it or drop them."
        )
    parsed = {name: split_settings(USERS_OWN if name in extra else LEARNERS[name], given[name]) for name in given}
    if tuning is not None and not any(choices for _, choices in parsed.values()):
        fitted += _tuned_twins(fitted, shown, extra)
    fitted = [_configured(one, parsed, preparation or lineup.preparation, tuning, extra) for one in fitted]
    hidden = frozenset({one.name for one in fitted if one.name.removesuffix(" (tuned)") not in shown} - shown)
    plan = Plan(fitted, ensembles, hidden, extra)
    only_baselines = wanted == {"baseline"} or (named and set(named) <= set(BASELINES))
    if not plan.families or (set(plan.families.values()) == {"baseline"} and not only_baselines):
        raise InputError("No model is left by this choice of families and learners. Choose at least one more.")
    return plan


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _checked_families(families: Iterable[str]) -> set[str]:
    if unknown := [name for name in _names(families) if name not in FAMILIES]:
        raise InputError(f"There is no family {unknown[0]!r}. Choose from: {', '.join(FAMILIES)}.")
    return {"baseline", *_names(families)}


def _checked_extra(extra: Mapping[str, Any]) -> dict[str, Any]:
    """A user's regressor may take the name of a learner that no line-up has, so that a new learner breaks nothing."""
    entrants = [one for lineup in [*EFFORTS.values(), *RECIPES.values()] for one in lineup.entrants]
    taken = {one.name for one in entrants} | {one.spec.learner for one in entrants if one.spec}
    if not isinstance(extra, Mapping):
        raise InputError('Give extra regressors by name, as in extra={"Huber": HuberRegressor()}.')
    for name, regressor in extra.items():
        if name in taken:
            raise InputError(f"{name!r} is already the name of a model. Give your regressor another name.")
        if isinstance(regressor, type) or not all(hasattr(regressor, need) for need in ("fit", "get_params")):
            raise InputError(f"{name!r} is not a scikit-learn regressor. Give an instance, such as HuberRegressor().")
    return dict(extra)


def _is_learner(entrant: Entrant) -> bool:
    return entrant.family not in _COMBINING


def _uses(entrant: Entrant, learner: str) -> bool:
    own = entrant.spec.learner if entrant.spec and _is_learner(entrant) else ""
    return own == learner or (own in LEARNERS and LEARNERS[own].wraps == learner)


def _with(entrants: list[Entrant], names: list[str]) -> list[Entrant]:
    present = {one.spec.learner for one in entrants if one.spec and _is_learner(one)}
    return [*entrants, *plain(*dict.fromkeys(name for name in names if name not in present))]


def _only(entrants: list[Entrant], names: list[str], extra: Mapping[str, Any]) -> list[Entrant]:
    """These learners, the baselines, and the ensembles that can be made of them."""
    kept = {*names, *BASELINES}
    entrants = _with(entrants, [name for name in names if name not in extra])
    return [
        one for one in entrants if kept.issuperset([one.spec.learner] if one.spec and _is_learner(one) else one.members)
    ]


def _needed(entrants: list[Entrant], shown: set[str]) -> tuple[list[Entrant], list[Entrant]]:
    """The learners to fit and the ensembles to make. The blend takes every learner that is shown, or else all."""
    ensembles = [one for one in entrants if not _is_learner(one) and one.name in shown]
    needed = shown.union(*(one.members for one in ensembles))
    learners = [one for one in entrants if _is_learner(one)]
    fitted = [one for one in learners if one.name in needed]
    if "blend" in shown and len(fitted) <= len(BASELINES):
        fitted = learners
    if sum(one.family != "baseline" for one in fitted) < 2:
        ensembles = [one for one in ensembles if one.family != "blend"]
    return fitted, ensembles


def _tuned_twins(fitted: list[Entrant], shown: set[str], extra: Mapping[str, Any]) -> list[Entrant]:
    """A tuned row beside each learner that has a search space and is not being tuned already."""
    already = {one.spec.learner for one in fitted if one.spec and one.spec.choices}
    names = [one.name for one in fitted if one.name in shown and one.name not in {*already, *extra}]
    return [tuned(name) for name in names if name in LEARNERS and LEARNERS[name].space]


def _configured(
    entrant: Entrant,
    parsed: Mapping[str, tuple[dict[str, Any], dict[str, list[Any]]]],
    preparation: Preparation,
    tuning: str | None,
    extra: Mapping[str, Any],
) -> Entrant:
    """The entrant with the user's settings, which also reach the learners that bag or boost it."""
    spec = entrant.spec
    assert spec is not None
    fixed, choices = parsed.get(spec.learner, ({}, {}))
    if spec.learner in LEARNERS and (wraps := LEARNERS[spec.learner].wraps) in parsed:
        inner = parsed[str(wraps)]
        fixed, choices = _for_wrapper(inner[0]) | fixed, _for_wrapper(inner[1]) | choices
    settings = {name: value for name, value in (spec.settings | fixed).items() if name not in choices}
    to_try = {name: values for name, values in (spec.choices | choices).items() if name not in fixed}
    preparation = Preparation() if entrant.family == "baseline" else preparation
    spec = replace(spec, settings=settings, choices=to_try, tuning=tuning or spec.tuning, preparation=preparation)
    if spec.learner in extra:
        known = extra[spec.learner].get_params()
        if unknown := [name for name in [*fixed, *choices] if name not in known]:
            raise InputError(f"{spec.learner} has no setting {unknown[0]!r}. Choose from: {', '.join(known)}.")
    elif fixed or choices:
        spec.check()
    return replace(entrant, spec=spec)


def _for_wrapper(settings: dict[str, Any]) -> dict[str, Any]:
    return {name if "__" in name else WRAPPED + name: value for name, value in settings.items()}

from collections import Counter

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import HuberRegressor

from automl import AutoMLRegressor, Validation
from automl.search.lineups import EFFORTS, FAMILIES, RECIPES
from automl.search.plan import lineup_for, make_plan
from splr.errors import InputError


def counts(lineup, **choices):
    return Counter(make_plan(lineup, **choices).families.values())


def specs(**choices):
    return {one.name: one.spec for one in make_plan(EFFORTS["standard"], **choices).learners}


def test_the_recipes_have_their_papers_models():
    assert counts(RECIPES["iml"]) == {"single": 4, "voting": 11, "bagging": 4, "stacking": 4, "tiering": 3}
    assert counts(RECIPES["steel"]) == {"baseline": 2, "single": 3, "bagging": 1, "boosting": 2, "stacking": 112}
    assert counts(RECIPES["effort"]).total() == 15
    for lineup in RECIPES.values():
        for entrant in make_plan(lineup).learners:
            entrant.spec.check()


def test_standard_has_every_family_and_thorough_adds_tuning_and_subset_stacks():
    assert set(counts(EFFORTS["standard"])) == set(FAMILIES)
    assert counts(EFFORTS["thorough"])["stacking"] == 116
    assert any(one.spec.choices for one in make_plan(EFFORTS["thorough"]).learners)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("effort", EFFORTS)
def test_a_chosen_family_is_all_that_is_shown_and_its_members_are_fitted(effort, family):
    plan = make_plan(EFFORTS[effort], families=[family])
    assert set(plan.families.values()) == {"baseline", family}
    assert {name for one in plan.ensembles for name in one.members} <= {one.name for one in plan.learners}


def test_learners_are_named_in_any_case_and_bring_the_ensembles_that_they_can_form():
    shown = make_plan(EFFORTS["quick"], learners=["svr", "Ridge", "XGBoost"]).families
    assert set(shown) == {"mean", "straight line", "SVR", "ridge", "XGBoost", "vote: SVR + ridge", "blend"}


def test_settings_are_fixed_or_tried_and_reach_the_bagged_learner():
    found = specs(settings={"SVR": {"C": [1, 10], "epsilon": 0.2}, "MLP": {"hidden_layer_sizes": (4, 4)}})
    assert (found["SVR"].settings, found["SVR"].choices) == ({"epsilon": 0.2}, {"C": [1, 10]})
    assert found["bagged SVR"].choices == {"estimator__C": [1, 10]}
    assert (found["MLP"].settings, found["MLP"].choices) == ({"hidden_layer_sizes": [4, 4]}, {})


def test_tuning_without_values_uses_the_catalogues_spaces():
    found = specs(learners=["SVR"], tuning="random", settings={"SVR": {"C": 5}})
    assert (found["SVR (tuned)"].tuning, set(found["SVR (tuned)"].choices)) == ("random", {"gamma", "epsilon"})


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"families": ["forests"]}, "no family 'forests'"),
        ({"learners": ["CatBoost"]}, "no learner 'CatBoost'"),
        ({"settings": {"SVR": {"c": 1}}}, "SVR has no setting 'c'"),
        ({"settings": {"SVR": {"C": []}}}, "is empty"),
        ({"settings": {"SVR": {"kernel": len}}}, "must be numbers"),
        ({"settings": {"SVR": {"C": 1}}, "learners": ["ridge"]}, "not among the chosen"),
        ({"extra": {"ridge": HuberRegressor()}}, "already the name"),
        ({"extra": {"Huber": HuberRegressor}}, "Give an instance"),
        ({"tuning": "genetic"}, "no tuning"),
        ({"learners": []}, "No model"),
        ({"learners": ["ridge"], "families": ["boosting"]}, "No model"),
    ],
)
def test_a_wrong_choice_is_named(choices, message):
    with pytest.raises(InputError, match=message):
        make_plan(EFFORTS["quick"], **choices)


def test_a_wrong_effort_lists_the_right_ones():
    with pytest.raises(InputError, match="quick, standard, thorough"):
        lineup_for("fast", None)


@pytest.mark.parametrize("name", ["RANSAC", "ransac"])
def test_a_users_regressor_may_share_its_name_with_a_learner_that_no_effort_fits(name):
    X = np.arange(30.0)[:, None]
    own = {name: DummyRegressor(strategy="constant")}
    search = AutoMLRegressor(learners=[name], extra=own, settings={name: {"constant": 7}}).fit(X, X[:, 0])
    assert (search.refit(name).predict(X) == 7).all()


@pytest.mark.parametrize(("rows", "validation", "splits"), [(60, None, 15), (500, None, 5), (60, Validation(), 5)])
def test_thorough_repeats_the_folds_of_a_small_table_unless_told_otherwise(rows, validation, splits):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    search = AutoMLRegressor("thorough", families=["baseline"], validation=validation).fit(X, X[:, 0] ** 2)
    assert len(search.folds_.splits) == splits

"""The learners that each effort forecasts with, out of the search's catalogue."""

from functools import partial

from automl.learners import LEARNERS
from automl.models.spec import Spec
from automl.search import lineups, plan
from automl.search.lineups import Entrant, Lineup, plain, tuned
from automl.validation import BASELINES


def _smooth(name: str, **settings: float) -> Entrant:
    """Most of what a lag table leaves to learn is noise, so these settings are stiffer than the search's own."""
    return Entrant(name, LEARNERS[name].family, Spec(name, settings))


_QUICK = (*plain("ridge"), _smooth("linear SVR", C=0.05), _smooth("SVR", C=1.0, gamma=0.015))
_STANDARD = (
    *_QUICK,
    *plain("Gaussian process"),
    _smooth("extra trees", n_estimators=50, min_samples_leaf=3, max_features=0.6),
    _smooth("LightGBM", n_estimators=100, learning_rate=0.03, num_leaves=6),
)
_THOROUGH = (
    *_STANDARD,
    *plain("piecewise", "neural network"),
    *map(tuned, ("LASSO", "SVR", "extreme learning machine", "XGBoost")),
)
_STEEL = lineups.RECIPES["steel"]

EFFORTS = {"quick": Lineup(_QUICK), "standard": Lineup(_STANDARD), "thorough": Lineup(_THOROUGH)}
RECIPES = {"steel": Lineup(tuple(one for one in _STEEL.entrants if one.name not in BASELINES), _STEEL.preparation)}
lineup_for = partial(plan.lineup_for, efforts=EFFORTS, recipes=RECIPES)

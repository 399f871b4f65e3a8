"""Sequential piecewise linear regression: short equations of broken lines."""

import gc
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from splr.estimator import SPLRegressor

__all__ = ["SPLRegressor"]


def __getattr__(name: str) -> Any:
    # On demand, so that importing `splr.errors` loads neither scikit-learn nor Numba.
    if name != "SPLRegressor":
        raise AttributeError(f"module 'splr' has no attribute {name!r}")
    # Those make no garbage, and searching them for it would take a tenth of their time to load.
    paused = gc.isenabled() and not gc.get_freeze_count()
    if paused:
        gc.disable()
    try:
        from splr.estimator import SPLRegressor
    finally:
        if paused:
            # This files everything as old, unvisited. Left frozen, a script's open files would never be flushed.
            gc.freeze()
            gc.unfreeze()
            gc.enable()
    globals()[name] = SPLRegressor
    return SPLRegressor

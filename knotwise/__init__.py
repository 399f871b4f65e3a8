"""The Knotwise workbench: read a table, run a job on it, predict with the result and export it.

Names load on first use, so that the command line and the front page start without scikit-learn and Numba.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "reading": ("read_table", "ReadOptions"),
    "source": ("Source", "load"),
    "settings": ("parse_settings",),
    "runs.dispatch": ("run", "each_target"),
    "runs.control": ("Control",),
    "runs.result": ("Result",),
    "runs.search": ("use_model",),
    "runs.predicting": ("predict", "model_column"),
    "charts.gallery": ("figures",),
    "exports.folder": ("write_outputs",),
    "exports.study": ("open_study", "study_bytes"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'knotwise' has no attribute {name!r}")
    return getattr(import_module(f"knotwise.{_HOMES[name]}"), name)

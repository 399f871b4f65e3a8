"""Import the numerical libraries and compile the kernels in the background, while the visitor picks a file."""

import logging
import threading
from functools import cache
from importlib import import_module

from knotwise.app.memory import return_freed_memory, share_freed_memory
from knotwise.importing import for_good

_MODULES = (
    "knotwise.app.pages.fit",
    "statsmodels.stats.diagnostic",
    "statsmodels.tsa.exponential_smoothing.ets",
    "statsmodels.tsa.statespace.sarimax",
)
imported = threading.Event()


@cache
def start() -> None:
    share_freed_memory()
    threading.Thread(target=_warm_up, name="knotwise warm-up", daemon=True).start()


def wait_for_imports() -> None:
    """Call before importing anything heavy: two threads that import one package can see it half made."""
    start()
    imported.wait()


def _warm_up() -> None:
    try:
        with for_good():
            for module in _MODULES:
                import_module(module)
    finally:
        imported.set()
    import knotwise
    from knotwise.charts.specification import specification
    from knotwise.samples import SAMPLES

    try:
        source = knotwise.load(SAMPLES["Two knots"].path)
        result = knotwise.run(source, knotwise.parse_settings({}), control=knotwise.Control(n_jobs=1))
        specification(knotwise.figures(result)[0])
        knotwise.run(source, knotwise.parse_settings({"ensemble": "quick"}), control=knotwise.Control(n_jobs=1))
    except RuntimeError:  # The interpreter is shutting down.
        logging.getLogger(__name__).debug("The warm-up was cut short", exc_info=True)
    return_freed_memory()

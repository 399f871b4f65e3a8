"""Load the numerical libraries without the garbage collector walking them again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def for_good() -> Iterator[None]:
    """What is imported in here lasts as long as the process, so no collection need ever visit it.

    That saves a quarter of the imports' time, a visible pause in each later collection, and most of the time to exit.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

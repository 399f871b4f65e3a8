"""Lets a stop or a time limit reach the inside of a slow fit, which calls `checkpoint` between its iterations."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

from joblib import effective_n_jobs

from splr.threads import in_threads

_should_halt: ContextVar[Callable[[], bool]] = ContextVar("should_halt", default=lambda: False)


class Halted(BaseException):
    """The fit was abandoned. Not an Exception, so that nothing on the way up takes it for a learner's failure."""


def checkpoint() -> None:
    if _should_halt.get()():
        raise Halted


@contextmanager
def halting_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Make `checkpoint` raise in this thread once the condition holds."""
    token = _should_halt.set(condition)
    try:
        yield
    finally:
        _should_halt.reset(token)


def map_in_threads(function: Callable[[Any], Any], items: Sequence[Any], n_jobs: int | None) -> list[Any]:
    """The results in order. A halt of the caller reaches the threads."""
    callers = copy_context()
    return in_threads(lambda item: callers.copy().run(function, item), items, effective_n_jobs(n_jobs))

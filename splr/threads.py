"""Sharing work among threads without letting their number change the result."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _spare_threads(_process: int) -> ThreadPoolExecutor:
    """Kept, because starting threads for every stage slows a large fit. A forked process needs its own."""
    return ThreadPoolExecutor(os.cpu_count())


def in_threads(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """Results in the items' order, so that sums over them do not depend on the number of threads."""
    if threads == 1 or len(items) < 2:
        return [work(item) for item in items]
    waiting, results = deque(enumerate(items)), {}

    def drain() -> None:
        while True:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            results[place] = work(item)

    # The caller works too: on a task of a few milliseconds, it is half done before another thread has woken.
    helpers = [_spare_threads(os.getpid()).submit(drain) for _ in range(min(threads, len(items)) - 1)]
    try:
        drain()
    finally:
        waiting.clear()
        # Nobody waits for a helper that has not started, so nested and simultaneous calls cannot block each other.
        for helper in [helper for helper in helpers if not helper.cancel()]:
            helper.result()
    return [results[place] for place in range(len(items))]


def meanwhile(work: Callable[[], Result], threads: int) -> Callable[[], Result]:
    """Start `work` on a spare thread, if there is one. Call what is returned for its result."""
    if threads == 1:
        return cache(work)
    future = _spare_threads(os.getpid()).submit(work)
    return cache(lambda: work() if future.cancel() else future.result())


def row_blocks(rows: int, size: int) -> list[slice]:
    """Blocks of nearly equal length, none longer than `size`."""
    count = -(-rows // size)
    return [slice(block * rows // count, (block + 1) * rows // count) for block in range(count)]

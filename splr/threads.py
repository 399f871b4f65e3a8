"""Sharing work among threads without letting their number change the result."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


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
    with ThreadPoolExecutor(threads - 1) as pool:
        helpers = [pool.submit(drain) for _ in range(min(threads, len(items)) - 1)]
        drain()
        for helper in helpers:
            helper.result()
    return [results[place] for place in range(len(items))]


def meanwhile(work: Callable[[], Result], threads: int) -> Callable[[], Result]:
    """Start `work` on a spare thread, if there is one. Call what is returned for its result."""
    if threads == 1:
        return cache(work)
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future.result


def row_blocks(rows: int, size: int) -> list[slice]:
    """Blocks of nearly equal length, none longer than `size`."""
    count = -(-rows // size)
    return [slice(block * rows // count, (block + 1) * rows // count) for block in range(count)]

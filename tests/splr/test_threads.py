import multiprocessing
import os
import threading

import pytest

from splr.threads import in_threads, meanwhile


def meet():
    """Returns only if two threads really work at once."""
    barrier = threading.Barrier(2, timeout=20)
    return sorted(in_threads(lambda _: barrier.wait(), range(2), 2))


def test_calls_nested_deeper_than_there_are_cores_finish_in_order():
    def row(first):
        return meanwhile(lambda: in_threads(lambda second: (first, second), range(5), 3), 2)()

    count = 4 * os.cpu_count()
    assert in_threads(row, range(count), count) == [[(first, second) for second in range(5)] for first in range(count)]


@pytest.mark.parametrize("bad", [0, 1, 19])
def test_an_error_in_any_thread_reaches_the_caller_and_the_threads_work_on(bad):
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda item: 1 / (item - bad), range(20), 2)
    assert meet() == [0, 1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_has_threads_of_its_own():
    meet()
    child = multiprocessing.get_context("fork").Process(target=meet, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0

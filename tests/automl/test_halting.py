import pytest

from automl.halting import Halted, checkpoint, halting_when, map_in_threads


def test_a_halt_reaches_work_that_was_handed_to_threads():
    assert map_in_threads(lambda item: checkpoint() or 2 * item, range(5), 2) == [0, 2, 4, 6, 8]
    with halting_when(lambda: True), pytest.raises(Halted):
        map_in_threads(lambda _: checkpoint(), range(5), 2)

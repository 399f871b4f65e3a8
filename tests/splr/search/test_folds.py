import numpy as np

from splr.search.folds import draw_folds


def test_equal_targets_are_dealt_in_the_order_of_the_rows_on_any_processor():
    tied = np.random.default_rng(0).integers(5, size=400).astype(float)
    distinct = tied + np.arange(400) / 1000
    np.testing.assert_array_equal(*(draw_folds(y, None, np.random.default_rng(0)) for y in (tied, distinct)))

import numpy as np
import pytest
from sklearn.svm import SVR

from automl.learners.support_vectors import BatchedSVR


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize("more", [{}, {"gamma": "auto"}, {"gamma": 0.3, "degree": 2, "coef0": 1}, {"epsilon": 99}])
def test_predictions_are_libsvms(kernel, more):
    rng = np.random.default_rng(0)
    X, y = 2 * rng.normal(size=(700, 3)), rng.normal(size=60)
    ours, theirs = (kind(kernel=kernel, **more).fit(X[:60], y).predict(X) for kind in (BatchedSVR, SVR))
    np.testing.assert_allclose(ours, theirs, atol=1e-9)

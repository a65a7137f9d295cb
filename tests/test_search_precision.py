"""Warm starts must not carry rounding from one setting into the next."""

import mercer
import numpy as np
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV


def mean_margin(model, X, y):
    return np.mean(y * model.decision_function(X))


def test_a_path_to_a_large_c_on_a_flat_kernel_scores_as_single_fits_do():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (900, 12))
    y = np.where(X[:, :3].sum(axis=1) + random.normal(0, 0.5, len(X)) > 0, 1, -1)
    grid = {"C": 4.0 ** np.arange(2, 9), "gamma": [2.0**-15, 2.0**-11]}
    ours = mercer.GridSearchCV(mercer.SVC(), grid, scoring=mean_margin, cv=3).fit(X, y)
    alone = GridSearchCV(mercer.SVC(tol=1e-7), grid, scoring=mean_margin, cv=3).fit(X, y)
    for fold in range(3):
        scores = [search.cv_results_[f"split{fold}_test_score"] for search in (ours, alone)]
        assert_allclose(*scores, rtol=0, atol=3e-3)

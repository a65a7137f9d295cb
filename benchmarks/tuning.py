"""Grids on five folds, beside scikit-learn's `GridSearchCV` on every core."""

from dataclasses import dataclass
from typing import Any

import data
import mercer
import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from table import Ratio, Row
from timing import timed

# LIBSVM's usual 110 settings, and 42 around scikit-learn's defaults.
USUAL = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
MODEST = {"C": 2.0 ** np.arange(-2, 12, 2), "gamma": 2.0 ** np.arange(-10, 2, 2)}


@dataclass(frozen=True)
class Case:
    name: str
    grid: dict[str, Any]
    rows: int | None = None


GRIDS = [
    Case("tables/telescope", MODEST, 2500),
    Case("tables/bank", MODEST, 2500),
    Case("svmguide1", USUAL),
    Case("satimage", USUAL),
]


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    """The peer takes minutes, and runs once."""
    loaded = data.load(case.name)

    X, y = loaded.train[: case.rows], loaded.train_labels[: case.rows]
    ours = mercer.GridSearchCV(mercer.SVC(), case.grid)
    seconds, _ = timed(ours.fit, X, y, repeats=repeats)
    row: Row = {"Set": case.name, "Mercer (s)": f"{seconds:.2f}"}
    row["Best score"] = f"{ours.best_score_:.4f}"
    if with_peers:
        theirs = GridSearchCV(SVC(), case.grid, n_jobs=-1)
        their_seconds, _ = timed(theirs.fit, X, y)
        means = [search.cv_results_["mean_test_score"] for search in (ours, theirs)]
        row["scikit-learn (s)"] = f"{their_seconds:.1f}"
        row["Ratio"] = Ratio(their_seconds / seconds)
        row["Largest difference of a cell"] = f"{np.abs(means[0] - means[1]).max():.4f}"
    return row

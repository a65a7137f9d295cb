"""How often a regressor's 90% intervals hold the truth."""

import sys
from typing import Any

import numpy as np
from data import Data
from sklearn.model_selection import ShuffleSplit
from table import Row

LEVEL = 0.9


def coverage(model: Any, X: Any, y: Any) -> float:
    lower, upper = model.predict_interval(X, LEVEL).T
    return float(np.mean((lower <= y) & (y <= upper)))


def over_splits(learners: dict[str, Any], given: Data, count: int, rows: int | None = None) -> Row:
    """The mean and the range over random splits, which test on a quarter of all the rows."""
    X = np.vstack([given.train, given.test])
    y = np.concatenate([given.train_labels, given.test_labels])
    splits = ShuffleSplit(count, test_size=0.25, train_size=rows, random_state=0)
    row: Row = {}
    for name, learner in learners.items():
        shares = []
        for train, test in splits.split(X):
            shares.append(coverage(learner.fit(X[train], y[train]), X[test], y[test]))
            print(f"  {name}: {shares[-1]:.1%}", file=sys.stderr)
        row[name] = f"{np.mean(shares):.1%} ({min(shares):.1%} to {max(shares):.1%})"
    return row

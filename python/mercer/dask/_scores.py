"""Accuracy and R², from sums that the workers take."""

from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray
from sklearn.base import is_classifier

from ._collections import beside
from ._prediction import results


def score(model: Any, X: Any, y: Any, weights: Any) -> float:
    parts = zip(
        results(model, X, "predict"),
        beside(X, y, "y"),
        beside(X, weights, "sample_weight"),
        strict=True,
    )
    tasks = [dask.delayed(_sums)(*part, is_classifier(model)) for part in parts]
    totals, losses, means, squares = np.transpose(dask.compute(*tasks))
    if is_classifier(model):
        return float(1 - losses.sum() / totals.sum())
    spread = squares.sum() + totals @ (means - np.average(means, weights=totals)) ** 2
    return float(1 - losses.sum() / spread) if spread else float(not losses.any())


def _sums(predicted: NDArray[Any], y: Any, weights: Any, of_classes: bool) -> tuple[float, ...]:
    """The weight, the loss, and the labels' mean and sum of squares about it."""
    y = np.ravel(y)
    weights = np.broadcast_to(np.asarray(1 if weights is None else weights, np.float64), y.shape)
    if of_classes or not weights.any():
        return weights.sum(), weights @ (predicted != y), 0, 0
    mean = np.average(y, weights=weights)
    return weights.sum(), weights @ (predicted - y) ** 2, mean, weights @ (y - mean) ** 2

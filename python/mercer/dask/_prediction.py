"""Applying a fitted model to each partition, lazily."""

import copy
from collections.abc import Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np
from scipy.sparse import issparse
from sklearn.base import is_outlier_detector
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._base import Base
from .._estimator import Classifier, Regressor
from .._parameters import choice
from ._collections import blocks, lengths, naming, with_empty_strings

_METHODS = ("predict", "decision_function", "predict_proba", "predict_log_proba", "transform")


def predict(model: Any, X: Any, method: str = "predict") -> Any:
    """A lazy Dask array of a fitted model's results, with a chunk for each partition of `X`.

    The model may be any of Mercer's, or a pipeline or search that ends in one. `method` may also be
    `"decision_function"`, `"predict_proba"`, `"predict_log_proba"` or `"transform"`.
    """
    tasks = results(model, X, method)
    columns, dtype = _result(model, method)
    sized = zip(tasks, lengths(X), strict=True)
    return da.concatenate([da.from_delayed(task, (rows, *columns), dtype) for task, rows in sized])


def results(model: Any, X: Any, method: str) -> list[Any]:
    """A delayed NumPy array for each partition, even an empty one.

    Further tasks should take these, and not Dask arrays of them. Dask copies the graph of an array
    that is passed to a task, and the copy of a shuffle cannot run.
    """
    check_is_fitted(model)
    getattr(model, choice("method", method, *_METHODS))
    # A later fit must not change what is computed, and each task has one thread.
    model = copy.deepcopy(model)
    for part in _parts(model):
        if hasattr(part, "n_jobs"):
            part.n_jobs = 1
    columns, dtype = _result(model, method)
    sent, apply = dask.delayed(model, traverse=False), dask.delayed(_apply)
    return [
        apply(sent, method, number, block, columns, dtype) for number, block in enumerate(blocks(X))
    ]


def _parts(model: Any) -> Iterator[Any]:
    """A model and those within it. The last gives the results."""
    yield model
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            yield from _parts(step)
    elif hasattr(model, "best_estimator_"):
        yield from _parts(model.best_estimator_)


def _result(model: Any, method: str) -> tuple[tuple[int, ...], Any]:
    """The shape and type of one row's result."""
    *_, model = _parts(model)
    count = len(getattr(model, "classes_", ()))
    if method == "transform":
        return (len(model.get_feature_names_out()),), np.float64
    if isinstance(model, Classifier) and model._fitted.model.is_multilabel():
        return (count,), model._indicators_.dtype if method == "predict" else np.float64
    if method == "predict" and isinstance(model, Regressor):
        return model._target_shape(), np.float64
    if method == "predict":
        plain = np.intp if is_outlier_detector(model) else np.float64
        return (), model.classes_.dtype if count else plain
    if method != "decision_function":
        return (count,), np.float64
    if count > 2 and getattr(model, "decision_function_shape", None) == "ovo":
        count = len(model.intercept_)
    return (count,) if count > 2 else (), np.float64


def _apply(model: Any, method: str, number: int, X: Any, columns: Any, dtype: Any) -> Any:
    if X.shape[0] == 0:
        return np.empty((0, *columns), dtype)
    with naming(number):
        # Another library's step may treat a missing string in its own way.
        is_ours = isinstance(getattr(model, "best_estimator_", model), Base)
        found = getattr(model, method)(with_empty_strings(X) if is_ours else X)
    # A multi-label model that was fitted to sparse labels predicts such.
    found = found.toarray() if issparse(found) else found
    return np.asarray(found, dtype).reshape(X.shape[0], *columns)

"""Applying a fitted model to each partition, lazily."""

import copy
from collections.abc import Iterator
from typing import Any

import dask
import dask.array as da
import numpy as np
from sklearn.base import is_outlier_detector
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._base import Base
from .._parameters import choice
from ._collections import blocks, lengths, naming, with_empty_strings

_METHODS = ("predict", "decision_function", "predict_proba", "predict_log_proba", "transform")


def predict(model: Any, X: Any, method: str = "predict") -> Any:
    """A lazy Dask array of a fitted model's results, with a chunk for each partition of `X`.

    The model may be any of Mercer's, or a pipeline or search that ends in one. `method` may also be
    `"decision_function"`, `"predict_proba"`, `"predict_log_proba"` or `"transform"`.
    """
    return da.concatenate(pieces(model, X, method))


def pieces(model: Any, X: Any, method: str) -> list[Any]:
    """An array for each partition, even an empty one."""
    check_is_fitted(model)
    getattr(model, choice("method", method, *_METHODS))
    # A later fit must not change what is computed, and each task has one thread.
    model = copy.deepcopy(model)
    for part in _parts(model):
        if hasattr(part, "n_jobs"):
            part.n_jobs = 1
    columns, dtype = _result(list(_parts(model))[-1], method)
    sent, apply = dask.delayed(model, traverse=False), dask.delayed(_apply)
    return [
        da.from_delayed(apply(sent, method, number, block, columns, dtype), (rows, *columns), dtype)
        for number, (block, rows) in enumerate(zip(blocks(X), lengths(X), strict=True))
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
    count = len(getattr(model, "classes_", ()))
    if method == "transform":
        return (len(model.get_feature_names_out()),), np.float64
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
        results = getattr(model, method)(with_empty_strings(X) if is_ours else X)
    return np.asarray(results, dtype).reshape(X.shape[0], *columns)

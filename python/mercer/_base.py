"""What estimators and transformers share: turning `X` into rows, in training and after."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from . import _rows
from ._callables import Comparison, Objects, Similarity
from ._native import FeatureMap, Kernel, Model
from ._parameters import expression
from ._tables import Conventions
from .exceptions import IndefiniteKernelWarning

_WARNINGS = {"not-converged": ConvergenceWarning, "indefinite": IndefiniteKernelWarning}


@dataclass
class Training:
    """Native rows."""

    rows: Any
    shape: tuple[int, ...]
    sparse: bool = False
    # With the caller's own kernel.
    comparison: Comparison | None = None

    @classmethod
    def compared(cls, similarity: Similarity, objects: Objects) -> "Training":
        comparison = Comparison(similarity, objects, np.arange(len(objects)), len(objects))
        shape = getattr(objects.values, "shape", (len(objects),))
        return cls(comparison.matrix(objects), shape, comparison=comparison)


class Base(BaseEstimator):
    n_jobs: int | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        kernel = getattr(self, "kernel", None)
        tags.input_tags.pairwise = isinstance(kernel, str) and _is_matrix(kernel)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in self.__dict__

    def _require_fit(self) -> Any:
        fitted = self.__dict__.get("_fit")
        if fitted is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return fitted

    def _forget(self) -> None:
        """So that a failed fit does not leave an old model with new classes or features."""
        for name in ("_fit", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)

    def _describe_input(self, loaded: Model | FeatureMap) -> None:
        names = [name for name, _ in loaded.needs()]
        self.n_features_in_ = len(names) or loaded.width()
        if names:
            self.feature_names_in_ = np.array(names, object)

    def _warn(self, fitted: Model | FeatureMap) -> None:
        for kind, message in fitted.warnings():
            warnings.warn(message, _WARNINGS.get(kind, UserWarning), stacklevel=4)

    def _training_rows(self, X: Any) -> Training:
        kernel = getattr(self, "kernel", "linear")
        if callable(kernel):
            return Training.compared(kernel, self._objects(X, reset=True))
        if not _rows.is_plain(X):
            table = _rows.table(X, Kernel(expression(kernel)).input())
            if table is not None:
                if hasattr(X, "columns"):
                    validate_data(self, X, skip_check_array=True)
                return Training(table[0], getattr(X, "shape", (table[1],)))
        matrix = self._training_matrix(X)
        return Training(_rows.borrow(matrix), matrix.shape, issparse(matrix))

    def _training_matrix(self, X: Any) -> Any:
        matrix = _rows.matrix(X, self)
        if not _rows.is_plain(X):
            validate_data(self, X if hasattr(X, "columns") else matrix, skip_check_array=True)
        self.n_features_in_ = matrix.shape[1]
        return matrix

    def _objects(self, X: Any, reset: bool) -> Objects:
        if len(getattr(X, "shape", ())) == 2:
            validate_data(self, X, reset=reset, skip_check_array=True)
        return Objects(X)

    def _new_rows(
        self, X: Any, fitted: Model | FeatureMap, comparison: Comparison | None
    ) -> tuple[Any, int]:
        """The native rows for a fitted model or map, and how many there are."""
        if comparison is not None:
            objects = self._objects(X, reset=False)
            return comparison.matrix(objects), len(objects)
        reads, needs = fitted.input(), fitted.needs()
        if needs:
            X = Conventions(fitted).apply(X)
        if not _rows.is_plain(X) and (table := _rows.table(X, reads, needs)) is not None:
            return table
        matrix = _rows.matrix(X, self)
        # The library checks the widths that need not be those of training.
        is_free = needs or reads in ("series", "strings")
        if not is_free and (matrix.shape[1] != self.n_features_in_ or not self._has_same_names(X)):
            # scikit-learn words the complaint, and puts a NaN before a wrong width.
            if not hasattr(X, "columns"):
                assert_all_finite(matrix, input_name="X")
            validate_data(
                self, X if hasattr(X, "columns") else matrix, reset=False, skip_check_array=True
            )
        return _rows.borrow(matrix), matrix.shape[0]

    def _has_same_names(self, X: Any) -> bool:
        names = self.__dict__.get("feature_names_in_")
        if names is None:
            return not hasattr(X, "columns")
        return list(getattr(X, "columns", ())) == list(names)


def _is_matrix(kernel: str) -> bool:
    try:
        return Kernel(kernel).input() == "matrix"
    except ValueError:
        # `fit` reports it.
        return False

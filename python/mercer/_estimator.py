"""What every estimator does around its native model: checking input, predicting and saving."""

import sys
import warnings
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from . import _annotation, _labels, _parameters, _rows
from ._fitted import Fitted
from ._native import Labels, Model, Runtime
from .exceptions import IndefiniteKernelWarning

_WARNINGS = {"not-converged": ConvergenceWarning, "indefinite": IndefiniteKernelWarning}


class Estimator(BaseEstimator):
    n_jobs: int | None
    time_limit: float | None
    verbose: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in self.__dict__

    @property
    def _fitted(self) -> Fitted:
        fitted: Fitted | None = self.__dict__.get("_fit")
        if fitted is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return fitted

    @property
    def intercept_(self) -> Any:
        """The constant term of each decision function."""
        return self._fitted.intercepts

    @property
    def coef_(self) -> Any:
        """Each decision function's weight for each feature, if it is linear."""
        return self._fitted.weights

    @property
    def converged_(self) -> bool:
        """Whether the fit reached its tolerance."""
        return self._fitted.model.converged()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model for `mercer.load`, the command line or Rust, whole or not at all."""
        fitted = self._fitted
        if fitted.similarity is not None:
            raise ValueError(
                "a model file holds no code, so it cannot hold a callable kernel; use pickle"
            )
        fitted.model.save(path, _annotation.KEY, _annotation.describe(self, fitted.sparse))

    def _forget(self) -> None:
        """So that a failed fit does not leave an old model with new classes or features."""
        for name in ("_fit", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)

    def _training_matrix(self, X: Any) -> Any:
        if _rows.is_plain(X):
            self.n_features_in_ = X.shape[1]
            return X
        matrix = _rows.matrix(X, self)
        validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = matrix.shape[1]
        return matrix

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        return _labels.weighted(Labels.none(rows), sample_weight, rows)

    def _training_runtime(self, memory: float | None = None) -> Runtime:
        return Runtime(
            _parameters.threads(self.n_jobs),
            memory,
            _parameters.seconds(self.time_limit),
            _parameters.seed(getattr(self, "random_state", None)),
        )

    def _keep(self, fitted: Fitted) -> None:
        self._fit = fitted
        model = fitted.model
        if self.verbose:
            print(
                f"{type(self).__name__}: {sum(model.iterations())} iterations, "
                f"optimality gap {model.gap():.3g}",
                file=sys.stderr,
            )
        for kind, message in model.warnings():
            warnings.warn(message, _WARNINGS.get(kind, UserWarning), stacklevel=3)

    def _query(self, X: Any) -> tuple[Model, Any, Runtime]:
        """The model, and the rows and runtime to call it with."""
        fitted = self._fitted
        runtime = Runtime(_parameters.threads(self.n_jobs))
        if fitted.similarity is not None and (support := fitted.objects) is not None:
            if len(getattr(X, "shape", ())) == 2:
                validate_data(self, X, reset=False, skip_check_array=True)
            rows = _rows.compared(
                fitted.similarity,
                _rows.Objects(X),
                lambda columns: support.take(fitted.places[columns]),
                fitted.model.width(),
            )
            return fitted.model, rows, runtime
        matrix = _rows.matrix(X, self)
        if matrix.shape[1] != self.n_features_in_ or not self._has_training_names(X):
            # scikit-learn words the complaint, and puts a NaN before a wrong width.
            if not hasattr(X, "columns"):
                assert_all_finite(matrix, input_name="X")
            validate_data(
                self, X if hasattr(X, "columns") else matrix, reset=False, skip_check_array=True
            )
        return fitted.model, _rows.borrow(matrix), runtime

    def _has_training_names(self, X: Any) -> bool:
        names = self.__dict__.get("feature_names_in_")
        if names is None:
            return not hasattr(X, "columns")
        return list(getattr(X, "columns", ())) == list(names)

    def _values(self, X: Any) -> NDArray[np.float64]:
        """The decision functions' values, with a column each if there are several."""
        model, rows, runtime = self._query(X)
        values, functions = model.decision_values(rows, runtime), len(self._fitted.intercepts)
        return values if functions == 1 else values.reshape(-1, functions)


class Classifier(ClassifierMixin, Estimator):
    class_weight: Any

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        self.classes_, labels = _labels.classes(y)
        labels = _labels.weighted(labels, sample_weight, rows)
        self.class_weight_ = _labels.class_weights(self.class_weight, self.classes_, labels)
        if self.class_weight is None:
            return labels
        return labels.class_weighted(self.class_weight_.tolist())

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        model, rows, runtime = self._query(X)
        return self.classes_.take(model.classify(rows, runtime))


class Regressor(RegressorMixin, Estimator):
    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        return _labels.weighted(_labels.values(y), sample_weight, rows)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The estimate for each row."""
        model, rows, runtime = self._query(X)
        return model.predict_values(rows, runtime)

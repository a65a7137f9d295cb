"""What every estimator does around its native model: checking input, predicting and saving."""

import sys
from os import PathLike
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if

from . import _annotation, _labels, _parameters
from ._base import Base, Training
from ._callables import Similarity
from ._fitted import Fitted
from ._native import Kernel, Labels, Learner, Model, Runtime

Self = TypeVar("Self", bound="Estimator")


class Estimator(Base):
    # These identify the library's learner.
    _learner_name: ClassVar[str]
    _task: ClassVar[str]
    # Whether a search's fits have work in common, which the library does once.
    _shares_fits: ClassVar[bool] = True

    @property
    def _fitted(self) -> Fitted:
        fitted: Fitted = self._require_fit()
        return fitted

    def _learner(self) -> Learner:
        """The library's learner. It checks its own parameters."""
        return Learner(self._learner_name, self._task, self._kernel(), self._learner_parameters())

    def _kernel(self) -> Kernel:
        return Kernel("linear")

    def _learner_parameters(self) -> dict[str, Any]:
        """The learner's parameters go by the same names as the estimator's."""
        names = Learner.parameter_names(self._learner_name, self._task)
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Trains on the rows of `X`. A weight of 2 is a repeated row, and 0 an absent one."""
        self._forget()
        training = self._training_rows(X)
        learner, runtime = self._learner(), self._training_runtime()
        labels = self._training_labels(y, sample_weight, training.shape[0])
        self._keep(learner.fit(training.rows, labels, runtime), training)
        return self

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
        if fitted.comparison is not None:
            raise ValueError(
                "a model file holds no code, so it cannot hold a callable kernel, or another that "
                "Python computes; use pickle"
            )
        fitted.model.save(path, _annotation.KEY, _annotation.describe(self, fitted.sparse))

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        return _labels.weighted(Labels.none(rows), sample_weight, rows)

    def _recall(self, parameters: dict[str, Any]) -> None:
        """Takes the parameters of a model from a file."""
        _annotation.set_known(self, parameters)

    def _adopt(self, model: Model, training: Training) -> None:
        comparison = training.comparison and training.comparison.keeping(model.support())
        self._fit = Fitted(model, training.sparse, comparison)

    def _keep(self, model: Model, training: Training) -> None:
        self._adopt(model, training)
        if getattr(self, "verbose", 0):
            print(
                f"{type(self).__name__}: {sum(model.iterations())} iterations, "
                f"optimality gap {model.gap():.3g}",
                file=sys.stderr,
            )
        self._warn(model)

    def _query(self, X: Any) -> tuple[Model, Any, Runtime]:
        """The model, and the rows and runtime to call it with."""
        fitted = self._fitted
        rows, _ = self._new_rows(X, fitted.model, fitted.comparison)
        return fitted.model, rows, _parameters.runtime(self.n_jobs)

    def _values(self, X: Any) -> NDArray[np.float64]:
        """The decision functions' values, with a column each if there are several."""
        model, rows, runtime = self._query(X)
        values, functions = model.decision_values(rows, runtime), len(self._fitted.intercepts)
        return values if functions == 1 else values.reshape(-1, functions)


class KernelEstimator(Estimator):
    """An estimator whose decision functions sum a kernel over some of the training rows."""

    kernel: str | Similarity

    def _kernel(self) -> Kernel:
        return _parameters.kernel(self)

    @property
    def kernel_(self) -> str | Similarity:
        """The kernel, with every parameter filled in."""
        fitted = self._fitted
        return fitted.comparison.similarity if fitted.comparison else fitted.model.kernel()

    @property
    def support_(self) -> Any:
        """The training row of each example that the model keeps."""
        return self._fitted.support

    @property
    def support_vectors_(self) -> Any:
        """Those examples: a matrix, a list, or a dict of columns; empty if precomputed."""
        return self._fitted.support_vectors

    @property
    def dual_coef_(self) -> Any:
        """The coefficients of the similarities to those examples."""
        return self._fitted.dual_coefficients


class Classifier(ClassifierMixin, Estimator):
    _task = "classification"

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        self.classes_, labels = _labels.classes(y)
        labels = _labels.weighted(labels, sample_weight, rows)
        class_weight = getattr(self, "class_weight", None)
        self.class_weight_ = _labels.class_weights(class_weight, self.classes_, labels)
        return _labels.class_weighted(labels, class_weight, self.class_weight_)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        model, rows, runtime = self._query(X)
        return self.classes_.take(model.classify(rows, runtime))


def gives_probabilities(classifier: "ProbabilityClassifier") -> bool:
    """For `available_if`, which takes a function and so would not see an override."""
    return classifier._gives_probabilities()


class ProbabilityClassifier(Classifier):
    """A classifier that has `predict_proba` under some parameters."""

    def _gives_probabilities(self) -> bool:
        """True, or an `AttributeError` that names those parameters."""
        raise NotImplementedError

    @available_if(gives_probabilities)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class in `classes_`. Class weights do not shift it."""
        if self._fitted.model.calibration() is None:
            raise NotFittedError("the model has no probabilities; fit it with probability=True")
        model, rows, runtime = self._query(X)
        return model.probabilities(rows, runtime).reshape(-1, len(self.classes_))

    @available_if(gives_probabilities)
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))


class Regressor(RegressorMixin, Estimator):
    _task = "regression"
    # This default serves pickles from before it was a parameter.
    intervals = False

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        return _labels.weighted(_labels.values(y), sample_weight, rows)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """The estimate for each row."""
        model, rows, runtime = self._query(X)
        return self._by_target(model.predict_values(rows, runtime))

    def predict_interval(self, X: Any, level: float = 0.9) -> NDArray[np.float64]:
        """A lower and an upper bound that hold the labels of a share `level` of such rows.

        The shape is that of `predict`, and then 2. An SVM needs `intervals=True` in its fit.
        """
        model, rows, runtime = self._query(X)
        bounds = model.predict_interval(rows, _parameters.number("level", level), runtime)
        return bounds.reshape(-1, *self._target_shape(), 2)

    def _target_shape(self) -> tuple[int, ...]:
        """That of one row's prediction."""
        targets = self._fitted.model.targets()
        return (targets,) if targets > 1 else getattr(self, "target_shape_", ())

    def _by_target(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return values.reshape(-1, *self._target_shape())

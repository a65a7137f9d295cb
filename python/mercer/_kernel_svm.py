"""What the five kernel SVMs share."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from . import _parameters, _rows
from ._estimator import Classifier, Estimator
from ._fitted import Fitted
from ._native import Runtime, Svm
from ._parameters import choice, flag, integer, positive

Self = TypeVar("Self", bound="KernelSvm")


class KernelSvm(Estimator):
    kernel: str | _rows.Similarity
    degree: int
    gamma: float | str
    coef0: float
    tol: float
    shrinking: bool
    cache_size: float
    max_iter: int

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def __dir__(self) -> list[str]:
        # Listing, as a notebook's display does, reads every attribute; `margin_` is too costly.
        return [name for name in object.__dir__(self) if name != "margin_" and hasattr(self, name)]

    def _problem(self) -> Svm:
        raise NotImplementedError

    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Trains on the rows of `X`. A weight of 2 is a repeated row, and 0 an absent one."""
        self._forget()
        problem = self._problem()
        runtime = self._training_runtime(positive("cache_size", self.cache_size) * 2**20)
        similarity = self.kernel if callable(self.kernel) else None
        if similarity is None:
            X = self._training_matrix(X)
            rows, self.shape_fit_ = _rows.borrow(X), X.shape
        else:
            objects = _rows.Objects(X)
            self.shape_fit_ = getattr(X, "shape", (len(objects),))
            if len(self.shape_fit_) == 2:
                validate_data(self, X, skip_check_array=True)
            rows = _rows.compared(similarity, objects, objects.take, len(objects))
        labels = self._training_labels(y, sample_weight, self.shape_fit_[0])
        limit = integer("max_iter", self.max_iter, -1)
        model = problem.solving(
            _parameters.kernel(self),
            positive("tol", self.tol),
            None if limit == -1 else limit,
            flag("shrinking", self.shrinking),
        ).fit(rows, labels, runtime)
        if similarity is None:
            self._keep(Fitted(model, sparse=issparse(X)))
        else:
            support = _rows.Objects(objects.take(model.support()))
            self._keep(Fitted(model, similarity=similarity, objects=support))
        return self

    @property
    def support_(self) -> Any:
        """The training row of each support vector, class by class."""
        return self._fitted.support

    @property
    def support_vectors_(self) -> Any:
        """The support vectors; empty for a precomputed kernel."""
        return self._fitted.support_vectors

    @property
    def n_support_(self) -> Any:
        """The number of support vectors in each class, or in all."""
        return self._fitted.support_counts

    @property
    def dual_coef_(self) -> Any:
        """The support vectors' signed multipliers."""
        return self._fitted.dual_coefficients

    @property
    def n_iter_(self) -> Any:
        """The solver's steps; for a classifier, those of each decision function."""
        steps = self._fitted.model.iterations()
        return np.array(steps) if isinstance(self, Classifier) else sum(steps)

    @property
    def fit_status_(self) -> int:
        """0 if the fit converged, and otherwise 1."""
        return int(not self.converged_)

    @property
    def kkt_gap_(self) -> float:
        """The largest optimality gap of any decision function, in double precision."""
        return self._fitted.model.gap()

    @property
    def kernel_(self) -> str | _rows.Similarity:
        """The kernel, with every parameter filled in."""
        return self._fitted.similarity or self._fitted.model.kernel()

    @property
    def margin_(self) -> float | NDArray[np.float64]:
        """The geometric margin 1 / ‖w‖ of each decision function; NaN if ‖w‖² is not positive.

        The first use takes a kernel value for each pair of support vectors.
        """
        fitted = self._fitted
        if fitted.margins is None:
            fitted.margins = self._margins(fitted)
        return float(fitted.margins[0]) if len(fitted.margins) == 1 else fitted.margins.copy()

    def _margins(self, fitted: Fitted) -> NDArray[np.float64]:
        if fitted.objects is not None:
            # ‖w‖² is the sum of each coefficient times its own support vector's score.
            values = self._values(fitted.objects.values).reshape(-1, len(fitted.intercepts))
            scores = values - fitted.model.intercepts()
            squares = np.ravel(fitted.coefficients().multiply(scores.T).sum(axis=1))
            return np.asarray(np.where(squares > 0, squares, np.nan) ** -0.5)
        if fitted.model.kernel() == "precomputed":
            raise AttributeError("margin_ needs kernel values, which a precomputed model lacks")
        runtime = Runtime(_parameters.threads(self.n_jobs))
        return np.array(fitted.model.margins(runtime), np.float64)


class KernelClassifier(Classifier, KernelSvm):
    probability: bool
    decision_function_shape: str
    break_ties: bool
    multi_class: str

    def _classifying(self, problem: Svm) -> Svm:
        choice("decision_function_shape", self.decision_function_shape, "ovr", "ovo")
        flag("break_ties", self.break_ties)
        against_rest = choice("multi_class", self.multi_class, "ovo", "ovr") == "ovr"
        if against_rest and self.decision_function_shape == "ovo":
            raise ValueError("decision_function_shape='ovo' needs multi_class='ovo'")
        return problem.classifying(against_rest, flag("probability", self.probability))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """With two classes, a value that is positive for the second.

        With more, a score for each class or, if `decision_function_shape` is `"ovo"`, a value for
        each pair that is positive for its first class.
        """
        if not self._fitted.is_pairwise:
            return self._values(X)
        if self.decision_function_shape == "ovo":
            return -self._values(X)
        model, rows, runtime = self._query(X)
        return model.scores(rows, runtime).reshape(-1, len(self.classes_))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row: the most probable if the fit gave probabilities, else by vote."""
        if self.break_ties:
            if self.decision_function_shape == "ovo":
                raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
            if self._fitted.is_pairwise and not self.probA_.size:
                return np.asarray(self.classes_.take(self.decision_function(X).argmax(axis=1)))
        return super().predict(X)

    def _gives_probabilities(self) -> bool:
        if not self.probability:
            raise AttributeError("probabilities need probability=True")
        return True

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class in `classes_`."""
        if not self.probA_.size:
            raise NotFittedError("the model has no probabilities; fit it with probability=True")
        model, rows, runtime = self._query(X)
        return model.probabilities(rows, runtime).reshape(-1, len(self.classes_))

    @available_if(_gives_probabilities)
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))

    @property
    def probA_(self) -> Any:
        """A in each decision function's sigmoid, 1 / (1 + exp(A × value + B)); or empty."""
        return self._fitted.sigmoids[0]

    @property
    def probB_(self) -> Any:
        """B in each decision function's sigmoid; or empty."""
        return self._fitted.sigmoids[1]

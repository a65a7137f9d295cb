"""What the five kernel SVMs share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _labels, _multilabel, _parameters, _rows
from ._base import Training
from ._estimator import Classifier, KernelEstimator, ProbabilityClassifier
from ._fitted import Fitted
from ._native import Labels, Model
from ._parameters import choice, flag


class KernelSvm(KernelEstimator):
    def __dir__(self) -> list[str]:
        # Listing, as a notebook's display does, reads every attribute; `margin_` is too costly.
        return [name for name in object.__dir__(self) if name != "margin_" and hasattr(self, name)]

    def _adopt(self, model: Model, training: Training) -> None:
        self.shape_fit_ = training.shape
        super()._adopt(model, training)

    @property
    def n_support_(self) -> Any:
        """The number of support vectors in each class, or for each label, or in all."""
        return self._fitted.support_counts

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
    def margin_(self) -> float | NDArray[np.float64]:
        """The geometric margin 1 / ‖w‖ of each decision function; NaN if ‖w‖² is not positive.

        The first use takes a kernel value for each pair of support vectors.
        """
        fitted = self._fitted
        if fitted.margins is None:
            fitted.margins = self._margins(fitted)
        return float(fitted.margins[0]) if len(fitted.margins) == 1 else fitted.margins.copy()

    def _margins(self, fitted: Fitted) -> NDArray[np.float64]:
        if fitted.comparison is not None:
            # ‖w‖² is the sum of each coefficient times its own support vector's score.
            values = self._values(fitted.comparison.objects).reshape(-1, len(fitted.intercepts))
            scores = values - fitted.model.intercepts()
            squares = np.ravel(fitted.coefficients().multiply(scores.T).sum(axis=1))
            return np.asarray(np.where(squares > 0, squares, np.nan) ** -0.5)
        if fitted.is_precomputed:
            raise AttributeError("margin_ needs kernel values, which a precomputed model lacks")
        runtime = _parameters.runtime(self.n_jobs)
        return np.array(fitted.model.margins(runtime), np.float64)


class KernelClassifier(ProbabilityClassifier, KernelSvm):
    class_weight: Any
    probability: bool | str
    decision_function_shape: str
    break_ties: bool
    multi_class: str
    # How `y` was held, if it was an indicator matrix.
    _indicators_ = _multilabel.Form()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        if not _multilabel.is_matrix(y):
            return super()._training_labels(y, sample_weight, rows)
        labels, count, self._indicators_ = _multilabel.read(y)
        labels = _labels.weighted(labels, sample_weight, rows)
        self.classes_ = np.arange(count)
        self.class_weight_ = _multilabel.class_weights(self.class_weight, count, labels)
        return _labels.class_weighted(labels, self.class_weight, self.class_weight_)

    def _learner_parameters(self) -> dict[str, Any]:
        choice("decision_function_shape", self.decision_function_shape, "ovr", "ovo")
        flag("break_ties", self.break_ties)
        if self.multi_class == "ovr" and self.decision_function_shape == "ovo":
            raise ValueError("decision_function_shape='ovo' needs multi_class='ovo'")
        return {**super()._learner_parameters(), "probability": self._calibrates()}

    def _calibrates(self) -> bool | str:
        """scikit-learn's default, "deprecated", is False."""
        return False if self.probability == "deprecated" else self.probability

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """With two classes, a value that is positive for the second.

        With more, a score for each class or, if `decision_function_shape` is `"ovo"`, a value for
        each pair that is positive for its first class. With several labels for a row, a value for
        each label that is positive if the row has it.
        """
        if not self._fitted.is_pairwise:
            return self._values(X)
        if self.decision_function_shape == "ovo":
            return -self._values(X)
        model, rows, runtime = self._query(X)
        return model.scores(rows, runtime).reshape(-1, len(self.classes_))

    def predict(self, X: Any) -> Any:
        """The class of each row, by vote.

        If the fit gave probabilities, it is the class with the largest weight × probability. After
        a fit to an indicator matrix, it is such a matrix.
        """
        if self._fitted.model.is_multilabel():
            model, rows, runtime = self._query(X)
            ones = _rows.from_compressed(model.predict_labels(rows, runtime), len(self.classes_))
            return self._indicators_.of(ones)
        if self.break_ties:
            if self.decision_function_shape == "ovo":
                raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
            if self._fitted.is_pairwise and not self.probA_.size:
                return np.asarray(self.classes_.take(self.decision_function(X).argmax(axis=1)))
        return super().predict(X)

    def _gives_probabilities(self) -> bool:
        if not self._calibrates():
            raise AttributeError("probabilities need probability=True")
        return True

    @property
    def probA_(self) -> Any:
        """A in each decision function's sigmoid, 1 / (1 + exp(A × value + B)); or empty."""
        return self._fitted.sigmoids[0]

    @property
    def probB_(self) -> Any:
        """B in each decision function's sigmoid; or empty."""
        return self._fitted.sigmoids[1]

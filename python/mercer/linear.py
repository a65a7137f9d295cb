"""Linear support vector machines, whose time grows with the data's non-zeros."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._base import Training
from ._estimator import Classifier, Estimator, Regressor
from ._fitted import Fitted
from ._native import Model
from ._parameters import invalid
from ._preparation import Preparation

__all__ = ["LinearSVC", "LinearSVR"]


class _LinearSvm(Estimator):
    _learner_name = "linear"
    dual: bool | str

    def _learner_parameters(self) -> dict[str, Any]:
        if self.dual not in ("auto", True, False):
            raise invalid("dual", self.dual, "'auto', True or False")
        return super()._learner_parameters()

    def _adopt(self, model: Model, training: Training) -> None:
        # scikit-learn's coefficients are dense whatever the rows.
        super()._adopt(model, Training(training.rows, training.shape))

    @property
    def intercept_(self) -> Any:
        """The constant term of each decision function, or just 0.0 if none was fitted."""
        fitted = self._fitted
        return fitted.intercepts if fitted.model.parameters().get("fit_intercept", True) else 0.0

    @property
    def n_iter_(self) -> int:
        """The most steps that any decision function took."""
        return max(self._fitted.model.iterations())


class LinearSVC(Classifier, _LinearSvm):
    """Linear classification that minimises penalty + `C` × loss.

    The parameters and attributes are those of scikit-learn's `LinearSVC`, with `n_jobs`,
    `time_limit` and `converged_` as in `SVC`. `tol` bounds the duality gap as a share of the
    objective, and `dual` has no effect.
    """

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: bool | str = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | str | None = None,
        verbose: int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each class; with two classes, one that is positive for the second."""
        return self._values(X)

    def sparsify(self) -> "LinearSVC":
        """Makes `coef_` a sparse matrix. Predictions do not change."""
        self._fit = Fitted(self._fitted.model, sparse=True)
        return self

    def densify(self) -> "LinearSVC":
        """Makes `coef_` an array again."""
        self._fit = Fitted(self._fitted.model)
        return self


class LinearSVR(Regressor, _LinearSvm):
    """Linear regression in which errors up to `epsilon` are free.

    The parameters and attributes are those of scikit-learn's `LinearSVR`, with the additions and
    differences of `LinearSVC`. `penalty="l1"` needs the squared loss.
    With `intervals`, it is also fitted without each fifth of the rows, for `predict_interval`.
    """

    # For pickles from before it was a parameter.
    penalty = "l2"

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: str = "epsilon_insensitive",
        penalty: str = "l2",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: bool | str = "auto",
        verbose: int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
        intervals: bool = False,
    ) -> None:
        self.epsilon = epsilon
        self.tol = tol
        self.C = C
        self.loss = loss
        self.penalty = penalty
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.dual = dual
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare
        self.intervals = intervals

    @property
    def coef_(self) -> Any:
        """The weight of each feature."""
        return self._fitted.weights[0]

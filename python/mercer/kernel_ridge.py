"""Kernel ridge regression, with scikit-learn's parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import MultiOutputMixin

from . import _labels, _pairwise
from ._base import Training
from ._callables import Similarity
from ._estimator import KernelEstimator, Regressor
from ._native import Kernel, Labels
from ._preparation import Preparation

__all__ = ["KernelRidge"]


class KernelRidge(MultiOutputMixin, Regressor, KernelEstimator):
    """Least squares in a kernel's feature space, for one target or several, with intervals.

    The first six parameters are those of scikit-learn's `KernelRidge`. `alpha` may also be
    `"auto"`, which chooses each target's by leave-one-out. `kernel` may also be an expression,
    and `gamma` may be `"scale"`. A callable compares two single examples, as in scikit-learn, or
    two collections of them, as in `SVC`.

    Up to 3,500 rows are solved directly. More are solved by conjugate gradients, within
    `cache_size` MiB, until the residual is `tol` of the labels' spread or `max_iter` steps have
    passed. `fit_intercept` fits the labels less their mean. The rest are as in `SVC`.
    """

    _learner_name = "ridge"

    def __init__(
        self,
        alpha: Any = 1,
        *,
        kernel: str | Similarity = "linear",
        gamma: float | str | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        fit_intercept: bool = False,
        tol: float = 1e-5,
        max_iter: int = -1,
        cache_size: float = 1024,
        verbose: int = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "KernelRidge":
        """Trains on the rows of `X`. `y` may have a column for each of several targets."""
        super().fit(X, y, sample_weight)
        self._given_count = len(np.asarray(y))
        # The model leaves out rows that weigh nothing.
        lacks_rows = len(self.support_) < self._given_count
        can_keep = not (self.prepare or isinstance(X, Iterator))
        if self._fitted.is_precomputed or (lacks_rows and can_keep):
            self._given_rows = X
        return self

    @property
    def X_fit_(self) -> Any:
        """The training rows. After `prepare` or `load`, they are those that the kernel sees."""
        return self.support_vectors_ if self._given_rows is None else self._given_rows

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        """The coefficient of each row of `X_fit_`, with a column for each target if `y` had."""
        fitted = self._fitted
        coefficients = fitted.coefficients().T.toarray()
        if self._given_rows is not None:
            every = np.zeros((self._given_count, coefficients.shape[1]))
            every[fitted.support] = coefficients
            coefficients = every
        return self._by_target(coefficients)

    @property
    def alpha_(self) -> float | NDArray[np.float64]:
        """The `alpha` that was used: one number, or one for each of several targets."""
        model = self._fitted.model
        used = model.numeric_parameters()
        alphas = [used.get(f"alpha.{at}", used.get("alpha")) for at in range(model.targets())]
        return np.array(alphas) if len(alphas) > 1 else used["alpha"]

    @property
    def residual_(self) -> float:
        """‖y − (K + alpha) dual_coef_‖ as a share of the spread of `y`, in double precision."""
        return self._fitted.model.gap()

    @property
    def n_iter_(self) -> int:
        """The steps of conjugate gradients, or 1 for a direct solve."""
        return max([1, *self._fitted.model.iterations()])

    def _kernel(self) -> Kernel:
        if _pairwise.is_computed_in_python(self.kernel):
            return Kernel("precomputed")
        return _pairwise.kernel(self, self.get_params(deep=False))

    def _learner_parameters(self) -> dict[str, Any]:
        parameters = super()._learner_parameters()
        if not isinstance(self.alpha, str):
            parameters["alpha"] = np.asarray(self.alpha).tolist()
        return parameters

    def _training_rows(self, X: Any) -> Training:
        if _pairwise.is_computed_in_python(self.kernel):
            return _pairwise.compared(self, X)
        return super()._training_rows(X)

    def _training_labels(self, y: Any, sample_weight: Any, rows: int) -> Labels:
        self.target_shape_, labels = _labels.several_values(y)
        return _labels.weighted(labels, sample_weight, rows)

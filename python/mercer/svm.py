"""Exact kernel support vector machines, and the linear ones, as in `sklearn.svm`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OutlierMixin

from ._callables import Similarity
from ._estimator import Regressor
from ._kernel_svm import KernelClassifier, KernelSvm
from ._preparation import Preparation
from .linear import LinearSVC, LinearSVR

__all__ = ["SVC", "SVR", "LinearSVC", "LinearSVR", "NuSVC", "NuSVR", "OneClassSVM"]


class SVC(KernelClassifier):
    """Classification in which `C` is the price of a margin violation; `inf` is a hard margin.

    The parameters and attributes are those of scikit-learn's `SVC`, with these additions.

    `y` may be an indicator matrix, dense or sparse, with a column of 0 and 1 for each label. The
    answers are then those of `OneVsRestClassifier(SVC())`, and the labels share kernel values.
    `class_weight` may then also be a list, with a dict for each label.

    Parameters
    ----------
    kernel : str or callable, default="rbf"
        A name, `"precomputed"`, an expression such as `"rbf(gamma=2) + 0.5 * linear"`, or a
        function `k(A, B)` that returns the matrix for two collections of examples. `gamma`,
        `degree` and `coef0` fill only what an expression omits.
    multi_class : {"ovo", "ovr"}, default="ovo"
        Whether to fit each class against each other one, or against the rest.
    n_jobs : int, default=None
        Threads: by default one for each core, or `OMP_NUM_THREADS`. Negative as in joblib.
    time_limit : float, default=None
        Seconds after which the fit keeps the model so far, and warns.
    prepare : bool or Preparation, default=False
        Whether to fill in, encode and scale a raw table, as the command line does.

    Attributes
    ----------
    kkt_gap_ : float
        The largest optimality gap of any decision function.
    converged_ : bool
        Whether the fit reached `tol`.
    margin_ : float or ndarray
        The geometric margin of each decision function.
    kernel_ : str or callable
        The kernel, with every parameter filled in.
    """

    _learner_name = "svc"

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Similarity = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | list[dict[int, float]] | str | None = None,
        verbose: int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        multi_class: str = "ovo",
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.multi_class = multi_class
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare


class NuSVC(KernelClassifier):
    """Classification in which at most a share `nu` of the rows violate the margin.

    The parameters and attributes are those of scikit-learn's `NuSVC`, with the additions of `SVC`.
    """

    _learner_name = "nu-svc"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: str | Similarity = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float = 200,
        class_weight: dict[Any, float] | list[dict[int, float]] | str | None = None,
        verbose: int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        multi_class: str = "ovo",
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state
        self.multi_class = multi_class
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare


class SVR(Regressor, KernelSvm):
    """Regression in which errors up to `epsilon` are free, and each unit beyond costs `C`.

    The parameters and attributes are those of scikit-learn's `SVR`, with the additions of `SVC`.
    With `intervals`, it is also fitted without each fifth of the rows, for `predict_interval`.
    """

    _learner_name = "svr"

    def __init__(
        self,
        *,
        kernel: str | Similarity = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
        intervals: bool = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare
        self.intervals = intervals


class NuSVR(Regressor, KernelSvm):
    """Regression that finds the tube which leaves at most a share `nu` of the rows outside.

    The parameters and attributes are those of scikit-learn's `NuSVR`, with the additions of `SVC`.
    With `intervals`, it is also fitted without each fifth of the rows, for `predict_interval`.
    """

    _learner_name = "nu-svr"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: str | Similarity = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = 200,
        verbose: int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
        intervals: bool = False,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.tol = tol
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare
        self.intervals = intervals


class OneClassSVM(OutlierMixin, KernelSvm):
    """Novelty detection that calls at most a share `nu` of the training rows outliers.

    The parameters and attributes are those of scikit-learn's, with the additions of `SVC`.
    """

    _learner_name = "one-class"
    _task = "novelty"

    def __init__(
        self,
        *,
        kernel: str | Similarity = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = 200,
        verbose: int = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare

    def predict(self, X: Any) -> NDArray[np.intp]:
        """1 for an inlier, and −1 for an outlier."""
        model, rows, runtime = self._query(X)
        return model.predict_values(rows, runtime).astype(np.intp)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Negative for an outlier. A value within the solver's precision of zero is zero."""
        return self._values(X)

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """`decision_function` plus `offset_`."""
        return self._values(X) + self.offset_

    @property
    def offset_(self) -> NDArray[np.float64]:
        """The score at which outliers begin."""
        return -np.asarray(self.intercept_)

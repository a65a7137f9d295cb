"""Linear learners on similarities to landmarks, whose time grows in step with the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._callables import Similarity
from ._estimator import KernelEstimator, ProbabilityClassifier, Regressor
from ._preparation import Preparation

__all__ = ["LandmarkClassifier", "LandmarkRegressor"]


class _LandmarkSvm(KernelEstimator):
    _learner_name = "landmark"

    @property
    def landmark_indices_(self) -> Any:
        """The training row of each landmark that the model keeps."""
        return self._fitted.support

    @property
    def landmarks_(self) -> Any:
        """Those landmarks; empty for a precomputed kernel."""
        return self._fitted.support_vectors

    @property
    def landmark_weights_(self) -> NDArray[np.float64]:
        """Each landmark's share of the sizes of all the coefficients in `dual_coef_`."""
        return self._fitted.model.landmark_weights()

    @property
    def n_iter_(self) -> int:
        """The most passes over the rows that any decision function took."""
        return max(self._fitted.model.iterations())


class LandmarkClassifier(ProbabilityClassifier, _LandmarkSvm):
    """Linear classification on a row's similarities to `n_landmarks` of the training rows.

    It minimises penalty + `C` × loss, each class against the rest. `n_landmarks=None` is 1000, or
    every row if there are fewer. With `mapping="span"`, `C` means what it does in `SVC`; `"auto"`
    is that for a kernel that is sure to be positive semi-definite, and otherwise `"raw"`.

    `loss` is `"squared_hinge"`, `"hinge"` or `"logistic"`, which gives probabilities; the others
    need `probability=True`. `penalty="l1"` drops landmarks. `cache_size` is the memory budget in
    MiB, which does not change the result. The kernel's parameters are those of `SVC`.
    """

    def __init__(
        self,
        kernel: str | Similarity = "rbf",
        n_landmarks: int | None = None,
        C: float = 1.0,
        mapping: str = "auto",
        random_state: Any = None,
        *,
        loss: str = "squared_hinge",
        penalty: str = "l2",
        sampling: str = "uniform",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        probability: bool = False,
        tol: float = 1e-4,
        max_iter: int = 1000,
        cache_size: float = 1024,
        verbose: int = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.n_landmarks = n_landmarks
        self.C = C
        self.mapping = mapping
        self.random_state = random_state
        self.loss = loss
        self.penalty = penalty
        self.sampling = sampling
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each class; with two classes, one that is positive for the second."""
        return self._values(X)

    def _gives_probabilities(self) -> bool:
        if not (self.probability or self.loss == "logistic"):
            raise AttributeError("probabilities need loss='logistic' or probability=True")
        return True


class LandmarkRegressor(Regressor, _LandmarkSvm):
    """Linear regression on a row's similarities to `n_landmarks` of the training rows.

    `loss` is `"squared"`, or one in which errors up to `epsilon` are free: `"epsilon_insensitive"`
    or `"squared_epsilon_insensitive"`. The other parameters are those of `LandmarkClassifier`.
    With `intervals`, it is also fitted without each fifth of the rows, for `predict_interval`.
    """

    def __init__(
        self,
        kernel: str | Similarity = "rbf",
        n_landmarks: int | None = None,
        C: float = 1.0,
        mapping: str = "auto",
        random_state: Any = None,
        *,
        loss: str = "squared",
        epsilon: float = 0.1,
        penalty: str = "l2",
        sampling: str = "uniform",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        tol: float = 1e-4,
        max_iter: int = 1000,
        cache_size: float = 1024,
        verbose: int = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
        intervals: bool = False,
    ) -> None:
        self.kernel = kernel
        self.n_landmarks = n_landmarks
        self.C = C
        self.mapping = mapping
        self.random_state = random_state
        self.loss = loss
        self.epsilon = epsilon
        self.penalty = penalty
        self.sampling = sampling
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.max_iter = max_iter
        self.cache_size = cache_size
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare
        self.intervals = intervals

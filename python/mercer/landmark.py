"""Linear learners on similarities to landmarks, whose time grows in step with the rows."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import validate_data

from . import _parameters, _rows
from ._estimator import Classifier, Estimator, Regressor
from ._fitted import Fitted
from ._native import LandmarkSvm
from ._parameters import choice, flag, integer, number, positive

__all__ = ["LandmarkClassifier", "LandmarkRegressor"]

Self = TypeVar("Self", bound="_LandmarkSvm")


class _LandmarkSvm(Estimator):
    kernel: str | _rows.Similarity
    n_landmarks: int | None
    mapping: str
    sampling: str
    penalty: str
    gamma: float | str
    degree: int
    coef0: float
    tol: float
    max_iter: int
    cache_size: float

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _problem(self) -> LandmarkSvm:
        raise NotImplementedError

    def fit(self: Self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Trains on the rows of `X`. A weight scales a row's loss, and its chance to be drawn."""
        self._forget()
        problem = self._problem().solving(
            choice("penalty", self.penalty, "l1", "l2") == "l1",
            positive("tol", self.tol),
            integer("max_iter", self.max_iter, 1),
        )
        runtime = self._training_runtime(positive("cache_size", self.cache_size) * 2**20)
        similarity = self.kernel if callable(self.kernel) else None
        if similarity is None:
            X = self._training_matrix(X)
            rows, count = _rows.borrow(X), X.shape[0]
        else:
            objects = _rows.Objects(X)
            if len(getattr(X, "shape", ())) == 2:
                validate_data(self, X, skip_check_array=True)
            count = len(objects)
            rows = _rows.compared(similarity, objects, objects.take, count)
        labels = self._training_labels(y, sample_weight, count)
        if sample_weight is not None:
            count = int(np.count_nonzero(np.broadcast_to(np.asarray(sample_weight), count)))
        model = self._mapped(problem, max(count, 1)).fit(rows, labels, runtime)
        if similarity is None:
            self._keep(Fitted(model, sparse=issparse(X)))
        else:
            landmarks = _rows.Objects(objects.take(model.support()))
            self._keep(Fitted(model, similarity=similarity, objects=landmarks))
        return self

    def _mapped(self, problem: LandmarkSvm, rows: int) -> LandmarkSvm:
        sampling = choice("sampling", self.sampling, "uniform", "per_class", "pivoted")
        count: int | None
        if self.n_landmarks is not None:
            count = integer("n_landmarks", self.n_landmarks, 1)
        else:
            count = None if sampling == "uniform" else min(rows, 1000)
        mapping = choice("mapping", self.mapping, "auto", "raw", "span", "projected")
        return problem.mapped(_parameters.kernel(self), count, sampling, mapping)

    @property
    def landmark_indices_(self) -> Any:
        """The training row of each landmark that the model keeps."""
        return self._fitted.support

    @property
    def landmarks_(self) -> Any:
        """Those landmarks; empty for a precomputed kernel."""
        return self._fitted.support_vectors

    @property
    def dual_coef_(self) -> Any:
        """For each decision function, the coefficient of the similarity to each landmark."""
        return self._fitted.dual_coefficients

    @property
    def kernel_(self) -> str | _rows.Similarity:
        """The kernel, with every parameter filled in."""
        return self._fitted.similarity or self._fitted.model.kernel()

    @property
    def n_iter_(self) -> int:
        """The most passes over the rows that any decision function took."""
        return max(self._fitted.model.iterations())


class LandmarkClassifier(Classifier, _LandmarkSvm):
    """Linear classification on a row's similarities to `n_landmarks` of the training rows.

    It minimises penalty + `C` × loss, each class against the rest. `n_landmarks=None` is 1000, or
    every row if there are fewer. With `mapping="span"`, `C` means what it does in `SVC`; `"auto"`
    is that for a kernel that is sure to be positive semi-definite, and otherwise `"raw"`.

    `loss` is `"squared_hinge"`, `"hinge"` or `"logistic"`, which gives probabilities; the others
    need `probability=True`. `penalty="l1"` drops landmarks. `cache_size` is the memory budget in
    megabytes, which does not change the result. The kernel's parameters are those of `SVC`.
    """

    def __init__(
        self,
        kernel: str | _rows.Similarity = "rbf",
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

    def _problem(self) -> LandmarkSvm:
        loss = choice("loss", self.loss, "squared_hinge", "hinge", "logistic")
        return LandmarkSvm(number("C", self.C), None, loss, flag("probability", self.probability))

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each class; with two classes, one that is positive for the second."""
        return self._values(X)

    def _gives_probabilities(self) -> bool:
        if not (self.probability or self.loss == "logistic"):
            raise AttributeError("probabilities need loss='logistic' or probability=True")
        return True

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class in `classes_`."""
        if self._fitted.model.calibration() is None:
            raise NotFittedError("the model has no probabilities; fit it again")
        model, rows, runtime = self._query(X)
        return model.probabilities(rows, runtime).reshape(-1, len(self.classes_))

    @available_if(_gives_probabilities)
    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.predict_proba(X)))


class LandmarkRegressor(Regressor, _LandmarkSvm):
    """Linear regression on a row's similarities to `n_landmarks` of the training rows.

    `loss` is `"squared"`, or one in which errors up to `epsilon` are free: `"epsilon_insensitive"`
    or `"squared_epsilon_insensitive"`. The other parameters are those of `LandmarkClassifier`.
    """

    def __init__(
        self,
        kernel: str | _rows.Similarity = "rbf",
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

    def _problem(self) -> LandmarkSvm:
        losses = ("squared", "epsilon_insensitive", "squared_epsilon_insensitive")
        loss = choice("loss", self.loss, *losses)
        epsilon = 0.0 if loss == "squared" else number("epsilon", self.epsilon)
        shape = "hinge" if loss == "epsilon_insensitive" else "squared_hinge"
        return LandmarkSvm(number("C", self.C), epsilon, shape, False)

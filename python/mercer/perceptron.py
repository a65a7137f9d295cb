"""The perceptron, with any similarity."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _labels, _rows
from ._base import Training
from ._callables import Similarity
from ._estimator import Classifier, KernelEstimator
from ._native import Labels, Model
from ._preparation import Preparation

__all__ = ["KernelPerceptron"]


class KernelPerceptron(Classifier, KernelEstimator):
    """The perceptron in a kernel's feature space. It takes the rows in their order.

    Parameters
    ----------
    kernel : an expression, or a callable `k(A, B)`. With "linear", only w is kept.
    variant : "plain" predicts with the last weights, "averaged" with the mean of them all, and
        "voted" by their vote. "margin" also updates on a normalised margin below `margin` / 2.
    fit_intercept : whether to add a feature that is always 1.
    normalize : whether to scale each example to length 1 in the feature space.
    budget : the most examples to store; the oldest makes room.
    max_iter : the most passes of `fit`, which ends after one without a mistake.
    shuffle, random_state : whether to take the rows in a random order, and its seed.

    The others are those of `SVC`. A weight of 2 presents a row twice running.
    """

    _learner_name = "perceptron"

    def __init__(
        self,
        kernel: str | Similarity = "rbf",
        variant: str = "plain",
        *,
        margin: float = 0.1,
        fit_intercept: bool = False,
        normalize: bool = False,
        budget: int | None = None,
        max_iter: int = 100,
        shuffle: bool = False,
        random_state: Any = None,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        cache_size: float = 1024,
        verbose: int = 0,
        n_jobs: int | None = None,
        time_limit: float | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.variant = variant
        self.margin = margin
        self.fit_intercept = fit_intercept
        self.normalize = normalize
        self.budget = budget
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.cache_size = cache_size
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.time_limit = time_limit
        self.prepare = prepare

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> "KernelPerceptron":
        """Makes one pass over these rows, going on from any earlier fit.

        The first call needs every class, in `classes` or else in `y`, and settles an omitted
        `gamma`. A precomputed `X` has a column for each row of every batch so far, and of this one.
        """
        earlier = self._fitted.model if self.__sklearn_is_fitted__() else None
        if earlier is None:
            self._forget()
            training = self._training_rows(X)
            names = _labels.classes(y if classes is None else classes)[0]
        else:
            training, names = self._next_rows(X), self.classes_
            if classes is not None and not np.array_equal(np.unique(classes), names):
                raise ValueError(f"classes is not the same as on the last call, {names.tolist()}")
        labels = _labels.weighted(_labels.among(names, y), sample_weight, training.shape[0])
        labels, weights = self._with_class_weights(labels, names)
        runtime = self._training_runtime()
        model = self._learner().partial_fit(earlier, training.rows, labels, runtime)
        self.classes_, self.class_weight_ = names, weights
        self._keep(model, training)
        return self

    def _next_rows(self, X: Any) -> Training:
        fitted = self._fitted
        if fitted.comparison is not None:
            objects = self._objects(X, reset=False)
            comparison = fitted.comparison.followed_by(objects)
            return Training(comparison.matrix(objects), (len(objects),), comparison=comparison)
        if fitted.is_precomputed:
            return Training.of_matrix(_rows.matrix(X, self))
        rows, count = self._new_rows(X, fitted.model, None)
        return Training(rows, (count,), fitted.sparse)

    def _adopt(self, model: Model, training: Training) -> None:
        if training.comparison is None and model.input() == "matrix":
            self.n_features_in_ = model.width()
        super()._adopt(model, training)

    def _with_class_weights(self, labels: Labels, names: Any) -> tuple[Labels, Any]:
        if isinstance(self.class_weight, str):
            raise ValueError("partial_fit cannot balance the classes; give class_weight as a dict")
        weights = _labels.class_weights(self.class_weight, names, labels)
        return labels.class_weighted(weights.tolist()), weights

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """A score for each class; with two classes, one that is 0 or more for the second.

        The voted variant's scores are shares of the vote.
        """
        return self._values(X)

    @property
    def mistakes_(self) -> int:
        """The mistakes in all of training; for the margin variant, the updates."""
        return self._fitted.model.mistakes()[0]

    @property
    def mistake_bound_(self) -> float | None:
        """The most mistakes that the theory allows, or None where it says nothing.

        If the last weights separate the rows, of length at most R, at the margin γ, it is at most
        (R/γ)².
        """
        return self._fitted.model.mistakes()[1]

    @property
    def n_iter_(self) -> int:
        """The passes that the last fit took."""
        return max(self._fitted.model.iterations())

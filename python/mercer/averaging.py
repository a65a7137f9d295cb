"""The class that is more similar on average."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._callables import Similarity
from ._estimator import Classifier, KernelEstimator
from ._preparation import Preparation

__all__ = ["AveragingClassifier"]


class AveragingClassifier(Classifier, KernelEstimator):
    """Predicts the class whose training rows are the most similar on average.

    Parameters
    ----------
    kernel : an expression, or a callable `k(A, B)`. It need not be positive semi-definite.
    n_per_class : how many rows of each class to draw; by default, every row counts.
    margin, delta, epsilon : with a `margin`, the gap γ of a good similarity in [−1, 1], the number
        is (4/γ²) ln(1/εδ). That adds at most `epsilon`, which is `delta` by default, to the error,
        with a chance of 1 − `delta`.
    random_state : the seed of the draw.

    The others are those of `SVC`.
    """

    _learner_name = "averaging"

    def __init__(
        self,
        kernel: str | Similarity = "rbf",
        n_per_class: int | None = None,
        *,
        margin: float | None = None,
        delta: float = 0.1,
        epsilon: float | None = None,
        random_state: Any = None,
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 0.0,
        n_jobs: int | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.n_per_class = n_per_class
        self.margin = margin
        self.delta = delta
        self.epsilon = epsilon
        self.random_state = random_state
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.n_jobs = n_jobs
        self.prepare = prepare

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The mean similarity to each class; with two, the second's less the first's."""
        return self._values(X)

    @property
    def n_support_(self) -> Any:
        """The number of rows that each class's mean is taken over."""
        return self._fitted.support_counts

"""`Nystroem` and `RBFSampler`, which draw what scikit-learn's do from the same `random_state`."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_kernels
from sklearn.utils import assert_all_finite, check_random_state

from . import _messages, _pairwise, _rows
from ._base import Training
from ._callables import Objects, Pairwise
from ._native import FeatureMap, Features, Kernel, Landmarks, Runtime, default_gamma
from ._parameters import integer, invalid, number
from ._preparation import Preparation
from ._transformer import Transformer

__all__ = ["Nystroem", "RBFSampler"]


def _random(random_state: Any) -> Any:
    if isinstance(random_state, np.random.Generator):
        return random_state
    return check_random_state(0 if random_state is None else random_state)


class Nystroem(Transformer):
    """The projection on the span of uniformly drawn rows, with scikit-learn's parameters.

    `kernel` may also be an expression. As in scikit-learn, a callable compares two single rows,
    which here may be any objects. Even rows of numbers reach it as arrays of floats, unless it is
    wrapped in `Pairwise`, which passes every object as it is.
    `cache_size` is the memory budget of the fit in MiB, and `n_jobs` defaults to every core.
    `LandmarkFeatures` gives the same inner products with half the arithmetic.
    """

    def __init__(
        self,
        kernel: Any = "rbf",
        *,
        gamma: float | None = None,
        coef0: float | None = None,
        degree: int | None = None,
        kernel_params: dict[str, Any] | None = None,
        n_components: int = 100,
        random_state: Any = None,
        n_jobs: int | None = None,
        cache_size: float = 4096,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.coef0 = coef0
        self.degree = degree
        self.kernel_params = kernel_params
        self.n_components = n_components
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.cache_size = cache_size
        self.prepare = prepare

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def components_(self) -> Any:
        """The landmarks; empty for a precomputed kernel."""
        return self._landmark_examples()

    @property
    def component_indices_(self) -> NDArray[np.intp]:
        """The training row of each landmark."""
        return np.array(self._map.landmark_rows(), np.intp)

    @property
    def normalization_(self) -> NDArray[np.float64]:
        """The root of the pseudo-inverse of the landmarks' Gram matrix."""
        return self._map.weights().reshape(-1, self._map.columns()).T

    def _fit_map(self, X: Any, y: Any) -> FeatureMap:
        count = integer("n_components", self.n_components, 1)
        given = dict(self.kernel_params or {})
        training = self._compared_rows(X, y, given)
        if count > training.shape[0]:
            message = f"n_components is {count}, but there are only {training.shape[0]} rows"
            _messages.warn(f"{message}, so every row is a landmark")
        rows = _random(self.random_state).permutation(training.shape[0])[:count]

        named = {name: getattr(self, name) for name in ("gamma", "coef0", "degree")}
        named = {name: value for name, value in named.items() if value is not None}
        if named and (callable(self.kernel) or self.kernel == "precomputed"):
            raise ValueError("gamma, coef0 and degree are not for a callable or precomputed kernel")
        kernel = (
            Kernel("precomputed") if training.comparison else _pairwise.kernel(self, given | named)
        )
        landmarks = Landmarks.rows(rows.tolist())
        features = Features.span(kernel, landmarks, symmetric=True)
        return self._run(features, training, self._labels_for_warps(y))

    def _compared_rows(self, X: Any, y: Any, parameters: dict[str, Any]) -> Training:
        kernel = self.kernel
        if callable(kernel) and not isinstance(kernel, Pairwise) and not _pairwise.is_matrix(X):
            kernel = Pairwise(kernel)
        if isinstance(kernel, Pairwise):
            similarity = Pairwise(partial(kernel.function, **parameters))
            return Training.compared(similarity, self._objects(X, reset=True))
        if not _pairwise.is_computed_in_python(kernel):
            return self._training_rows(X)
        matrix = self._prepared_matrix(X, y)
        assert_all_finite(matrix, input_name="X")
        of_numbers = partial(pairwise_kernels, metric=kernel, **parameters)
        return Training.compared(of_numbers, Objects(matrix))


class RBFSampler(Transformer):
    """Random Fourier features for the RBF kernel, with scikit-learn's parameters.

    `cache_size` is the memory budget of the fit in MiB, and `n_jobs` defaults to every core.
    `RandomFeatures` has a lower variance for as many columns.
    """

    def __init__(
        self,
        *,
        gamma: float | str = 1.0,
        n_components: int = 100,
        random_state: Any = None,
        n_jobs: int | None = None,
        cache_size: float = 4096,
        prepare: bool | Preparation = False,
    ) -> None:
        self.gamma = gamma
        self.n_components = n_components
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.cache_size = cache_size
        self.prepare = prepare

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def random_weights_(self) -> NDArray[np.float64]:
        """The frequencies, with a row for each feature."""
        return self._map.weights().reshape(-1, self._map.columns())

    @property
    def random_offset_(self) -> NDArray[np.float64]:
        """The phase of each column."""
        return self._map.offsets()

    def _fit_map(self, X: Any, y: Any) -> FeatureMap:
        columns, matrix = integer("n_components", self.n_components, 1), self._prepared_matrix(X, y)
        if not isinstance(self.gamma, str):
            assert_all_finite(matrix, input_name="X")
            gamma = number("gamma", self.gamma)
        elif self.gamma == "scale":
            gamma = default_gamma(_rows.borrow(matrix), Runtime(1))
        else:
            raise invalid("gamma", self.gamma, "a number or 'scale'")
        kernel, features = Kernel("rbf", gamma), matrix.shape[1]
        # The weights are held as they are drawn, and again packed.
        if 16 * (features + 1) * columns > self._budget():
            raise MemoryError(
                f"a map from {features} features to {columns} does not fit the memory budget; "
                "lower n_components, or raise cache_size"
            )
        random = _random(self.random_state)
        weights = random.normal(0, np.sqrt(2 * gamma), features * columns)
        fitted = FeatureMap.from_frequencies(kernel, weights, random.uniform(0, 2 * np.pi, columns))
        return self._encoder.put_before(fitted) if self._encoder else fitted

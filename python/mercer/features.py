"""Kernels as features: transformers whose inner products stand in for a similarity."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _annotation, _labels, _parameters, _rows, _tables
from ._base import Training
from ._callables import Objects, Similarity
from ._native import FeatureMap, Features, Guarantee, Kernel, Landmarks
from ._parameters import choice, expression, flag, integer, number
from ._preparation import Preparation
from ._transformer import Transformer

__all__ = ["ExplicitFeatures", "LandmarkFeatures", "RandomFeatures", "RandomProjection"]


def _guarantee(transformer: Any) -> Guarantee | None:
    separable = flag("separable", transformer.separable)
    if separable and (transformer.margin is None or transformer.signs):
        raise ValueError("separable=True needs a margin, and a Gaussian projection (signs=False)")
    if transformer.margin is None:
        return None
    names = ("margin", "epsilon", "delta")
    return Guarantee(*(number(name, getattr(transformer, name)) for name in names))


class LandmarkFeatures(Transformer):
    """Features from each row's similarity to some landmarks. It works with any similarity.

    Parameters
    ----------
    kernel : an expression, "precomputed", or a callable `k(A, B)`.
    n_landmarks : how many to draw.
    mapping : "raw" is the similarities, "span" the projection on the landmarks' span, and
        "projected" a random projection of that.
    random_state : the seed of the landmarks and the projection.
    sampling : "uniform", "with_replacement", "per_class" (which needs `y`) or "pivoted".
    landmarks : examples to use instead of drawing any; for "precomputed", row numbers.
    n_components : the columns of "projected"; by default, half the landmarks.
    signs : whether that projection has entries of ±1, not Gaussian ones.
    margin, epsilon, delta : with a `margin`, the theory's sizes replace `n_landmarks` and
        `n_components`. They are for a kernel with K(x, x) = 1; any other gets a warning.
    separable : size "projected" so that a whole sample stays separable.
    cache_size : the memory budget of the fit, in MiB.
    n_jobs : the number of threads; by default, one for each core.
    prepare : whether to fill in, encode and scale a raw table first; or a `Preparation`.
    """

    def __init__(
        self,
        kernel: str | Similarity = "rbf",
        n_landmarks: int = 100,
        mapping: str = "span",
        random_state: Any = None,
        *,
        sampling: str = "uniform",
        landmarks: Any = None,
        n_components: int | None = None,
        signs: bool = False,
        margin: float | None = None,
        epsilon: float = 0.1,
        delta: float = 0.1,
        separable: bool = False,
        cache_size: float = 4096,
        n_jobs: int | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.n_landmarks = n_landmarks
        self.mapping = mapping
        self.random_state = random_state
        self.sampling = sampling
        self.landmarks = landmarks
        self.n_components = n_components
        self.signs = signs
        self.margin = margin
        self.epsilon = epsilon
        self.delta = delta
        self.separable = separable
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.prepare = prepare

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.sampling == "per_class"
        return tags

    @property
    def landmarks_(self) -> Any:
        """The landmarks; empty for a precomputed kernel."""
        return self._landmark_examples()

    @property
    def landmark_indices_(self) -> NDArray[np.intp]:
        """The training row of each landmark; empty if they were given as examples."""
        rows = self._map.landmark_rows()
        given = self._comparison is not None and self.landmarks is not None
        return np.array([] if given else rows, np.intp)

    def _fit_map(self, X: Any, y: Any) -> FeatureMap:
        if self.prepare and self.landmarks is not None and self.kernel != "precomputed":
            raise ValueError("with prepare, the landmarks are drawn from X, and cannot be given")
        features = self._features()
        labels = _labels.classes(y)[1] if self._draws_by_class() else self._labels_for_warps(y)
        training = self._training_rows(X)
        if callable(self.kernel) and self.landmarks is not None:
            training = Training.compared(self.kernel, Objects(self.landmarks))
        elif _parameters.reads(self) == "numbers":
            _tables.check_same_order(X, self.landmarks, "the landmarks")
        return self._run(features, training, labels)

    def _draws_by_class(self) -> bool:
        return self.landmarks is None and self.sampling == "per_class"

    def _features(self) -> Features:
        mapping = choice("mapping", self.mapping, "raw", "span", "projected")
        choice("sampling", self.sampling, "uniform", "with_replacement", "per_class", "pivoted")
        count, dimensions = self._sizes()
        if self.landmarks is None:
            landmarks = Landmarks(count, self.sampling)
        else:
            count, landmarks = self._given()

        kernel = Kernel("precomputed" if callable(self.kernel) else expression(self.kernel))
        if mapping == "raw":
            features = Features.raw(kernel, landmarks)
        elif mapping == "span":
            features = Features.span(kernel, landmarks, symmetric=False)
        else:
            signs = flag("signs", self.signs)
            features = Features.projected(kernel, landmarks, dimensions or (count + 1) // 2, signs)
        return features if self.margin is None else features.sized_by_margin()

    def _sizes(self) -> tuple[int, int | None]:
        guarantee = _guarantee(self)
        if guarantee is None:
            count, columns = integer("n_landmarks", self.n_landmarks, 1), self.n_components
            return count, None if columns is None else integer("n_components", columns, 1)
        if self.landmarks is not None or self.sampling in ("per_class", "pivoted"):
            raise ValueError("the sizes for a margin hold only for landmarks drawn uniformly")
        if self.mapping == "projected":
            return guarantee.projected(bool(self.separable))
        if self.separable:
            raise ValueError("separable=True needs mapping='projected'")
        return guarantee.landmarks(), None

    def _given(self) -> tuple[int, Landmarks]:
        if callable(self.kernel):
            count = len(Objects(self.landmarks))
            return count, Landmarks.rows(list(range(count)))
        reads = _parameters.reads(self)
        if reads == "matrix":
            places = [integer("a landmark's row", row, 0) for row in self.landmarks]
            return len(places), Landmarks.rows(places)
        rows, count = _rows.native(self.landmarks, reads)
        return count, Landmarks.given(rows)

    def _annotation(self) -> str:
        # The map holds given landmarks already.
        lean = copy.copy(self).set_params(landmarks=None)
        precomputed = self._map.input() == "matrix"
        return _annotation.describe(self if precomputed else lean, self._map.is_sparse())


class RandomFeatures(Transformer):
    """Features that need no data, and whose inner product is the kernel on average.

    Parameters
    ----------
    kernel : `rbf` or `laplacian` for random Fourier features, or a polynomial for a sketch.
    n_components : the number of columns.
    orthogonal : make the frequencies of `rbf` orthogonal, which lowers the variance.
    random_state, cache_size, n_jobs, prepare : as for `LandmarkFeatures`.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        n_components: int = 100,
        *,
        orthogonal: bool = False,
        random_state: Any = None,
        cache_size: float = 4096,
        n_jobs: int | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.orthogonal = orthogonal
        self.random_state = random_state
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.prepare = prepare

    def _features(self) -> Features:
        columns = integer("n_components", self.n_components, 1)
        return Features.random(_known(self.kernel), columns, flag("orthogonal", self.orthogonal))


class ExplicitFeatures(Transformer):
    """The exact features of a polynomial kernel, or the start of the series of `rbf`.

    Parameters
    ----------
    kernel : a polynomial, such as "poly(degree=2)" or "(linear + 1)^2", or `rbf`.
    order : the highest degree in the series of `rbf`.
    cache_size, n_jobs, prepare : as for `LandmarkFeatures`.
    """

    def __init__(
        self,
        kernel: str = "poly(degree=2, coef0=1)",
        *,
        order: int = 2,
        cache_size: float = 4096,
        n_jobs: int | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.kernel = kernel
        self.order = order
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.prepare = prepare

    def _features(self) -> Features:
        return Features.explicit(_known(self.kernel), integer("order", self.order, 0, 2**32 - 1))

    def _column_names(self, fitted: FeatureMap, features: list[str] | None) -> list[str]:
        return fitted.column_names(features)


def _known(kernel: Any) -> Kernel:
    if callable(kernel):
        raise ValueError(
            "a map that needs no data must know the kernel's form, which a callable hides; "
            "use LandmarkFeatures"
        )
    return Kernel(expression(kernel))


class RandomProjection(Transformer):
    """Multiplies the rows by a random matrix, which keeps inner products on average.

    Parameters
    ----------
    n_components : the number of columns.
    signs : whether the entries are ±1, not Gaussian.
    margin, epsilon, delta : with a `margin`, the size that keeps half of it replaces
        `n_components`.
    separable : keep only separability, which takes far fewer columns.
    random_state, cache_size, n_jobs, prepare : as for `LandmarkFeatures`.
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        signs: bool = False,
        margin: float | None = None,
        epsilon: float = 0.1,
        delta: float = 0.1,
        separable: bool = False,
        random_state: Any = None,
        cache_size: float = 4096,
        n_jobs: int | None = None,
        prepare: bool | Preparation = False,
    ) -> None:
        self.n_components = n_components
        self.signs = signs
        self.margin = margin
        self.epsilon = epsilon
        self.delta = delta
        self.separable = separable
        self.random_state = random_state
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.prepare = prepare

    @property
    def components_(self) -> NDArray[np.float64]:
        """The matrix, with a row for each column of the result."""
        return self._map.weights().reshape(self._map.width(), -1).T

    def _features(self) -> Features:
        if (guarantee := _guarantee(self)) is None:
            columns = integer("n_components", self.n_components, 1)
        else:
            columns = guarantee.dimensions(bool(self.separable))
        return Features.projection(columns, flag("signs", self.signs))

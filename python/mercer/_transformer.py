"""What every transformer does around its native map: checking input, transforming and saving."""

import warnings
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from . import _annotation, _parameters, _rows
from ._native import FeatureMap, Features, Labels, Runtime
from .exceptions import IndefiniteKernelWarning

Self = TypeVar("Self", bound="Transformer")
# The annotation that names the class.
CLASS_KEY = "python_class"


class Transformer(TransformerMixin, BaseEstimator):
    n_jobs: int | None
    cache_size: float

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in self.__dict__

    @property
    def _map(self) -> FeatureMap:
        fitted: FeatureMap | None = self.__dict__.get("_fit")
        if fitted is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return fitted

    @property
    def kernel_(self) -> Any:
        """The kernel, with every parameter filled in."""
        return self._map.kernel()

    @property
    def n_components_(self) -> int:
        """The number of columns that `transform` gives."""
        return self._map.columns()

    def fit(self: Self, X: Any, y: Any = None) -> Self:
        """Draws the map. An omitted `gamma` comes from `X`."""
        for name in ("_fit", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        self._fit = self._fit_map(X, y)
        for kind, message in self._fit.warnings():
            category = IndefiniteKernelWarning if kind == "indefinite" else UserWarning
            warnings.warn(message, category, stacklevel=2)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """The features of each row, which depend on no other row."""
        fitted = self._map
        rows, count = self._query(X)
        features = np.empty((count, fitted.columns()))
        fitted.transform(rows, features, Runtime(_parameters.threads(self.n_jobs)))
        if getattr(X, "dtype", None) != np.float32:
            return features
        kept = self.__sklearn_tags__().transformer_tags.preserves_dtype
        return features.astype(np.float32) if "float32" in kept else features

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """A name for each column of `transform`'s result."""
        fitted, known = self._map, getattr(self, "feature_names_in_", None)
        if input_features is not None:
            if known is not None and list(input_features) != list(known):
                raise ValueError("input_features is not equal to feature_names_in_")
            width = getattr(self, "n_features_in_", len(input_features))
            if len(input_features) != width:
                raise ValueError(
                    f"input_features should have length equal to the {width} features, "
                    f"but has {len(input_features)}"
                )
            known = input_features
        features = None if known is None else [str(name) for name in known]
        return np.array(self._column_names(fitted, features), object)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the map for `mercer.load`, `mercer embed` or Rust, whole or not at all."""
        annotations = {_annotation.KEY: self._annotation(), CLASS_KEY: type(self).__name__}
        self._map.save(path, annotations)

    def _annotation(self) -> str:
        return _annotation.describe(self, self._map.is_sparse())

    def _column_names(self, fitted: FeatureMap, features: list[str] | None) -> list[str]:
        prefix = type(self).__name__.lower()
        return [f"{prefix}{column}" for column in range(fitted.columns())]

    def _fit_map(self, X: Any, y: Any) -> FeatureMap:
        return self._run(self._features(), _rows.borrow(self._training_matrix(X)))

    def _features(self) -> Features:
        raise NotImplementedError

    def _run(self, features: Features, rows: Any, labels: Labels | None = None) -> FeatureMap:
        seed = _parameters.seed(getattr(self, "random_state", None))
        runtime = Runtime(_parameters.threads(self.n_jobs), self._budget(), None, seed)
        return features.fit(rows, labels, runtime)

    def _budget(self) -> float:
        return _parameters.positive("cache_size", self.cache_size) * 2**20

    def _training_matrix(self, X: Any) -> Any:
        matrix = _rows.matrix(X, self)
        validate_data(self, X if hasattr(X, "columns") else matrix, skip_check_array=True)
        return matrix

    def _query(self, X: Any) -> tuple[Any, int]:
        """The native rows, and how many there are."""
        matrix, is_frame = _rows.matrix(X, self), hasattr(X, "columns")
        # scikit-learn's checks put a NaN before a wrong width.
        if not is_frame and matrix.shape[1] != self.n_features_in_:
            assert_all_finite(matrix, input_name="X")
        validate_data(self, X if is_frame else matrix, reset=False, skip_check_array=True)
        return _rows.borrow(matrix), matrix.shape[0]


class LandmarkTransformer(Transformer):
    """A transformer whose kernel may be the caller's own function."""

    kernel: Any
    # With such a kernel: the function, the distinct landmarks, and their rows in ascending order.
    _compared: tuple[_rows.Similarity, _rows.Objects, NDArray[np.intp]] | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    @property
    def kernel_(self) -> Any:
        """The kernel, with every parameter filled in."""
        expression = self._map.kernel()
        return expression if self._compared is None else self.kernel

    def _landmark_examples(self) -> Any:
        fitted = self._map
        if self._compared is not None:
            _, objects, rows = self._compared
            return objects.take(rows.searchsorted(fitted.landmark_rows()))
        if (parts := fitted.landmarks()) is None:
            return np.empty((0, 0))
        matrix = _rows.from_compressed(parts, fitted.width())
        return matrix if fitted.is_sparse() else matrix.toarray()

    def _training_objects(self, X: Any) -> _rows.Objects:
        if len(getattr(X, "shape", ())) == 2:
            validate_data(self, X, skip_check_array=True)
        return _rows.Objects(X)

    def _run_compared(
        self,
        features: Features,
        similarity: _rows.Similarity,
        objects: _rows.Objects,
        labels: Labels | None = None,
    ) -> FeatureMap:
        matrix = _rows.compared(similarity, objects, objects.take, len(objects))
        fitted = self._run(features, matrix, labels)
        rows = np.unique(fitted.landmark_rows())
        self._compared = similarity, _rows.Objects(objects.take(rows)), rows
        return fitted

    def _query(self, X: Any) -> tuple[Any, int]:
        if self._compared is None:
            return super()._query(X)
        if len(getattr(X, "shape", ())) == 2:
            validate_data(self, X, reset=False, skip_check_array=True)
        (similarity, landmarks, rows), objects = self._compared, _rows.Objects(X)
        matrix = _rows.compared(
            similarity, objects, lambda at: landmarks.take(rows.searchsorted(at)), self._map.width()
        )
        return matrix, len(objects)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the map for `mercer.load`, `mercer embed` or Rust, whole or not at all."""
        if self._compared is not None:
            raise ValueError(
                "a map's file holds no code, so it cannot hold a kernel that Python computes; "
                "use pickle"
            )
        super().save(path)

"""What every transformer does around its native map: checking input, transforming and saving."""

from collections.abc import Iterator
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from . import _annotation, _labels, _parameters, _preparation, _rows
from ._base import Base, Training
from ._callables import Comparison
from ._native import FeatureMap, Features, KernelPca, Labels

Self = TypeVar("Self", bound="Transformer")
# The annotation that names the class.
CLASS_KEY = "python_class"


class Transformer(TransformerMixin, Base):
    # With a kernel that Python computes: the function, and the landmarks.
    _comparison: Comparison | None = None

    @property
    def _map(self) -> FeatureMap:
        fitted: FeatureMap = self._require_fit()
        return fitted

    @property
    def kernel_(self) -> Any:
        """The kernel, with every parameter filled in."""
        expression = self._map.kernel()
        return expression if self._comparison is None else self.get_params()["kernel"]

    @property
    def n_components_(self) -> int:
        """The number of columns that `transform` gives."""
        return self._map.columns()

    def fit(self: Self, X: Any, y: Any = None) -> Self:
        """Draws the map. An omitted `gamma` comes from `X`."""
        self._forget()
        self._fit = self._fit_map(X, y)
        self._warn(self._fit)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[Any]:
        """Draws the map, and gives the features of the same rows."""
        rows = list(X) if isinstance(X, Iterator) else X
        return self.fit(rows, y).transform(rows)

    def transform(self, X: Any) -> NDArray[Any]:
        """The features of each row, which depend on no other row."""
        fitted = self._map
        rows, count = self._new_rows(X, fitted, self._comparison)
        features = np.empty((count, fitted.columns()))
        fitted.transform(rows, features, _parameters.runtime(self.n_jobs))
        return self._in_precision_of(X, features)

    def _in_precision_of(self, X: Any, features: NDArray[np.float64]) -> NDArray[Any]:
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
            width = len(self._list_lengths_) or getattr(self, "n_features_in_", len(input_features))
            if len(input_features) != width:
                raise ValueError(
                    f"input_features should have length equal to the {width} features, "
                    f"but has {len(input_features)}"
                )
            known = input_features
        features = None if known is None else [str(name) for name in known]
        if self._list_lengths_:
            names, lengths = features or self._list_lengths_, self._list_lengths_.values()
            features = _rows.spread_names(dict(zip(names, lengths, strict=True)))
        return np.array(self._column_names(fitted, features), object)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the map for `mercer.load`, `mercer embed` or Rust, whole or not at all."""
        if self._comparison is not None:
            raise ValueError(
                "a map's file holds no code, so it cannot hold a kernel that Python computes; "
                "use pickle"
            )
        annotations = {_annotation.KEY: self._annotation(), CLASS_KEY: type(self).__name__}
        self._map.save(path, annotations)

    def _annotation(self) -> str:
        return _annotation.describe(self, self._map.is_sparse())

    def _column_names(self, fitted: FeatureMap, features: list[str] | None) -> list[str]:
        prefix = type(self).__name__.lower()
        return [f"{prefix}{column}" for column in range(fitted.columns())]

    def _fit_map(self, X: Any, y: Any) -> FeatureMap:
        return self._run(self._features(), self._training_rows(X), self._labels_for_warps(y))

    def _labels_for_warps(self, y: Any) -> Labels | None:
        if not _preparation.learns_warps(self.prepare):
            return None
        return _labels.values(y) if _labels.are_a_quantity(y) else _labels.classes(y)[1]

    def _prepared_matrix(self, X: Any, y: Any) -> Any:
        """The training rows as numbers, for a map that is drawn in Python."""
        encoder = self._fit_encoder(X, self._labels_for_warps(y))
        return self._training_matrix(X) if encoder is None else self._encoded(X, encoder)

    def _features(self) -> Features:
        raise NotImplementedError

    def _run(
        self, features: Features | KernelPca, training: Training, labels: Labels | None = None
    ) -> FeatureMap:
        fitted = features.fit(training.rows, labels, self._training_runtime())
        comparison = training.comparison
        self._comparison = comparison and comparison.keeping(fitted.landmark_rows())
        return fitted

    def _landmark_examples(self) -> Any:
        if self._comparison is not None:
            return self._comparison.objects.values
        return _rows.stored(self._map, self._map.landmarks())

"""What estimators and transformers share: turning `X` into rows, in training and after."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils import assert_all_finite
from sklearn.utils.validation import validate_data

from . import _messages, _parameters, _preparation, _rows, _tables
from ._callables import Comparison, Objects, Similarity
from ._native import Encoder, FeatureMap, Kernel, Labels, Model, Prepared, Runtime
from ._onnx.registration import known_to_skl2onnx
from ._parameters import expression
from ._preparation import Preparation
from ._tables import Grid
from .exceptions import IndefiniteKernelWarning

_WARNINGS = {"not-converged": ConvergenceWarning, "indefinite": IndefiniteKernelWarning}


@dataclass
class Training:
    """The training rows in their native form."""

    rows: Any
    shape: tuple[int, ...]
    sparse: bool = False
    # With the caller's own kernel.
    comparison: Comparison | None = None

    @classmethod
    def of_matrix(cls, matrix: Any) -> "Training":
        return cls(_rows.borrow(matrix), matrix.shape, issparse(matrix))

    @classmethod
    def compared(cls, similarity: Similarity, objects: Objects) -> "Training":
        comparison = Comparison(similarity, objects, np.arange(len(objects)), len(objects))
        shape = getattr(objects.values, "shape", (len(objects),))
        return cls(comparison.matrix(objects), shape, comparison=comparison)


class Base(BaseEstimator):
    n_jobs: int | None
    # A subclass takes `prepare` by storing it. This default serves pickles from before it.
    prepare: bool | Preparation = False
    # With `prepare` and a kernel that Python computes, it makes the rows that the kernel gets.
    _encoder: Encoder | None = None
    # If the lists of a frame were spread into a matrix: their length in each column, or 0.
    _list_lengths_: Mapping[str, int] = MappingProxyType({})
    # The caller's training rows, for an attribute such as `X_fit_`, if the fit's copy will not do.
    _given_rows: Any = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        known_to_skl2onnx(cls)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = _parameters.is_precomputed(getattr(self, "kernel", None))
        tags.input_tags.allow_nan = bool(self.prepare) and not tags.input_tags.pairwise
        return tags

    @property
    def prepared_features_(self) -> Any:
        """With `prepare`, a name for each number that the kernel sees, such as `island=Dream`."""
        fitted = self._require_fit()
        names = (self._encoder or getattr(fitted, "model", fitted)).feature_names()
        if not names:
            raise AttributeError("prepared_features_ needs a table that was fitted with prepare")
        return np.array(names, object)

    def __sklearn_is_fitted__(self) -> bool:
        return "_fit" in self.__dict__

    def _require_fit(self) -> Any:
        fitted = self.__dict__.get("_fit")
        if fitted is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return fitted

    def _forget(self) -> None:
        """So that a failed fit does not leave an old model with new classes or features."""
        for name in (
            "_fit",
            "_comparison",
            "_encoder",
            "_given_rows",
            "_indicators_",
            "_list_lengths_",
            "n_features_in_",
            "feature_names_in_",
            "n_prepared_features_",
        ):
            self.__dict__.pop(name, None)

    def _describe_input(self, loaded: Model | FeatureMap) -> None:
        names = [name for name, _ in loaded.needs()]
        self.n_features_in_ = len(names) or loaded.layout().width()
        if names:
            self.feature_names_in_ = np.array(names, object)

    def _warn(self, fitted: Model | FeatureMap) -> None:
        for kind, message in fitted.warnings():
            _messages.warn(message, _WARNINGS.get(kind, UserWarning))

    def _given_kernel(self) -> Any:
        """The expression or callable that says how rows are read."""
        return getattr(self, "kernel", "linear")

    def _saved_parameters(self) -> dict[str, Any]:
        return dict(self.get_params(deep=False))

    def _training_rows(self, X: Any) -> Training:
        kernel = self._given_kernel()
        if callable(kernel):
            return Training.compared(kernel, self._objects(X, reset=True))
        if (preparation := _preparation.of(self.prepare)) is not None:
            prepared = self._prepared_rows(X, preparation, Kernel(expression(kernel)))
            if prepared is not None:
                return prepared
        if not _rows.is_plain(X) or _tables.is_padded(X):
            parsed = Kernel(expression(kernel))
            if (table := _rows.table(X, parsed.input())) is not None:
                if hasattr(X, "columns"):
                    self._note_columns(Grid(X))
                return Training(parsed.with_vectors(table[0]), getattr(X, "shape", (table[1],)))
        return Training.of_matrix(self._training_matrix(X))

    def _prepared_rows(self, X: Any, preparation: Preparation, kernel: Kernel) -> Training | None:
        """Raw rows that the library prepares as it fits. `None` if there is nothing to prepare."""
        reads = kernel.input()
        if issparse(X) and reads in ("numbers", "columns"):
            _preparation.refuse_options(preparation, "sparse", can_scale=True)
            matrix = self._training_matrix(X)
            scale = "none" if preparation.scale == "auto" else preparation.scale
            return Training(Prepared.scaled(_rows.borrow(matrix), scale), matrix.shape, sparse=True)
        grid = _rows.grid(X, reads)
        if grid is None:
            _preparation.refuse_options(preparation, "used as it is")
            return None
        training = self._prepared_table(grid, preparation, kernel)
        if (encoder := training.rows.encoder()) is not None:
            self.n_prepared_features_ = len(encoder.feature_names())
        return training

    def _prepared_table(
        self, grid: Grid, preparation: Preparation, kernel: Kernel | None
    ) -> Training:
        runtime = _parameters.runtime(self.n_jobs)
        prepared = _preparation.read(preparation, grid, kernel, runtime, is_for_auto=kernel is None)
        _messages.warn_of_reading(prepared.warnings)
        self._note_columns(grid)
        return Training(prepared, (len(prepared.rows), grid.width))

    def _note_columns(self, grid: Grid) -> None:
        self.n_features_in_ = grid.width
        if grid.has_text_names():
            self.feature_names_in_ = np.array(grid.names, object)

    def _training_matrix(self, X: Any) -> Any:
        matrix = _rows.matrix(X, self)
        if not _rows.is_plain(X):
            validate_data(self, X if hasattr(X, "columns") else matrix, skip_check_array=True)
        self.n_features_in_ = matrix.shape[1]
        if lengths := _rows.list_lengths(X):
            self._list_lengths_ = lengths
        return matrix

    def _objects(self, X: Any, reset: bool) -> Objects:
        """The examples as the caller's own kernel gets them."""
        if isinstance(X, Objects):
            return X
        if reset:
            _preparation.refuse_warps(self.prepare)
            self._fit_encoder(X)
        if self._encoder is not None:
            return Objects(self._encoded(X, self._encoder))
        if len(getattr(X, "shape", ())) == 2:
            validate_data(self, X, reset=reset, skip_check_array=True)
        return Objects(X)

    def _fit_encoder(self, X: Any, labels: Labels | None = None) -> Encoder | None:
        """The labels are for learned warps."""
        if (preparation := _preparation.of(self.prepare)) is None:
            return None
        if Grid.of(X) is None:
            _preparation.refuse_options(preparation, "passed to the kernel as it is")
            return None
        training = self._prepared_rows(X, preparation, Kernel("rbf"))
        self._encoder = training.rows.encoder() if training else None
        if training and labels is not None:
            self._encoder = training.rows.learn_warps(labels, self._training_runtime())
        return self._encoder

    def _training_runtime(self) -> Runtime:
        return Runtime(
            _parameters.threads(self.n_jobs),
            self._budget(),
            _parameters.seconds(getattr(self, "time_limit", None)),
            _parameters.seed(getattr(self, "random_state", None)),
        )

    def _budget(self) -> float:
        """In bytes. Not every estimator has a `cache_size`."""
        return _parameters.positive("cache_size", getattr(self, "cache_size", 1024)) * 2**20

    def _encoded(self, X: Any, encoder: Encoder) -> Any:
        rows, count = self._read(X, encoder) or _rows.native(X, "numbers")
        return encoder.encode(rows, Runtime(1)).reshape(count, -1)

    def _read(self, X: Any, fitted: Model | FeatureMap | Encoder) -> tuple[Any, int] | None:
        """A table, read by the schema of the fit, and its length. `None` if `X` is no table."""
        if isinstance(fitted, Encoder) or len(fitted.needs()) > 1:
            grid = _rows.grid(X, "columns")
        else:
            grid = _rows.grid(X, fitted.input(), is_by_name=True)
        if grid is None:
            return None
        if grid.names is None and not hasattr(self, "feature_names_in_"):
            validate_data(self, np.empty((0, grid.width)), reset=False, skip_check_array=True)
        table = grid.read(fitted.layout())
        for name, count in fitted.unseen(table, _parameters.runtime(self.n_jobs)):
            _messages.warn(
                f"in {count} {'row' if count == 1 else 'rows'}, the column {name!r} has a category "
                "that training did not; "
                'pandas reads words such as "None" as missing unless keep_default_na=False'
            )
        return table, len(table)

    def _new_rows(
        self, X: Any, fitted: Model | FeatureMap, comparison: Comparison | None
    ) -> tuple[Any, int]:
        """The native rows for a fitted model or map, and how many there are."""
        if comparison is not None:
            objects = self._objects(X, reset=False)
            return comparison.matrix(objects), len(objects)
        reads, needs = fitted.input(), fitted.needs()
        if needs and not _rows.is_ready(X, needs) and (table := self._read(X, fitted)) is not None:
            return table
        may_be_table = reads == "series" or not _rows.is_plain(X)
        if may_be_table and (table := _rows.table(X, reads)) is not None:
            return table
        matrix = _rows.matrix(X, self)
        # The library checks the widths that need not be those of training.
        if not needs and reads not in ("series", "strings"):
            self._check_columns(X, matrix)
        return _rows.borrow(matrix), matrix.shape[0]

    def _check_columns(self, X: Any, matrix: Any) -> None:
        """That the `matrix` that was made of `X` has the columns of training."""
        if _tables.holds_lists(X):
            self._check_spread_columns(X, matrix.shape[1])
        elif matrix.shape[1] != self.n_features_in_ or not self._has_same_names(X):
            # scikit-learn words the complaint, and puts a NaN before a wrong width.
            is_frame = hasattr(X, "columns")
            if not is_frame:
                assert_all_finite(matrix, input_name="X")
            validate_data(self, X if is_frame else matrix, reset=False, skip_check_array=True)

    def _check_spread_columns(self, X: Any, width: int) -> None:
        """scikit-learn would count a column of lists as one feature."""
        has_names = hasattr(self, "feature_names_in_") and hasattr(X, "columns")
        if has_names and not self._has_same_names(X):
            now, then = _tables.keys(X), list(self.feature_names_in_)
            raise ValueError(f"X has the columns {now}, but training had {then}")
        both = zip(_rows.list_lengths(X).items(), self._list_lengths_.values(), strict=False)
        for (name, length), known in both:
            if (length or 1) != (known or 1):
                raise ValueError(
                    f"column {name!r} has {length or 1} values in a row, but had {known or 1} in "
                    "training"
                )
        if width != self.n_features_in_:
            raise ValueError(
                f"the rows of X have {width} numbers with those in their lists, but "
                f"{type(self).__name__} is expecting {self.n_features_in_}"
            )

    def _has_same_names(self, X: Any) -> bool:
        names = self.__dict__.get("feature_names_in_")
        if names is None:
            return not hasattr(X, "columns")
        return hasattr(X, "columns") and _tables.keys(X) == list(names)

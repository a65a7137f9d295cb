"""A native model's contents as arrays, in scikit-learn's layout. Each is made on first use."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from . import _rows
from ._callables import Comparison
from ._native import Model


def _frozen(array: Any) -> Any:
    """Prediction does not read these arrays, so a change to one must not seem to work."""
    if isinstance(array, np.ndarray):
        array.flags.writeable = False
    return array


@dataclass
class Fitted:
    model: Model
    # Whether the training rows were sparse, as the coefficients then are.
    sparse: bool = False
    # The caller's own kernel, and the support vectors in the form that it takes.
    comparison: Comparison | None = None
    margins: NDArray[np.float64] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def is_precomputed(self) -> bool:
        """Whether the caller gives kernel values in place of rows."""
        return self.comparison is None and self.model.input() == "matrix"

    @cached_property
    def is_pairwise(self) -> bool:
        """Whether there are several pairs. scikit-learn makes a pair's first class positive."""
        return len(self.model.support_counts()) > 2 and not self.model.is_one_against_rest()

    @cached_property
    def sign(self) -> float:
        return -1.0 if self.is_pairwise else 1.0

    @cached_property
    def support(self) -> Any:
        return _frozen(self.model.support().astype(np.int32))

    @cached_property
    def support_counts(self) -> Any:
        if self.model.is_multilabel():
            return _frozen(np.diff(self.coefficients().indptr).astype(np.int32))
        return _frozen(np.array(self.model.support_counts() or [len(self.support)], np.int32))

    @cached_property
    def support_vectors(self) -> Any:
        if self.comparison is not None:
            return self.comparison.objects.values
        return _frozen(_rows.stored(self.model, self.model.support_vectors()))

    @cached_property
    def intercepts(self) -> Any:
        return _frozen(self.sign * np.array(self.model.intercepts()))

    def coefficients(self) -> Any:
        """A sparse row for each decision function, with the model's own signs."""
        return _rows.from_compressed(self.model.coefficients(), len(self.support))

    @cached_property
    def dual_coefficients(self) -> Any:
        matrix = self.coefficients()
        if self.is_pairwise:
            # A support vector has a row for each class but its own.
            count = len(self.support_counts)
            terms = matrix.tocoo()
            earlier, later = (side[terms.row] for side in np.triu_indices(count, 1))
            own = np.repeat(np.arange(count), self.support_counts)[terms.col]
            rows = np.where(own == earlier, later - 1, earlier)
            matrix = csr_matrix((-terms.data, (rows, terms.col)), (count - 1, len(self.support)))
        return matrix if self.sparse else _frozen(matrix.toarray())

    @cached_property
    def weights(self) -> Any:
        parts = self.model.weights()
        if parts is None:
            raise AttributeError("coef_ is only available when using a linear kernel")
        matrix = self.sign * _rows.from_compressed(parts, self.model.width())
        return matrix if self.sparse else _frozen(matrix.toarray())

    @cached_property
    def sigmoids(self) -> Any:
        """The rows A and B of 1 / (1 + exp(A × value + B)), which is about a pair's first class."""
        slopes, offsets = np.reshape(self.model.calibration() or [], (-1, 2)).T
        return _frozen(
            np.array([-slopes, -offsets if self.model.is_one_against_rest() else offsets])
        )

"""An indicator matrix, which has a 1 for each label of each row, as the library's labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, issparse, sparray

from ._cells import refuse_masked
from ._native import Labels
from ._parameters import invalid, number
from ._tables import keys

_REMEDY = "scikit-learn's MultiLabelBinarizer makes that from lists of labels"


class Form(NamedTuple):
    """How the caller's matrix was held, which is how predictions are."""

    dtype: str = "int64"
    container: str = "dense"

    def of(self, ones: csr_matrix) -> Any:
        if self.container == "dense":
            return ones.astype(bool).toarray().astype(self.dtype)
        ones = ones.astype(self.dtype)
        return csr_array(ones) if self.container == "sparse array" else ones


def is_matrix(y: Any) -> bool:
    """Whether `y` has several columns."""
    if isinstance(y, (list, tuple)):
        widths = {len(row) if isinstance(row, (list, tuple, set, np.ndarray)) else -1 for row in y}
        return max(widths, default=0) > 1
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    return len(shape) == 2 and shape[1] > 1


def read(y: Any) -> tuple[Labels, int, Form]:
    """The labels, and how many there are. A frame's columns name them in the model's file."""
    refuse_masked(y, "y")
    ones, form = _ones(y)
    count = ones.shape[1]
    names = keys(y) if hasattr(y, "columns") else []
    if len({name for name in names if isinstance(name, str)}) != count:
        names = list(range(count))
    labels = Labels.multilabel(names, ones.indptr.astype(np.uintp), ones.indices.astype(np.uint32))
    return labels, count, form


def _ones(y: Any) -> tuple[csr_matrix, Form]:
    if issparse(y):
        form = Form(y.dtype.name, "sparse array" if isinstance(y, sparray) else "sparse matrix")
        ones = csr_matrix(y, copy=True)
        ones.sum_duplicates()
        ones.eliminate_zeros()
    else:
        try:
            y = np.asarray(y)
            is_numeric = y.dtype.kind in "biuf"
            form = Form(y.dtype.name) if is_numeric else Form()
            # SciPy has no sparse matrices of float16.
            ones = csr_matrix(y if y.dtype.kind in "biu" else y.astype(np.float64))
        except (TypeError, ValueError) as error:
            message = (
                f"y has several labels for a row, so it must be a matrix of 0 and 1; {_REMEDY}"
            )
            raise ValueError(message) from error
    if (wrong := np.flatnonzero(ones.data != 1)).size:
        row, column = ones.indptr.searchsorted(wrong[0], "right") - 1, ones.indices[wrong[0]]
        raise ValueError(
            f"row {row}: y has {ones.data[wrong[0]]} in column {column}, but with several columns "
            f"it must be a matrix of 0 and 1; {_REMEDY}"
        )
    return ones, form


def class_weights(class_weight: Any, count: int, labels: Labels) -> NDArray[np.float64]:
    """For each label, the weight of the rows that lack it, and of those that have it."""
    if class_weight is None:
        return np.ones((count, 2))
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.reshape(labels.balanced_class_weights(), (count, 2))
    each = class_weight if isinstance(class_weight, (list, tuple)) else [class_weight] * count
    is_valid = all(isinstance(own, Mapping) and set(own) <= {0, 1} for own in each)
    if len(each) != count or not is_valid:
        expected = (
            "None, 'balanced', a dict with the keys 0 (a row lacks a label) and 1 (it has it), "
            f"or a list of such dicts, one for each of the {count} labels"
        )
        raise invalid("class_weight", class_weight, expected)
    return np.array([[number("a class weight", own.get(at, 1)) for at in (0, 1)] for own in each])

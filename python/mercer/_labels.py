"""The caller's labels and weights as the library's."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from ._cells import counted, refuse_masked
from ._multilabel import is_matrix
from ._native import Labels, looks_like_a_quantity
from ._parameters import invalid, number
from ._rows import packed
from ._tables import holds_lists

_MIXED = "y has missing labels, or mixes text with other values"


def _column(y: Any) -> NDArray[Any]:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if holds_lists(y) and len(getattr(y, "shape", (0,))) == 1:
        raise ValueError(
            "y is a column of lists; give a matrix, as np.stack makes from lists of one length, "
            "and scikit-learn's MultiLabelBinarizer from lists of labels"
        )
    refuse_masked(y, "y")
    is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"
    column: NDArray[Any] = y if is_plain else column_or_1d(y, warn=True)
    return column


def values(y: Any) -> Labels:
    return Labels.values(packed(counted(_column(y)), np.float64))


def several_values(y: Any) -> tuple[tuple[int, ...], Labels]:
    """The shape of one row's labels, and the labels, which may have a column for each target."""
    if y is None or (array := np.asarray(y)).ndim != 2:
        return (), values(y)
    refuse_masked(y, "y")
    array = check_array(counted(array), dtype=np.float64, ensure_all_finite=False, input_name="y")
    return array.shape[1:], Labels.several_values(packed(array).ravel(), array.shape[1])


def classes(y: Any) -> tuple[NDArray[Any], Labels]:
    """The classes in ascending order, and the labels."""
    if is_matrix(y):
        raise ValueError(
            "y should be a 1d array, but has several labels for a row; only SVC and NuSVC learn "
            "from those, so give one label at a time, as OneVsRestClassifier does"
        )
    # NumPy would turn the other values of a mixed list, NaN included, into text.
    if isinstance(y, (list, tuple)) and len({isinstance(label, str) for label in y}) > 1:
        raise ValueError(_MIXED)
    y = _column(y)
    if y.dtype.kind == "T":
        y = y.astype(object)
    if y.dtype.kind in "fmM" and not np.isfinite(y).all():
        row = np.isfinite(y).argmin()
        raise ValueError(f"row {row}: its label is {y[row]}; y must not hold NaN or infinity")
    try:
        names = np.unique(y)
    except TypeError as error:
        raise ValueError(_MIXED) from error
    if y.dtype.kind not in "biuU" and not (y.dtype.kind == "f" and (names % 1 == 0).all()):
        check_classification_targets(y)
    return names, Labels.classes(class_names(names), names.searchsorted(y).astype(np.uint32))


def are_a_quantity(y: Any) -> bool:
    """Whether labels of an unknown task are likelier to be values than classes."""
    labels = np.ravel(y)
    return labels.dtype.kind in "iuf" and looks_like_a_quantity(labels.astype(np.float64))


def among(names: NDArray[Any], y: Any) -> Labels:
    """Labels whose classes are the ascending `names`, whether or not `y` has them all."""
    present, y = classes(y)[0], _column(y)
    if unknown := set(present.tolist()) - set(names.tolist()):
        raise ValueError(f"y has the class {unknown.pop()!r}, but the classes are {names.tolist()}")
    return Labels.classes(class_names(names), names.searchsorted(y).astype(np.uint32))


def class_names(names: NDArray[Any]) -> list[Any]:
    """The classes as values that a model can hold."""
    fits_int64 = names.dtype.kind != "u" or int(names.max(initial=0)) < 2**63
    listed: list[Any] = (
        names if names.dtype.kind in "biuf" and fits_int64 else names.astype(str)
    ).tolist()
    return listed


def weighted(labels: Labels, sample_weight: Any, rows: int) -> Labels:
    if sample_weight is None:
        return labels
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    refuse_masked(sample_weight, "sample_weight")
    weights = packed(sample_weight, np.float64)
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have shape ({rows},), but has {weights.shape}")
    return labels.weighted(weights)


def class_weights(class_weight: Any, names: NDArray[Any], labels: Labels) -> NDArray[np.float64]:
    if class_weight is None:
        return np.ones(len(names))
    if isinstance(class_weight, Mapping):
        listed = names.tolist()
        # A fold may lack a class, but a stray key beside an unweighted class is likely a slip.
        stray = [key for key in class_weight if key not in listed]
        if stray and any(name not in class_weight for name in listed):
            raise ValueError(f"class_weight has {stray}, but the classes are {listed}")
        return np.array([number("a class weight", class_weight.get(name, 1)) for name in listed])
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.array(labels.balanced_class_weights())
    raise invalid("class_weight", class_weight, "None, 'balanced' or a dict")


def class_weighted(labels: Labels, class_weight: Any, weights: NDArray[np.float64]) -> Labels:
    """Applies the `weights` that `class_weight` came to. "balanced" is redone in each fold."""
    if class_weight is None:
        return labels
    if class_weight == "balanced":
        return labels.balanced()
    return labels.class_weighted(weights.ravel().tolist())

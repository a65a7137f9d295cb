"""Kernels as scikit-learn's `pairwise_kernels` takes them, whose defaults are not `SVC`'s."""

from collections.abc import Mapping
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.metrics import pairwise_kernels

from . import _tables
from ._base import Training
from ._callables import Objects, Pairwise, Similarity, compares_single_examples
from ._native import Kernel
from ._parameters import expression, integer, number, width

# The one name of scikit-learn's that no expression has. Python computes it.
ADDITIVE_CHI2 = "additive_chi2"

_SEQUENCES = (list, tuple, np.ndarray)


def is_matrix(X: Any) -> bool:
    """Whether `X` is rows of as many numbers, which a callable gets as arrays."""
    if _tables.holds_numbers(X):
        return True
    if not isinstance(X, (list, tuple)) or not all(isinstance(row, _SEQUENCES) for row in X):
        return False
    is_even = len({len(row) for row in X}) == 1
    return is_even and all(isinstance(value, Real) for row in X for value in row)


def is_computed_in_python(kernel: Any) -> bool:
    return callable(kernel) or kernel == ADDITIVE_CHI2


def compared(estimator: Any, X: Any) -> Training:
    """The training rows of an estimator whose kernel Python computes."""
    objects = estimator._objects(X, reset=True)
    similarity = _similarity(estimator.kernel, estimator.kernel_params, objects)
    return Training.compared(similarity, objects)


def _similarity(
    kernel: str | Similarity, parameters: Mapping[str, Any] | None, objects: Objects
) -> Similarity:
    """A kernel that Python computes, as a function of two collections."""
    given = parameters or {}
    if isinstance(kernel, str):
        return partial(pairwise_kernels, metric=kernel)
    if isinstance(kernel, Pairwise):
        return Pairwise(partial(kernel.function, **given))
    function = partial(kernel, **given)
    are_numbers = issparse(objects.values) or is_matrix(objects.values)
    single = partial(pairwise_kernels, metric=function) if are_numbers else Pairwise(function)
    return single if compares_single_examples(single, function, objects) else function


def kernel(estimator: Any, parameters: Mapping[str, Any]) -> Kernel:
    """An estimator's kernel, with whichever of `gamma`, `degree` and `coef0` it is given."""
    text, gamma = expression(estimator.kernel), parameters.get("gamma")
    if gamma is None and Kernel(text).input() == "numbers" and hasattr(estimator, "n_features_in_"):
        gamma = 1 if text == "chi2" else 1 / width(estimator)
    is_open = gamma is None or (isinstance(gamma, str) and gamma == "scale")
    degree = number("degree", parameters.get("degree", 3))
    return Kernel(
        text,
        None if is_open else number("gamma", gamma),
        integer("degree", int(degree) if degree.is_integer() else degree, 0, 2**32 - 1),
        number("coef0", parameters.get("coef0", 1)),
    )

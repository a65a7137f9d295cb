"""Kernels as scikit-learn's `pairwise_kernels` takes them, whose defaults are not `SVC`'s."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from . import _tables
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

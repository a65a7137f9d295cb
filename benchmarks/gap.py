"""The optimality gap of a fitted C-SVC, in float64, from its public attributes alone.

For one pair of classes with signs y, let c = y * alpha and r = y - K c. The dual is optimal when
no r of a row whose c can rise exceeds an r of a row whose c can fall. The gap is the worst excess.
"""

from itertools import combinations
from typing import Any

import numpy as np
from cases import Case
from data import Matrix
from numpy.typing import NDArray
from peer_kernels import kernel_matrix
from scipy.sparse import issparse

BLOCK_VALUES = 4_000_000
# Relative to C. Wide enough for multipliers that were kept in float32.
BOUND_SLACK = 1e-7


def true_gap(model: Any, rows: Matrix, labels: NDArray[Any], case: Case) -> float:
    """The largest gap over class pairs, or infinity if the multipliers are not feasible."""
    classes = np.searchsorted(model.classes_, labels)
    count = len(model.classes_)
    support = np.asarray(model.support_)
    dual = model.dual_coef_.toarray() if issparse(model.dual_coef_) else model.dual_coef_
    # With two classes, scikit-learn makes the second the positive one; with more, the first.
    dual = np.asarray(dual, dtype=np.float64) * (-1 if count == 2 else 1)
    # Row i's coefficient against class k is coefficients[i, k - (k > its own class)].
    coefficients = np.zeros((len(labels), count - 1))
    coefficients[support] = dual.T

    if case.kernel == "rbf" and not issparse(rows):
        rows = rows - rows.mean(axis=0)
    members = [np.flatnonzero(classes == k) for k in range(count)]
    scores = np.zeros_like(coefficients)
    for k, own in enumerate(members):
        vectors = np.intersect1d(own, support)
        sums = _kernel_times(rows, rows[vectors], coefficients[vectors], case)
        scores[own] += sums[own]
        others = np.flatnonzero(classes != k)
        theirs = classes[others]
        scores[others, k - (k > theirs)] += sums[others, theirs - (theirs > k)]

    gaps = []
    for first, second in combinations(range(count), 2):
        positive, negative = members[first], members[second]
        signs = np.repeat([1.0, -1.0], [len(positive), len(negative)])
        c = np.concatenate([coefficients[positive, second - 1], coefficients[negative, first]])
        score = np.concatenate([scores[positive, second - 1], scores[negative, first]])
        gaps.append(_pair_gap(signs, c / case.C, signs - score))
    return float(np.max(gaps))


def _pair_gap(signs: NDArray[Any], shares: NDArray[Any], residuals: NDArray[Any]) -> float:
    """`shares` is c / C, which lies in [0, 1] for a positive row and [-1, 0] for a negative."""
    room_above = np.maximum(signs, 0) - shares
    room_below = shares - np.minimum(signs, 0)
    in_box = min(room_above.min(), room_below.min()) >= -BOUND_SLACK
    balanced = abs(shares.sum()) <= 1e-5 * np.abs(shares).sum()
    if not (in_box and balanced):
        return np.inf
    # Zero is exact in any precision, so only the bound at C gets slack.
    can_rise = room_above > BOUND_SLACK * (signs > 0)
    can_fall = room_below > BOUND_SLACK * (signs < 0)
    highest = residuals[can_rise].max(initial=-np.inf)
    return float(np.maximum(highest - residuals[can_fall].min(initial=np.inf), 0))


def _kernel_times(rows: Matrix, vectors: Matrix, weights: NDArray[Any], case: Case) -> NDArray[Any]:
    step = max(1, BLOCK_VALUES // max(1, vectors.shape[0]))
    blocks = (rows[start : start + step] for start in range(0, rows.shape[0], step))
    return np.concatenate(
        [kernel_matrix(case.kernel, case.gamma, block, vectors) @ weights for block in blocks]
    )

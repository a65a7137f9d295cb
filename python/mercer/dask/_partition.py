"""What a worker holds for a fit, and does with it."""

import math
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from dask.sizeof import sizeof
from distributed import get_worker
from numpy.typing import NDArray
from sklearn.base import clone

from .. import _labels, _native
from .._native import Labels, Runtime
from .._rows import packed
from ._collections import naming, with_empty_strings

# Dask cannot see or spill stored similarities, so they get only this share of a worker's memory.
_MEMORY_SHARE = 0.25
# An estimator's attributes that describe its input.
_OF_INPUT = ("n_features_in_", "feature_names_in_", "_list_lengths_")


class Summary(NamedTuple):
    """All that the client learns of a partition before the fit."""

    rows: int = 0
    sparse: bool = False
    # The values of `_OF_INPUT`.
    learned: dict[str, Any] = {}
    # The classes that it has, and the weight of each.
    classes: Any = None
    totals: Any = None


@dataclass(repr=False)
class Partition:
    """Checked rows in their native form. Each step of a fit makes a new one that shares them."""

    number: int
    summary: Summary = field(default_factory=Summary)
    rows: Any = None
    size: int = 0
    # Each row's value, or its place in `classes`.
    targets: Any = None
    weights: Any = None
    first_row: int = 0
    classes: NDArray[Any] | None = None
    class_weights: list[float] | None = None
    landmarks: bytes | None = None

    @classmethod
    def read(
        cls, estimator: Any, target: str | None, number: int, X: Any, y: Any, weights: Any
    ) -> "Partition":
        """The `target` is "classes", "values" or None."""
        count = X.shape[0]
        with naming(number):
            for name, values in (("y", y), ("sample_weight", weights)):
                if np.ndim(values) and len(values) != count:
                    raise ValueError(
                        f"{name} has {len(values)} rows there, but X has {count}; "
                        "partition them alike"
                    )
            if count == 0:
                return cls(number)
            reader = clone(estimator)
            training = reader._training_rows(with_empty_strings(X))
            _labels.weighted(Labels.none(count), weights, count)
            if weights is not None:
                weights = np.full(count, np.asarray(weights, np.float64))
            classes = targets = totals = None
            if target == "classes":
                classes = _labels.classes(y)[0]
                targets = classes.searchsorted(np.ravel(y)).astype(np.uint32)
                totals = np.bincount(targets, weights)
            elif target == "values":
                _labels.values(y)
                targets = packed(y, np.float64).ravel()
        learned = {name: value for name, value in vars(reader).items() if name in _OF_INPUT}
        summary = Summary(count, training.sparse, learned, classes, totals)
        size = sizeof([X, targets, weights])
        return cls(number, summary, training.rows, size, targets, weights, classes=classes)

    def placed(self, first_row: int, classes: Any, class_weights: Any) -> "Partition":
        """With its place among all the rows, and the classes of them all."""
        if classes is None:
            return replace(self, first_row=first_row)
        targets = classes.searchsorted(self.classes).astype(np.uint32)[self.targets]
        return replace(
            self, first_row=first_row, targets=targets, classes=classes, class_weights=class_weights
        )

    def with_landmarks(self, landmarks: bytes) -> "Partition":
        return replace(self, landmarks=landmarks)

    def answer(self, question: bytes, budget: float, worker_rows: int) -> bytes:
        """Takes one thread, and its rows' share of the worker's `budget` of bytes."""
        limit = get_worker().memory_manager.memory_limit or math.inf
        room = min(budget, _MEMORY_SHARE * limit) * self.summary.rows / worker_rows
        with naming(self.number):
            runtime = Runtime(1, room)
            return self._native.answer(question, self.rows, self.first_row, self._labels, runtime)

    @cached_property
    def _native(self) -> _native.Partition:
        return _native.Partition(self.landmarks)

    @cached_property
    def _labels(self) -> Labels:
        if self.classes is not None:
            labels = Labels.classes(_labels.class_names(self.classes), self.targets)
        elif self.targets is not None:
            labels = Labels.values(self.targets)
        else:
            labels = Labels.none(self.summary.rows)
        labels = _labels.weighted(labels, self.weights, self.summary.rows)
        return labels if self.class_weights is None else labels.class_weighted(self.class_weights)

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, rows=_aligned(state["rows"]), targets=_aligned(state["targets"]))

    def __sizeof__(self) -> int:
        return self.size


def _aligned(value: Any) -> Any:
    """An array that has come over the network lies wherever it fell in the message."""
    if isinstance(value, tuple):
        return tuple(map(_aligned, value))
    return packed(value) if isinstance(value, np.ndarray) else value

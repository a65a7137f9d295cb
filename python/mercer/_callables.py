"""The caller's own similarity, and the objects that it compares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse, vstack

from ._tables import check_is_collection

Similarity = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Pairwise:
    """Makes a kernel of a function `f(a, b)` that compares two single examples."""

    function: Similarity

    def __call__(self, A: Any, B: Any) -> NDArray[np.float64]:
        rows, columns = _each(A), _each(B)
        block = np.empty((len(rows), len(columns)))
        for out, a in zip(block, rows, strict=True):
            values = [self.function(a, b) for b in columns]
            try:
                out[:] = np.fromiter(values, np.float64, len(columns))
            except (TypeError, ValueError) as error:
                raise ValueError(f"f(a, b) must return one number: {error}") from error
        return block


def _each(examples: Any) -> list[Any]:
    if hasattr(examples, "iterrows"):
        return [row for _, row in examples.iterrows()]
    if hasattr(examples, "to_dicts"):
        return list(examples.to_dicts())
    return list(examples.to_pylist() if hasattr(examples, "to_pylist") else examples)


class Objects:
    """Examples for the caller's own function, which gets them in the form they came in."""

    def __init__(self, X: Any) -> None:
        check_is_collection(X)
        if issparse(X):
            self.values = X.tocsr()
        else:
            self.values = X if hasattr(X, "shape") else list(X)

    def __len__(self) -> int:
        return len(self.values) if isinstance(self.values, list) else int(self.values.shape[0])

    def take(self, rows: NDArray[np.integer]) -> Any:
        if isinstance(self.values, list):
            return [self.values[row] for row in rows.tolist()]
        if hasattr(self.values, "column_names"):
            return self.values.take(rows)
        return getattr(self.values, "iloc", self.values)[rows]

    def followed_by(self, more: "Objects") -> "Objects":
        parts = [self.values, more.values]
        if isinstance(more.values, list):
            return Objects([*_each(self.values), *more.values])
        if hasattr(more.values, "iloc"):
            import pandas

            return Objects(pandas.concat(parts))
        if hasattr(more.values, "column_names"):
            import pyarrow

            return Objects(pyarrow.concat_tables(parts))
        if hasattr(more.values, "vstack"):
            return Objects(self.values.vstack(more.values))
        return Objects(vstack(parts) if issparse(more.values) else np.concatenate(parts))


def compare(similarity: Similarity, A: Any, B: Any, shape: tuple[int, int]) -> NDArray[np.float64]:
    """Calls the caller's function for one block."""
    block = similarity(A, B)
    block = np.asarray(block.toarray() if issparse(block) else block)
    if block.shape != shape:
        hint = "; for a function of two single examples, pass mercer.Pairwise(f)"
        raise ValueError(
            f"the kernel k(A, B) must return a matrix of shape (len(A), len(B)) = {shape}, "
            f"but returned shape {block.shape}{'' if block.ndim else hint}"
        )
    if block.dtype.kind == "c":
        raise ValueError("the kernel returned complex numbers")
    return np.require(block, np.float64, ["C_CONTIGUOUS", "ALIGNED"])


def compares_single_examples(single: Similarity, whole: Similarity, objects: Objects) -> bool:
    """Whether a function takes two examples, by trying it as `single` and then as `whole` does."""
    few = objects.take(np.arange(min(len(objects), 2)))
    shape = (min(len(objects), 2),) * 2
    try:
        compare(single, few, few, shape)
    except Exception as first:
        try:
            compare(whole, few, few, shape)
        except Exception:
            raise first from None
        return False
    return True


@dataclass
class Comparison:
    """A similarity, with some of the `width` training examples and the row of each."""

    similarity: Similarity
    objects: Objects
    rows: NDArray[Any]
    width: int

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(self.rows, kind="stable")

    def take(self, rows: Any) -> Any:
        return self.objects.take(self._order[self.rows.searchsorted(rows, sorter=self._order)])

    def keeping(self, rows: Any) -> "Comparison":
        return Comparison(self.similarity, Objects(self.take(rows)), np.array(rows), self.width)

    def followed_by(self, more: Objects) -> "Comparison":
        rows = np.concatenate([self.rows, self.width + np.arange(len(more))])
        objects = self.objects.followed_by(more)
        return Comparison(self.similarity, objects, rows, self.width + len(more))

    def matrix(self, examples: Objects) -> Any:
        """The native form of the examples' similarities, which are computed a block at a time."""

        def block(rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[np.float64]:
            shape = (len(rows), len(columns))
            return compare(self.similarity, examples.take(rows), self.take(columns), shape)

        return block, len(examples), self.width

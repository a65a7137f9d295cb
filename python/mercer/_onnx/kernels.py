"""A kernel's tree as operators. No tensor is larger than rows × stored examples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _rows
from .._native import FeatureMap, Model
from .graph import Graph, check_size
from .inputs import Rows

_OF_DISTANCE = ("Rbf", "Laplacian", "Matern", "ChiSquared")
_ON_VECTORS = ("Linear", "Polynomial", "Sigmoid", "Cosine", "Tanimoto", "MinMax", *_OF_DISTANCE)
_OF_TWO = {"Sum": "Add", "Product": "Mul"}
_WITH_A_NUMBER = {"Shift": "Add", "Scale": "Mul", "Power": "Pow"}
_LINEAR = {"kind": "Base", "of": {"name": "Linear"}}
# The largest gamma × squared length at which a distance from inner products keeps ten digits.
_LARGEST_FOR_PRODUCTS = 1e5
# Past this, exp(-s) is nothing, and a polynomial in s must not overflow.
_FARTHEST = 1e3


def _bases(node: Any) -> Iterator[str]:
    if node["kind"] == "Base":
        yield node["of"]["name"]
        return
    for part in node["of"] if isinstance(node["of"], list) else [node["of"]]:
        if isinstance(part, dict):
            yield from _bases(part)


def check(tree: Any, expression: str) -> None:
    for name in _bases(tree):
        if name not in _ON_VECTORS:
            reads = "is a matrix that you supply"
            if not name.startswith("Precomputed"):
                reads = "compares series" if name == "Dtw" else "compares strings"
            raise ValueError(
                f"cannot export the kernel {expression}, which {reads}: only kernels on vectors "
                "have ONNX operators; use `save` and `mercer.load`"
            )


def decision_values(graph: Graph, model: Model, tree: Any, rows: Rows) -> str:
    """A column for each decision function."""
    if (weights := model.weights()) is not None:
        by_function = _rows.from_compressed(weights, rows.width)
        sums = graph("MatMul", rows.tensor, graph.dense(by_function.T))
    else:
        view = _view(graph, model.support_vectors(), model.table(), rows)
        coefficients = _rows.from_compressed(model.coefficients(), len(view.stored)).T
        if not len(view.stored):
            # Operators differ on empty tensors, so one example that counts for nothing stands in.
            view.stored = np.zeros((1, view.stored.shape[1]))
            coefficients.resize(1, coefficients.shape[1])
        similarities = view.values(tree)
        sums = graph("MatMul", similarities, graph.dense(coefficients))
    return graph("Add", sums, np.array(model.intercepts()))


def landmark_values(graph: Graph, fitted: FeatureMap, tree: Any, rows: Rows) -> str:
    """A column for each of a map's landmarks."""
    return _view(graph, fitted.landmarks(), fitted.table(), rows).values(tree)


def _view(graph: Graph, parts: Any, table: Any, rows: Rows) -> "_View":
    """The new rows and the stored ones, in the same layout."""
    check_size(max(len(parts[2]) - 1, 1) * rows.width)
    if table is None:
        stored = _rows.from_compressed(parts, rows.width).toarray()
        return _View(graph, rows.tensor, stored, [("", 1)] * rows.width)
    places = [place for name in table[0] for place in rows.places[name]]
    stored = _rows.from_compressed(parts, len(places)).toarray()
    columns = [(name, len(rows.places[name])) for name in table[0]]
    return _View(graph, graph.columns(rows.tensor, places), stored, columns)


@dataclass
class _View:
    """The columns that a part of the kernel sees, of the new rows and of the stored ones."""

    graph: Graph
    rows: str
    stored: NDArray[np.float64]
    # Each one's name and width.
    columns: list[tuple[str, int]]

    def narrowed(self, selectors: list[str | int]) -> "_View":
        names = {name: at for at, (name, _) in enumerate(self.columns)}
        chosen = [names[each] if isinstance(each, str) else each for each in selectors]
        if max(chosen) >= len(self.columns):
            raise ValueError(f"the kernel reads column {max(chosen)}, which training did not have")
        starts = np.cumsum([0] + [width for _, width in self.columns])
        places = [place for at in chosen for place in range(starts[at], starts[at + 1])]
        rows = self.graph.columns(self.rows, places)
        return _View(self.graph, rows, self.stored[:, places], [self.columns[at] for at in chosen])

    def divided(self, lengths: list[float]) -> "_View":
        width = self.stored.shape[1]
        # As for the library's sparse rows, columns past the list stay as they are.
        padded = lengths * width if len(lengths) == 1 else [*lengths, *[1.0] * width]
        each = np.array(padded[:width])
        return _View(
            self.graph, self.graph("Div", self.rows, each), self.stored / each, self.columns
        )

    def values(self, node: Any) -> str:
        """K(row, stored example), with a column for each stored example."""
        graph, kind, of = self.graph, node["kind"], node["of"]
        if kind in _OF_TWO:
            return graph(_OF_TWO[kind], self.values(of[0]), self.values(of[1]))
        if kind in _WITH_A_NUMBER:
            return graph(_WITH_A_NUMBER[kind], self.values(of[0]), self._each(of[1]))
        if kind == "Exp":
            return graph("Exp", self.values(of))
        if kind == "Columns":
            return self.narrowed(of[1]).values(of[0])
        if kind == "Lengths":
            return self.divided(of[1]).values(of[0])
        if kind == "Normalize" or of["name"] == "Cosine":
            inner = of if kind == "Normalize" else _LINEAR
            left, right = (graph("Sqrt", own) for own in self._own_values(inner, np.inf))
            return graph("Div", graph("Div", self.values(inner), left), right)
        if of["name"] == "Tanimoto":
            products, sizes = self.values(_LINEAR), graph("Add", *self._own_values(_LINEAR, 1.0))
            return graph("Div", products, graph("Sub", sizes, products))
        if of["name"] == "MinMax":
            return self._min_max()
        if of["name"] == "Matern":
            return self._matern(of)
        if of["name"] in _OF_DISTANCE:
            return graph("Exp", graph("Mul", self._distances(of), self._each(-of["gamma"])))
        products = graph("MatMul", self.rows, of.get("gamma", 1.0) * self.stored.T)
        return self._of_products(of, products)

    def _each(self, number: float) -> NDArray[np.float64]:
        """ONNX Runtime would round a single factor beside a matrix product to float32."""
        return np.full(len(self.stored), float(number))

    def _min_max(self) -> str:
        graph = self.graph
        least = self._over_features(lambda sums, x, y: graph("Add", sums, graph("Min", x, y)))
        both = graph("Add", graph.row_sums(self.rows), self.stored.sum(axis=1))
        return graph("Div", least, graph("Max", graph("Sub", both, least), np.finfo(float).tiny))

    def _matern(self, base: Any) -> str:
        """A polynomial in s, times exp(-s)."""
        graph, nu = self.graph, base["nu"]
        distances = graph("Sqrt", self._distances(base))
        s = graph("Mul", distances, self._each(base["gamma"] * np.sqrt(2 * nu)))
        s = graph("Min", s, _FARTHEST)
        slope = graph("Add", graph("Mul", s, self._each((nu > 2) / 3)), float(nu > 1))
        return graph(
            "Mul", graph("Add", graph("Mul", s, slope), 1.0), graph("Exp", graph("Neg", s))
        )

    def _of_products(self, base: Any, scaled: str) -> str:
        if base["name"] == "Linear":
            return scaled
        shifted = self.graph("Add", scaled, base["coef0"])
        if base["name"] == "Sigmoid":
            return self.graph("Tanh", shifted)
        return self.graph("Pow", shifted, float(base["degree"]))

    def _distances(self, base: Any) -> str:
        graph, name = self.graph, base["name"]
        centre = self.stored.mean(axis=0)
        centred = self.stored - centre
        sizes = (centred**2).sum(axis=1)
        # The roughest Matérn function takes a root, which needs all the digits of a small distance.
        is_smooth = name == "Rbf" or (name == "Matern" and base["nu"] > 1)
        scale = base["gamma"] * (base["gamma"] if name == "Matern" else 1.0)
        if is_smooth and scale * sizes.max() <= _LARGEST_FOR_PRODUCTS:
            rows = graph("Sub", self.rows, centre)
            both = graph("Add", graph.row_sums(graph("Mul", rows, rows)), sizes)
            return graph("Max", graph("Sub", both, graph("MatMul", rows, 2 * centred.T)), 0.0)

        def add_feature(sums: str, new: str, stored: str) -> str:
            difference = factor = graph("Sub", new, stored)
            if name == "Laplacian":
                return graph("Add", sums, graph("Abs", difference))
            if name == "ChiSquared":
                total = graph("Max", graph("Add", new, stored), np.finfo(float).tiny)
                factor = graph("Div", difference, total)
            return graph("Add", sums, graph("Mul", difference, factor))

        return self._over_features(add_feature)

    def _over_features(self, add_feature: Callable[[str, str, str], str]) -> str:
        graph = self.graph
        count = graph("Gather", graph("Shape", self.rows), [0])
        shape = graph("Concat", count, [len(self.stored)], axis=0)
        features = graph.along(2, "Unsqueeze", graph("Transpose", self.rows))
        return graph.fold(graph("Expand", 0.0, shape), [features, self.stored.T], add_feature)

    def _own_values(self, node: Any, for_zero: float) -> tuple[str, str]:
        """K(x, x) as a column for the new rows, and as a row for the stored ones."""
        graph = self.graph
        stored = _View(graph, graph.constant(self.stored), self.stored, self.columns)
        left, right = (
            graph("Where", graph("Equal", own, 0.0), for_zero, own)
            for own in (self._own(node), stored._own(node))
        )
        return left, graph("Transpose", right)

    def _own(self, node: Any) -> str:
        graph, kind, of = self.graph, node["kind"], node["of"]
        if kind in _OF_TWO:
            return graph(_OF_TWO[kind], self._own(of[0]), self._own(of[1]))
        if kind in _WITH_A_NUMBER:
            return graph(_WITH_A_NUMBER[kind], self._own(of[0]), float(of[1]))
        if kind == "Exp":
            return graph("Exp", self._own(of))
        if kind == "Columns":
            return self.narrowed(of[1])._own(of[0])
        if kind == "Lengths":
            return self._own(of[0])
        if kind == "Normalize":
            return graph("Sign", self._own(of))
        squares = graph.row_sums(graph("Mul", self.rows, self.rows))
        if of["name"] in ("Cosine", "Tanimoto", "MinMax"):
            return graph("Sign", squares)
        if of["name"] in _OF_DISTANCE:
            return graph("Expand", 1.0, graph("Shape", squares))
        return self._of_products(of, graph("Mul", squares, of.get("gamma", 1.0)))

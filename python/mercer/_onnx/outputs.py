"""From decision values to labels, scores and probabilities, by the library's own rules."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from scipy.sparse import identity

from . import inputs, kernels
from .graph import Graph

# These are the constants of `model/probability.rs`.
_LEAST_PROBABILITY = 1e-7
_CERTAIN = 1e3
_ROUNDING = 1e-13
# The labels of a one-class model.
INLIER_AND_OUTLIER = np.array([1, -1], np.int64)


class Outputs:
    """An estimator's results. Each method adds operators to the graph, and names a tensor."""

    def __init__(self, graph: Graph, source: inputs.Source) -> None:
        self._graph, self._estimator, self._blueprint = graph, source.owner, source.blueprint
        self._model = model = source.owner._fitted.model
        if model.is_voted():
            raise ValueError(
                "cannot export a voted perceptron, which is not one sum over its examples; "
                "fit it with variant='averaged'"
            )
        kernels.check(source.blueprint["kernel"], model.kernel())
        rows = inputs.prepared_rows(graph, source)
        self._values = kernels.decision_values(graph, model, source.blueprint["kernel"], rows)

    def estimates(self) -> str:
        """A column for each target. It undoes the root or logarithm that they were fitted as."""
        graph, link = self._graph, self._blueprint["link"]
        if link["kind"] == "root":
            roots = graph("Max", self._values, 0.0)
            return graph("Mul", roots, roots)
        if link["kind"] == "logarithm":
            return graph("Max", graph("Sub", graph("Exp", self._values), float(link["shift"])), 0.0)
        return self._values

    def labels(self, names: NDArray[Any]) -> str:
        """A vector, of the first of these `names` for the classes that has the highest merit."""
        best = self._graph("ArgMax", self._merits(), axis=1, keepdims=0)
        return self._graph("Gather", names, best)

    def indicators(self) -> str:
        """With several labels for a row, a 1 for each that it has."""
        graph, model = self._graph, self._model
        if model.calibration() is None:
            has = graph("Greater", self._values, 0.0)
        else:
            without, within = np.reshape(model.class_weights() or [1.0, 1.0], (-1, 2)).T
            against = graph("Mul", graph("Sub", 1.0, self.probabilities), without)
            has = graph("Greater", graph("Mul", self.probabilities, within), against)
        return graph("Cast", has, to=TensorProto.INT64)

    def scores(self) -> str:
        """`decision_function`, with the columns that `score_columns` counts."""
        graph, values = self._graph, self._values
        if self._model.task() == "novelty":
            is_zero = graph.at_most(graph("Abs", values), self._blueprint["zero_within"])
            return graph("Where", is_zero, 0.0, values)
        if not _has_votes(self._model):
            return values
        return graph("Neg", values) if _shows_pairs(self._estimator) else self._votes[1]

    @cached_property
    def probabilities(self) -> str:
        """A column for each class, if the model is calibrated."""
        model = self._model
        if model.is_multilabel():
            return _sigmoids(self._graph, self._values, model.calibration())
        classes, against_rest = len(model.classes()), model.is_one_against_rest()
        return _probabilities(self._graph, self._values, model.calibration(), classes, against_rest)

    @cached_property
    def _votes(self) -> tuple[str, str]:
        return _votes(self._graph, self._values, len(self._model.classes()))

    def _merits(self) -> str:
        graph, model, values = self._graph, self._model, self._values
        if model.task() == "novelty":
            is_outlier = graph.at_most(values, -self._blueprint["zero_within"])
            return _sides(graph, graph.double(is_outlier))
        if model.calibration() is not None:
            weights = model.class_weights() or [1.0]
            return graph("Mul", self.probabilities, np.array(weights))
        if _has_votes(model):
            return self._votes[1 if getattr(self._estimator, "break_ties", False) else 0]
        return values if model.is_one_against_rest() else _sides(graph, _wins(graph, values))


def score_columns(estimator: Any) -> int:
    model = estimator._fitted.model
    by_class = _has_votes(model) and not _shows_pairs(estimator)
    return len(model.classes() if by_class else model.intercepts())


def _has_votes(model: Any) -> bool:
    return len(model.classes()) > 2 and not model.is_one_against_rest()


def _shows_pairs(estimator: Any) -> bool:
    return getattr(estimator, "decision_function_shape", "ovr") == "ovo"


def _sides(graph: Graph, is_second: str) -> str:
    """Merits for two classes, from 1 where the second wins and 0 where it does not."""
    return graph("Mul", graph("Sub", is_second, 0.5), np.array([-1.0, 1.0]))


def _wins(graph: Graph, values: str) -> str:
    return graph.double(graph.at_most(0.0, values))


def _votes(graph: Graph, values: str, classes: int) -> tuple[str, str]:
    """Each class's votes, and those plus under a third for their strength."""
    earlier, later = np.triu_indices(classes, 1)
    unit = identity(classes, format="csr")
    sides = graph.dense(unit[later] - unit[earlier])
    if_none_is_positive = np.arange(classes - 1.0, -1, -1)
    votes = graph("Add", graph("MatMul", _wins(graph, values), sides), if_none_is_positive)
    sums = graph("MatMul", values, sides)
    strengths = graph("Div", sums, graph("Mul", graph("Add", graph("Abs", sums), 1.0), 3.0))
    return votes, graph("Add", votes, strengths)


def _sigmoids(graph: Graph, values: str, calibration: Any) -> str:
    slopes, offsets = np.transpose(calibration)
    odds_against = graph("Exp", graph("Sub", graph("Mul", values, -slopes), offsets))
    shares = graph("Div", 1.0, graph("Add", odds_against, 1.0))
    least = np.where((slopes == 0) & (abs(offsets) >= _CERTAIN), 0.0, _LEAST_PROBABILITY)
    return graph("Min", graph("Max", shares, least), 1 - least)


def _probabilities(
    graph: Graph, values: str, calibration: Any, classes: int, against_rest: bool
) -> str:
    shares = _sigmoids(graph, values, calibration)
    if not against_rest:
        shares = graph.side_by_side(graph("Sub", 1.0, shares), shares)
        if classes > 2:
            shares = _coupled(graph, shares, classes)
    return graph("Div", shares, graph.row_sums(shares))


def _coupled(graph: Graph, shares: str, classes: int) -> str:
    """Solves (Q + 11ᵀ) p = 1 for each row, as the library does, but by Gauss-Jordan elimination.

    `shares` has each pair's probability of its earlier class, and then of its later one.
    """
    earlier, later = np.triu_indices(classes, 1)
    places, unit = np.zeros((classes, classes), np.int64), np.eye(classes)
    places[later, earlier] = np.arange(len(earlier))
    places[earlier, later] = np.arange(len(earlier)) + len(earlier)
    losses = graph("Mul", graph("Gather", shares, places, axis=1), 1 - unit)
    diagonal = graph("Mul", graph.along(2, "ReduceSum", graph("Mul", losses, losses)), unit)
    matrix = graph(
        "Sub", diagonal, graph("Mul", losses, graph("Transpose", losses, perm=[0, 2, 1]))
    )
    system = graph("Add", graph("Pad", matrix, [0, 0, 0, 0, 0, 1]), 1.0)

    def eliminate(system: str, pivot: str, is_pivot: str) -> str:
        row = graph("Gather", system, pivot, axis=1)
        row = graph("Div", row, graph("Gather", row, pivot, axis=2))
        factors = graph("Sub", graph("Gather", system, pivot, axis=2), is_pivot)
        return graph("Sub", system, graph("Mul", factors, row))

    pivots = np.arange(classes, dtype=np.int64)[:, None]
    solved = graph.fold(system, [pivots, unit[:, :, None]], eliminate)
    solution = graph("Gather", solved, np.int64(classes), axis=2)
    return graph("Where", graph.at_most(solution, _ROUNDING), 0.0, solution)

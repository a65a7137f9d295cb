"""From decision values to labels, scores and probabilities, by the library's own rules."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper
from scipy.sparse import identity

from .._estimator import Estimator
from .graph import Graph

# These are the constants of `model/probability.rs`.
_LEAST_PROBABILITY = 1e-7
_CERTAIN = 1e3
_ROUNDING = 1e-13


def add(graph: Graph, estimator: Estimator, values: str, blueprint: Any) -> None:
    model, zero_within = estimator._fitted.model, blueprint["zero_within"]
    if model.is_multilabel():
        _add_indicators(graph, estimator, values)
    elif model.classes():
        _add_classes(graph, estimator, values)
    elif model.task() == "novelty":
        is_outlier = graph.double(graph("LessOrEqual", values, -zero_within))
        _add_label(graph, [1, -1], _sides(graph, is_outlier))
        is_zero = graph("LessOrEqual", graph("Abs", values), zero_within)
        graph.output_numbers("scores", graph("Where", is_zero, 0.0, values), 1)
    else:
        graph.output_numbers("value", _estimates(graph, values, blueprint["link"]), model.targets())


def _estimates(graph: Graph, values: str, link: Any) -> str:
    """Undoes the root or logarithm that the labels were fitted as."""
    if link["kind"] == "root":
        roots = graph("Max", values, 0.0)
        return graph("Mul", roots, roots)
    if link["kind"] == "logarithm":
        return graph("Max", graph("Sub", graph("Exp", values), float(link["shift"])), 0.0)
    return values


def _add_classes(graph: Graph, estimator: Estimator, values: str) -> None:
    model = estimator._fitted.model
    classes, calibration = model.classes(), model.calibration()
    name, scores, columns = "scores", values, len(model.intercepts())
    if calibration is not None:
        scores = _probabilities(
            graph, values, calibration, len(classes), model.is_one_against_rest()
        )
        name, columns, merits = "probabilities", len(classes), scores
        if weights := model.class_weights():
            merits = graph("Mul", scores, np.array(weights))
    elif model.is_one_against_rest():
        merits = values
    elif len(classes) == 2:
        merits = _sides(graph, _wins(graph, values))
    else:
        merits, scores = _votes(graph, values, len(classes))
        if getattr(estimator, "break_ties", False):
            merits = scores
        if getattr(estimator, "decision_function_shape", "ovr") == "ovo":
            scores = graph("Neg", values)
        else:
            columns = len(classes)
    _add_label(graph, classes, merits)
    graph.output_numbers(name, scores, columns)


def _add_indicators(graph: Graph, estimator: Estimator, values: str) -> None:
    """A 1 for each label that a row has."""
    model = estimator._fitted.model
    count, calibration = len(model.classes()), model.calibration()
    name, scores, has = "scores", values, graph("Greater", values, 0.0)
    if calibration is not None:
        name, scores = "probabilities", _sigmoids(graph, values, calibration)
        without, within = np.reshape(model.class_weights() or [1.0] * 2 * count, (count, 2)).T
        against = graph("Mul", graph("Sub", 1.0, scores), without)
        has = graph("Greater", graph("Mul", scores, within), against)
    graph.output("label", graph("Cast", has, to=TensorProto.INT64), TensorProto.INT64, count)
    graph.output_numbers(name, scores, count)


def _sides(graph: Graph, is_second: str) -> str:
    """Merits for two classes, from 1 where the second wins and 0 where it does not."""
    return graph("Mul", graph("Sub", is_second, 0.5), np.array([-1.0, 1.0]))


def _wins(graph: Graph, values: str) -> str:
    return graph.double(graph("GreaterOrEqual", values, 0.0))


def _add_label(graph: Graph, classes: list[Any], merits: str) -> None:
    """The first class with the highest merit."""
    names = np.array(classes, object if isinstance(classes[0], str) else None)
    element = TensorProto.STRING
    if names.dtype != object:
        element = helper.np_dtype_to_tensor_dtype(names.dtype)
    best = graph("ArgMax", merits, axis=1, keepdims=0)
    graph.output("label", graph("Gather", names, best), element)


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
        shares = graph("Concat", graph("Sub", 1.0, shares), shares, axis=1)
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
    diagonal = graph("Mul", graph("ReduceSum", graph("Mul", losses, losses), [2]), unit)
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
    return graph("Where", graph("LessOrEqual", solution, _ROUNDING), 0.0, solution)

"""The scikit-learn steps that `to_onnx` takes before an estimator."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    RobustScaler,
    StandardScaler,
)
from sklearn.utils.validation import check_is_fitted

from .graph import Graph

_SCALERS = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, Normalizer)


def steps(model: Any) -> list[Any]:
    """What rows pass through, with pipelines and searches opened up."""
    if isinstance(model, Pipeline):
        return [inner for _, step in model.steps for inner in steps(step)]
    if hasattr(model, "best_estimator_"):
        return steps(model.best_estimator_)
    return [] if model is None or (isinstance(model, str) and model == "passthrough") else [model]


def check(scalers: list[Any]) -> None:
    for scaler in scalers:
        if type(scaler) not in _SCALERS:
            known = ", ".join(kind.__name__ for kind in _SCALERS)
            raise ValueError(
                f"cannot export the step {type(scaler).__name__}: only {known} may come before "
                "the estimator; skl2onnx.to_onnx takes other steps"
            )
        check_is_fitted(scaler)


def scaled(graph: Graph, scaler: Any, tensor: str) -> str:
    if isinstance(scaler, Normalizer):
        norms = _norms(graph, scaler.norm, graph("Abs", tensor))
        is_tiny = graph("Less", norms, 10 * np.finfo(float).eps)
        return graph("Div", tensor, graph("Where", is_tiny, 1.0, norms))

    def apply(operator: str, operand: Any) -> None:
        nonlocal tensor
        if operand is not None:
            tensor = graph(operator, tensor, np.asarray(operand, np.float64))

    if isinstance(scaler, MinMaxScaler):
        apply("Mul", scaler.scale_)
        apply("Add", scaler.min_)
    else:
        centres = getattr(scaler, "with_mean", False)
        apply("Sub", scaler.mean_ if centres else getattr(scaler, "center_", None))
        apply("Div", scaler.scale_)
    if getattr(scaler, "clip", False):
        least, most = getattr(scaler, "feature_range", (-1, 1))
        apply("Max", least)
        apply("Min", most)
    return tensor


def _norms(graph: Graph, norm: str, sizes: str) -> str:
    """Old runtimes have no `ReduceL1` or `ReduceL2` for float64."""
    if norm == "max":
        return graph("ReduceMax", sizes, axes=[1])
    if norm == "l1":
        return graph.row_sums(sizes)
    return graph("Sqrt", graph.row_sums(graph("Mul", sizes, sizes)))

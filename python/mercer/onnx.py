"""Exporting a fitted model as an ONNX graph. It needs the extra `mercer[onnx]`."""

import json
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

try:
    from onnx import ModelProto
except ImportError as error:
    raise ImportError("mercer.onnx needs the package onnx: pip install onnx") from error

from ._estimator import Estimator
from ._onnx import inputs, kernels, outputs
from ._onnx.graph import Graph

__all__ = ["to_onnx"]


def to_onnx(model: Any, *, dtype: DTypeLike = np.float32) -> ModelProto:
    """An ONNX model that predicts as the fitted `model` does, from the same raw rows.

    `model` is one of Mercer's estimators on a vector kernel, a search over one, or a `Pipeline` of
    scikit-learn's scalers and then one. Anything else is a `ValueError` that says why.

    The input `X` has the numeric columns, as `dtype`: float32 or float64. If the model encodes
    categories, their text goes in a second input, `categories`. Columns of lists go side by side in
    `vectors`. The first output is what `predict` gives. The second is `predict_proba` if there are
    probabilities, and otherwise `decision_function`; regression has none. All arithmetic is in
    float64.
    """
    dtype = np.dtype(dtype)
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {dtype}")
    *scalers, estimator = inputs.steps(model) or [model]
    if not isinstance(estimator, Estimator):
        raise ValueError(
            f"cannot export a {type(estimator).__name__}: the model must be, or end in, one of "
            "Mercer's classifiers, regressors or OneClassSVM"
        )
    native = estimator._fitted.model
    if estimator._fitted.comparison is not None:
        raise ValueError("cannot export a callable kernel: an ONNX graph holds no Python code")
    if native.is_voted():
        raise ValueError(
            "cannot export a voted perceptron, which is not one sum over its examples; "
            "fit it with variant='averaged'"
        )
    blueprint = json.loads(native.blueprint())
    kernels.check(blueprint["kernel"], native.kernel())

    graph = Graph(dtype)
    rows = inputs.prepared_rows(graph, estimator, scalers, blueprint)
    values = kernels.decision_values(graph, native, blueprint["kernel"], rows)
    outputs.add(graph, estimator, values, blueprint)
    return graph.model(type(estimator).__name__)

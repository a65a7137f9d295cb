"""Exporting a fitted model as an ONNX graph. It needs the extra `mercer[onnx]`."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

try:
    from onnx import ModelProto, TensorProto, helper
except ImportError as error:
    raise ImportError('ONNX export needs the package onnx: pip install "mercer[onnx]"') from error

from ._estimator import Estimator
from ._onnx import outputs, pipelines
from ._onnx.graph import WholeGraph
from ._onnx.inputs import Source

__all__ = ["to_onnx"]


def to_onnx(model: Any, *, dtype: DTypeLike = np.float32) -> ModelProto:
    """An ONNX model that predicts as the fitted `model` does, from the same raw rows.

    `model` is one of Mercer's estimators on a vector kernel, a search over one, or a `Pipeline` of
    scikit-learn's scalers and then one. Anything else is a `ValueError` that says why. For other
    pipelines, and for transformers, use skl2onnx, which knows Mercer's classes.

    The input `X` has the numeric columns, as `dtype`: float32 or float64. If the model encodes
    categories, their text goes in a second input, `categories`. Columns of lists go side by side in
    `vectors`. The first output is what `predict` gives. The second is `predict_proba` if there are
    probabilities, and otherwise `decision_function`; regression has none. All arithmetic is in
    float64.
    """
    dtype = np.dtype(dtype)
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {dtype}")
    *scalers, estimator = pipelines.steps(model) or [model]
    if not isinstance(estimator, Estimator):
        raise ValueError(
            f"cannot export a {type(estimator).__name__}: the model must be, or end in, one of "
            "Mercer's classifiers, regressors or OneClassSVM; skl2onnx.to_onnx takes transformers"
        )
    pipelines.check(scalers)
    graph = WholeGraph(dtype)
    _add_outputs(graph, estimator, outputs.Outputs(graph, Source(estimator, scalers)))
    return graph.model(type(estimator).__name__)


def _add_outputs(graph: WholeGraph, estimator: Estimator, results: outputs.Outputs) -> None:
    model = estimator._fitted.model
    if model.task() == "regression":
        graph.output_numbers("value", results.estimates(), model.targets())
        return
    classes = model.classes() or outputs.INLIER_AND_OUTLIER
    if model.is_multilabel():
        graph.output("label", results.indicators(), TensorProto.INT64, len(classes))
    elif isinstance(classes[0], str):
        graph.output("label", results.labels(np.array(classes, object)), TensorProto.STRING)
    else:
        names = np.array(classes)
        graph.output("label", results.labels(names), helper.np_dtype_to_tensor_dtype(names.dtype))
    if model.calibration() is None:
        graph.output_numbers("scores", results.scores(), outputs.score_columns(estimator))
    else:
        graph.output_numbers("probabilities", results.probabilities, len(classes))

"""skl2onnx's converters for Mercer's classes.

The outputs have the names, types and shapes that skl2onnx gives scikit-learn's class of the same
name. For each class it wants three functions: to declare the outputs, to give their shapes, and to
write the operators.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from skl2onnx import get_model_alias, update_registered_converter, update_registered_parser
from skl2onnx._parse import _parse_sklearn, _parse_sklearn_classifier
from skl2onnx._supported_operators import sklearn_operator_name_map
from skl2onnx.common.data_types import (
    FloatTensorType,
    Int64TensorType,
    StringTensorType,
    guess_tensor_type,
)
from skl2onnx.common.utils_classifier import get_label_classes
from sklearn.base import TransformerMixin
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from . import maps, outputs
from .fragment import Fragment
from .inputs import Source

_CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "nocl": [True, False],
    "output_class_labels": [False, True],
    "raw_scores": [True, False],
}
_KERNEL_SVMS = ("svc", "nu-svc")
# This picks how skl2onnx computes distances for scikit-learn's classes. Ours have one way.
_DISTANCE_OPTIONS = {"optim": [None, "cdist"]}
_PROCESS_OPTIONS = {"return_std": [False, True], "return_cov": [False, True], **_DISTANCE_OPTIONS}


def register(kind: type) -> None:
    task = getattr(kind, "_task", None)
    if issubclass(kind, GridSearchCV):
        sklearn_operator_name_map[kind] = get_model_alias(GridSearchCV)
        update_registered_parser(kind, _parse_search)
    elif issubclass(kind, TransformerMixin):
        update_registered_converter(
            kind, "MercerTransformer", _shape_map, _convert_map, options=_DISTANCE_OPTIONS
        )
    elif task == "classification":
        update_registered_converter(
            kind,
            "MercerClassifier",
            _shape_classifier,
            _convert_classifier,
            parser=_parse_classifier,
            options=_CLASSIFIER_OPTIONS,
        )
    elif task == "novelty":
        update_registered_converter(kind, "MercerNovelty", _shape_novelty, _convert_novelty)
    elif getattr(kind, "_learner_name", None) == "gp":
        update_registered_converter(
            kind,
            "MercerProcess",
            _shape_regressor,
            _convert_regressor,
            parser=_parse_process,
            options=_PROCESS_OPTIONS,
        )
    elif task == "regression":
        update_registered_converter(kind, "MercerRegressor", _shape_regressor, _convert_regressor)


@contextmanager
def _writing(scope: Any, operator: Any, container: Any) -> Iterator[tuple[Fragment, Source]]:
    source = Source(operator.raw_operator, [])
    graph = Fragment(scope, operator, container, source)
    yield graph, source
    graph.hand_over()


def _shape(operator: Any, *columns: int) -> list[int | None]:
    return [operator.inputs[0].get_first_dimension(), *columns]


def _shape_numbers(operator: Any, columns: int) -> None:
    """Of the last output. A step inside one of scikit-learn's may come with no type."""
    output = operator.outputs[-1]
    declared = output.type or operator.inputs[0].type
    output.type = type(guess_tensor_type(declared))(_shape(operator, columns))


def _parse_search(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    if not hasattr(model, "best_estimator_"):
        raise ValueError("cannot export a search with no best_estimator_: fit it, with refit=True")
    if options := scope.get_options(model):
        scope.add_options(id(model.best_estimator_), options)
    return _parse_sklearn(scope, model.best_estimator_, inputs, custom_parsers=custom_parsers)


def _parse_process(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    options = scope.get_options(model)
    if options.get("return_std") or options.get("return_cov"):
        raise ValueError("cannot export return_std or return_cov: the graph has only the mean")
    operator = scope.declare_local_operator("MercerProcess", model)
    operator.inputs = inputs
    mean = scope.declare_local_variable("GPmean", guess_tensor_type(inputs[0].type))
    operator.outputs.append(mean)
    return operator.outputs


def _shape_regressor(operator: Any) -> None:
    _shape_numbers(operator, operator.raw_operator._fitted.model.targets())


def _convert_regressor(scope: Any, operator: Any, container: Any) -> None:
    with _writing(scope, operator, container) as (graph, source):
        graph.output(operator.outputs[0], outputs.Outputs(graph, source).estimates())


def _shape_map(operator: Any) -> None:
    _shape_numbers(operator, operator.raw_operator.n_components_)


def _convert_map(scope: Any, operator: Any, container: Any) -> None:
    with _writing(scope, operator, container) as (graph, source):
        graph.output(operator.outputs[0], maps.features(graph, source))


def _shape_novelty(operator: Any) -> None:
    operator.outputs[0].type = Int64TensorType(_shape(operator, 1))
    _shape_numbers(operator, 1)


def _convert_novelty(scope: Any, operator: Any, container: Any) -> None:
    with _writing(scope, operator, container) as (graph, source):
        results = outputs.Outputs(graph, source)
        graph.output(operator.outputs[0], results.labels(outputs.INLIER_AND_OUTLIER[:, None]))
        graph.output(operator.outputs[1], results.scores())


def _parse_classifier(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
    zipmap = scope.get_options(model, {"zipmap": True})["zipmap"]
    scope.add_options(id(model), {"zipmap": _can_zip(scope, model) and zipmap})
    return _parse_sklearn_classifier(scope, model, inputs, custom_parsers=custom_parsers)


def _can_zip(scope: Any, model: Any) -> bool:
    """Whether the second output may become a map from each class to its column."""
    if _is_multilabel(model) or _columns(scope, model) != len(model.classes_):
        return False
    if _is_calibrated(model):
        return True
    if model._learner_name in _KERNEL_SVMS:
        # skl2onnx goes by this parameter, whose default scikit-learn 1.9 changed from False.
        return bool(SVC().probability)
    return bool(model._learner_name != "linear")


def _shape_classifier(operator: Any) -> None:
    model, scope = operator.raw_operator, operator.scope_inst
    if _is_multilabel(model):
        operator.outputs[0].type = Int64TensorType(_shape(operator, len(model.classes_)))
    elif _class_names(scope, model).dtype == object:
        operator.outputs[0].type = StringTensorType(_shape(operator))
    else:
        operator.outputs[0].type = Int64TensorType(_shape(operator))
    if scope.get_options(model).get("zipmap") is True:
        # `ZipMap` takes no other type.
        operator.outputs[1].type = FloatTensorType()
    _shape_numbers(operator, _columns(scope, model))


def _columns(scope: Any, model: Any) -> int:
    if _gives_probabilities(scope, model):
        return len(model.classes_)
    return outputs.score_columns(model) * len(_score_signs(scope, model))


def _convert_classifier(scope: Any, operator: Any, container: Any) -> None:
    model = operator.raw_operator
    with _writing(scope, operator, container) as (graph, source):
        results = outputs.Outputs(graph, source)
        if _is_multilabel(model):
            graph.output(operator.outputs[0], results.indicators())
        else:
            graph.output(operator.outputs[0], results.labels(_class_names(scope, model)))
        if _gives_probabilities(scope, model):
            second = results.probabilities
        else:
            second = graph("Mul", results.scores(), np.array(_score_signs(scope, model)))
            if _is_asked_for_shares(scope, model):
                second = graph("Div", 1.0, graph("Add", graph("Exp", graph("Neg", second)), 1.0))
        graph.output(operator.outputs[1], second)


def _is_multilabel(model: Any) -> bool:
    return bool(model._fitted.model.is_multilabel())


def _is_calibrated(model: Any) -> bool:
    return model._fitted.model.calibration() is not None


def _gives_probabilities(scope: Any, model: Any) -> bool:
    return _is_calibrated(model) and not scope.get_options(model).get("raw_scores")


def _is_asked_for_shares(scope: Any, model: Any) -> bool:
    """`OneVsRestClassifier` skips the parser, and reads any column as a probability."""
    options = scope.get_options(model)
    return "zipmap" not in options and options.get("raw_scores") is False


def _score_signs(scope: Any, model: Any) -> list[float]:
    """The multiples of a lone score that become columns, as for scikit-learn's namesake."""
    if outputs.score_columns(model) > 1 or _is_multilabel(model):
        return [1.0]
    if scope.get_options(model).get("raw_scores") or _is_asked_for_shares(scope, model):
        return [-1.0, 1.0]
    if model._learner_name in _KERNEL_SVMS:
        return [1.0, -1.0]
    return [1.0] if model._learner_name == "linear" else [-1.0, 1.0]


def _class_names(scope: Any, model: Any) -> NDArray[Any]:
    """As text, or as int64."""
    classes = np.asarray(get_label_classes(scope, model))
    if all(isinstance(name, str) for name in classes):
        return classes.astype(object)
    whole = classes.astype(np.int64)
    if (whole != classes).any():
        raise ValueError(
            f"skl2onnx takes classes that are text or int64, which {classes[whole != classes][0]} "
            "is not; use mercer.onnx.to_onnx"
        )
    return whole

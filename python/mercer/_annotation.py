"""What a model file keeps for Python alone: JSON, which is only ever read as data."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _preparation
from ._multilabel import Form

KEY = "python"
_ATTRIBUTES = (
    "n_features_in_",
    "n_prepared_features_",
    "feature_names_in_",
    "class_weight_",
    "shape_fit_",
    "target_shape_",
)


def describe(estimator: Any, sparse: bool) -> str:
    parameters = estimator._saved_parameters()
    if isinstance(parameters.get("class_weight"), Mapping):
        # JSON would turn the keys into text.
        parameters["class_weight"] = list(parameters["class_weight"].items())
    elif isinstance(parameters.get("class_weight"), (list, tuple)):
        # The model has each label's.
        del parameters["class_weight"]
    if isinstance(parameters.get("random_state"), (np.random.RandomState, np.random.Generator)):
        # The model has the seed that was drawn from it.
        del parameters["random_state"]
    if isinstance(parameters.get("prepare"), _preparation.Preparation):
        parameters["prepare"] = _preparation.options(parameters["prepare"])
    description = {"parameters": parameters, "sparse": sparse}
    for name in _ATTRIBUTES:
        if hasattr(estimator, name):
            description[name] = getattr(estimator, name)
    if estimator._list_lengths_:
        description["list_lengths"] = list(estimator._list_lengths_.items())
    if hasattr(estimator, "classes_"):
        description["label_dtype"] = estimator.classes_.dtype.str
    if "_indicators_" in vars(estimator):
        description["indicators"] = estimator._indicators_
    return json.dumps(description, default=_plain)


def _plain(value: object) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    raise ValueError(f"a model file cannot hold the parameter value {value!r}; use pickle")


def set_known(estimator: Any, parameters: Mapping[str, Any]) -> None:
    """Sets those that the estimator has. A subclass, or a later release, may have had more."""
    known = estimator.get_params(deep=False)
    estimator.set_params(**{name: value for name, value in parameters.items() if name in known})


def restore(estimator: Any, text: str | None, path: object) -> bool:
    """Applies what `describe` gave, if anything. Returns whether the training rows were sparse."""
    try:
        return text is not None and _apply(estimator, json.loads(text))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: its Python annotation is malformed: {error}") from error


def _apply(estimator: Any, description: dict[str, Any]) -> bool:
    parameters = description["parameters"]
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    if isinstance(parameters.get("prepare"), dict):
        parameters["prepare"] = _preparation.from_options(parameters["prepare"])
    set_known(estimator, parameters)
    if "feature_names_in_" in description:
        estimator.feature_names_in_ = np.array(description["feature_names_in_"], object)
        estimator.n_features_in_ = len(estimator.feature_names_in_)
    elif "n_features_in_" in description:
        # The library names a matrix's columns, and the model needs only some of them.
        vars(estimator).pop("feature_names_in_", None)
        estimator.n_features_in_ = int(description["n_features_in_"])
    if "list_lengths" in description:
        estimator._list_lengths_ = {str(name): int(n) for name, n in description["list_lengths"]}
        estimator.n_features_in_ = int(description["n_features_in_"])
    if "n_prepared_features_" in description:
        estimator.n_prepared_features_ = int(description["n_prepared_features_"])
    for name in ("shape_fit_", "target_shape_"):
        if name in description:
            setattr(estimator, name, tuple(description[name]))
    if "indicators" in description:
        dtype, container = description["indicators"]
        estimator._indicators_ = Form(np.dtype(dtype).name, container)
        estimator.classes_ = np.arange(len(estimator.classes_))
    elif "label_dtype" in description:
        estimator.classes_ = estimator.classes_.astype(description["label_dtype"])
        estimator.class_weight_ = np.array(description.get("class_weight_", []), np.float64)
    return bool(description["sparse"])

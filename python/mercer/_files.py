"""Reading a model or a feature map as an estimator."""

from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _annotation, _preparation
from ._estimator import Estimator
from ._fitted import Fitted
from ._map_files import transformer
from ._native import FeatureMap, Model
from ._native import load as load_either


def load(path: str | PathLike[str]) -> Any:
    """The fitted estimator or transformer in a file that Python, the command line or Rust saved.

    The file holds only data: loading it runs no code from it.
    """
    model = load_either(path)
    if isinstance(model, FeatureMap):
        return transformer(model, path)
    return estimator_of(model, path)


def estimator_of(model: Model, path: str | PathLike[str]) -> Any:
    """The `path` is for messages."""
    estimator = _estimator_class(model, path)()
    estimator._recall(_parameters(model))
    estimator._describe_input(model)
    if classes := model.classes():
        estimator.classes_ = np.array(classes)
        estimator.class_weight_ = _class_weights(model)
    sparse = _annotation.restore(estimator, model.annotation(_annotation.KEY), path)
    estimator._fit = Fitted(model, sparse)
    return estimator


def _class_weights(model: Model) -> NDArray[np.float64]:
    """One for each class, or a pair for each label."""
    shape = (len(model.classes()), 2) if model.is_multilabel() else (len(model.classes()),)
    return np.reshape(model.class_weights() or np.ones(shape), shape)


def _estimator_class(model: Model, path: object) -> Any:
    """The public class that states the model's learner and task."""
    package = import_module(__name__.rpartition(".")[0])
    learner = model.learner() if model.selection() is None else "auto"
    for name in package.__all__:
        found = getattr(package, name)
        is_estimator = isinstance(found, type) and issubclass(found, Estimator)
        if is_estimator and (found._learner_name, found._task) == (learner, model.task()):
            return found
    raise ValueError(f"{path}: there is no estimator for the learner {model.learner()!r}")


def _parameters(model: Model) -> dict[str, Any]:
    """Those with which an estimator makes the same model again."""
    # What an expression leaves out, the library fills in as these do.
    parameters = {
        "gamma": "scale",
        "coef0": 0.0,
        "random_state": model.seed(),
        **model.parameters(),
    }
    parameters["prepare"] = _preparation.recalled(model)
    if (selection := model.selection()) and selection["is_metric_given"]:
        parameters["metric"] = selection["metric"]
    if model.is_balanced():
        parameters["class_weight"] = "balanced"
    elif model.class_weights() and model.is_multilabel():
        pairs = _class_weights(model).tolist()
        parameters["class_weight"] = [dict(enumerate(pair)) for pair in pairs]
    elif weights := model.class_weights():
        parameters["class_weight"] = dict(zip(model.classes(), weights, strict=True))
    return parameters

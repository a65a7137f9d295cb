"""Reading a model or a feature map as an estimator."""

from os import PathLike
from typing import Any

import numpy as np

from . import _annotation, averaging, landmark, linear, perceptron, svm
from ._fitted import Fitted
from ._map_files import transformer
from ._native import FeatureMap
from ._native import load as load_either

# By the learner, and whether it has classes.
_ESTIMATORS = {
    ("svc", True): svm.SVC,
    ("nu-svc", True): svm.NuSVC,
    ("svr", False): svm.SVR,
    ("nu-svr", False): svm.NuSVR,
    ("one-class", False): svm.OneClassSVM,
    ("landmark", True): landmark.LandmarkClassifier,
    ("landmark", False): landmark.LandmarkRegressor,
    ("perceptron", True): perceptron.KernelPerceptron,
    ("averaging", True): averaging.AveragingClassifier,
    ("linear", True): linear.LinearSVC,
    ("linear", False): linear.LinearSVR,
}
_RENAMED: dict[str, tuple[str, type]] = {
    "landmarks": ("n_landmarks", int),
    "per_class": ("n_per_class", int),
    "budget": ("budget", int),
    "bias": ("fit_intercept", bool),
    "normalize": ("normalize", bool),
}


def load(path: str | PathLike[str]) -> Any:
    """The fitted estimator or transformer in a file that Python, the command line or Rust saved.

    The file holds only data: loading it runs no code from it.
    """
    model = load_either(path)
    if isinstance(model, FeatureMap):
        return transformer(model, path)
    kind = _ESTIMATORS.get((model.learner(), bool(model.classes())))
    if kind is None:
        raise ValueError(f"{path}: there is no estimator for the learner {model.learner()!r}")
    estimator = kind()
    implied: dict[str, object] = {**model.parameters(), "kernel": model.kernel()}
    implied["probability"] = model.calibration() is not None
    if model.is_one_against_rest():
        implied["multi_class"] = "ovr"
    if implied.get("intercept_scaling") == 0:
        implied.update(fit_intercept=False, intercept_scaling=1.0)
    for name, (ours, kind_of_value) in _RENAMED.items():
        if name in model.parameters():
            implied[ours] = kind_of_value(model.parameters()[name])
    implied["variant"] = model.variant()
    _annotation.set_known(estimator, implied)
    estimator._describe_input(model)
    if classes := model.classes():
        estimator.classes_ = np.array(classes)
    sparse = _annotation.restore(estimator, model.annotation(_annotation.KEY), path)
    estimator._fit = Fitted(model, sparse)
    return estimator

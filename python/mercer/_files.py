"""Reading a model file as an estimator."""

from os import PathLike
from typing import Any

import numpy as np

from . import _annotation, svm
from ._fitted import Fitted
from ._native import Model

_ESTIMATORS = {
    "svc": svm.SVC,
    "nu-svc": svm.NuSVC,
    "svr": svm.SVR,
    "nu-svr": svm.NuSVR,
    "one-class": svm.OneClassSVM,
}


def load(path: str | PathLike[str]) -> Any:
    """The fitted estimator in a file that Python, the command line or Rust saved.

    The file holds only data: loading it runs no code from it.
    """
    model = Model.load(path)
    if model.learner() not in _ESTIMATORS:
        raise ValueError(f"{path}: there is no estimator for the learner {model.learner()!r}")
    estimator = _ESTIMATORS[model.learner()]()
    implied = {
        **model.parameters(),
        "kernel": model.kernel(),
        "probability": model.calibration() is not None,
        **({"multi_class": "ovr"} if model.is_one_against_rest() else {}),
    }
    known = estimator.get_params()
    estimator.set_params(**{name: value for name, value in implied.items() if name in known})
    estimator.n_features_in_ = model.width()
    if classes := model.classes():
        estimator.classes_ = np.array(classes)
    annotation = model.annotation(_annotation.KEY)
    try:
        sparse = annotation is not None and _annotation.restore(estimator, annotation)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path}: its Python annotation is malformed: {error}") from error
    estimator._fit = Fitted(model, sparse)
    return estimator

"""Fast, exact learning from kernels and similarity functions.

Names are loaded on first use, so that the command line need not wait for NumPy and scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._callables import Pairwise
    from ._diagnose import diagnose
    from ._explain import Explanation, explain
    from ._files import load
    from ._gram import gram
    from ._preparation import Preparation
    from .auto import AutoClassifier, AutoRegressor
    from .averaging import AveragingClassifier
    from .exceptions import IndefiniteKernelWarning
    from .features import ExplicitFeatures, LandmarkFeatures, RandomFeatures, RandomProjection
    from .gaussian_process import GaussianProcessRegressor
    from .kernel_approximation import Nystroem, RBFSampler
    from .kernel_ridge import KernelRidge
    from .landmark import LandmarkClassifier, LandmarkRegressor
    from .linear import LinearSVC, LinearSVR
    from .model_selection import GridSearchCV
    from .perceptron import KernelPerceptron
    from .svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

__all__ = [
    "SVC",
    "SVR",
    "AutoClassifier",
    "AutoRegressor",
    "AveragingClassifier",
    "Explanation",
    "ExplicitFeatures",
    "GaussianProcessRegressor",
    "GridSearchCV",
    "IndefiniteKernelWarning",
    "KernelPerceptron",
    "KernelRidge",
    "LandmarkClassifier",
    "LandmarkFeatures",
    "LandmarkRegressor",
    "LinearSVC",
    "LinearSVR",
    "NuSVC",
    "NuSVR",
    "Nystroem",
    "OneClassSVM",
    "Pairwise",
    "Preparation",
    "RBFSampler",
    "RandomFeatures",
    "RandomProjection",
    "__version__",
    "diagnose",
    "explain",
    "gram",
    "load",
]

_MODULES = {
    "AutoClassifier": "auto",
    "AutoRegressor": "auto",
    "AveragingClassifier": "averaging",
    "Explanation": "_explain",
    "ExplicitFeatures": "features",
    "GaussianProcessRegressor": "gaussian_process",
    "GridSearchCV": "model_selection",
    "IndefiniteKernelWarning": "exceptions",
    "KernelPerceptron": "perceptron",
    "KernelRidge": "kernel_ridge",
    "LandmarkClassifier": "landmark",
    "LandmarkFeatures": "features",
    "LandmarkRegressor": "landmark",
    "LinearSVC": "linear",
    "LinearSVR": "linear",
    "NuSVC": "svm",
    "NuSVR": "svm",
    "Nystroem": "kernel_approximation",
    "OneClassSVM": "svm",
    "Pairwise": "_callables",
    "Preparation": "_preparation",
    "RBFSampler": "kernel_approximation",
    "RandomFeatures": "features",
    "RandomProjection": "features",
    "SVC": "svm",
    "SVR": "svm",
    "diagnose": "_diagnose",
    "explain": "_explain",
    "gram": "_gram",
    "load": "_files",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'mercer' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f".{_MODULES[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return list(__all__)

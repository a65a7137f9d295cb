"""A saved feature map as a transformer."""

from os import PathLike
from typing import Any

from . import _annotation, _preparation
from ._native import FeatureMap
from ._transformer import CLASS_KEY, Transformer
from .decomposition import KernelPCA
from .features import ExplicitFeatures, LandmarkFeatures, RandomFeatures, RandomProjection
from .kernel_approximation import Nystroem, RBFSampler

_BY_KIND: dict[str, type[Transformer]] = {
    **dict.fromkeys(("raw", "span", "projected"), LandmarkFeatures),
    **dict.fromkeys(("fourier", "sketch"), RandomFeatures),
    **dict.fromkeys(("polynomial", "series"), ExplicitFeatures),
    "projection": RandomProjection,
    "pca": KernelPCA,
}
_BY_NAME: dict[str | None, type[Transformer]] = {"Nystroem": Nystroem, "RBFSampler": RBFSampler}


def transformer(fitted: FeatureMap, path: str | PathLike[str]) -> Transformer:
    result = _BY_NAME.get(fitted.annotation(CLASS_KEY), _BY_KIND[fitted.kind()])()
    implied: dict[str, Any] = {"kernel": fitted.kernel(), "n_components": fitted.columns()}
    implied.update(mapping=fitted.kind(), order=fitted.degree())
    if fitted.kind() == "pca":
        # The expression has its gamma.
        implied["gamma"] = "scale"
    implied["prepare"] = _preparation.recalled(fitted)
    if rows := fitted.landmark_rows():
        implied["n_landmarks"] = len(rows)
    _annotation.set_known(result, implied)
    result._describe_input(fitted)
    result._fit = fitted
    _annotation.restore(result, fitted.annotation(_annotation.KEY), path)
    if isinstance(result, LandmarkFeatures) and not rows:
        result.landmarks = result.landmarks_
    return result

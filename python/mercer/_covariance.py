"""scikit-learn's Gaussian process kernels as the library's covariance trees, and back."""

import math
from typing import Any

import numpy as np
from sklearn.gaussian_process import kernels

Tree = dict[str, Any]

_OPERATORS = {kernels.Sum: "sum", kernels.Product: "product"}
_SMOOTHNESSES = {0.5: "matern(nu=0.5)", 1.5: "matern(nu=1.5)", 2.5: "matern(nu=2.5)"}
# These stand for the bounds 0 and infinity, which have no logarithm.
_LEAST, _MOST = 1e-300, 1e300


def is_object(kernel: object) -> bool:
    return isinstance(kernel, kernels.Kernel)


def tree(kernel: Any) -> Tree:
    """A subclass may compute something else, so only the classes themselves are known."""
    kind = type(kernel)
    if kind in _OPERATORS:
        return {_OPERATORS[kind]: [tree(kernel.k1), tree(kernel.k2)]}
    if kind is kernels.ConstantKernel:
        return {"constant": _hyperparameter(kernel, "constant_value")}
    if kind is kernels.WhiteKernel:
        return {"white": _hyperparameter(kernel, "noise_level")}
    if kind is kernels.DotProduct:
        offset = {"power": [{"constant": _hyperparameter(kernel, "sigma_0")}, 2]}
        return {"sum": [offset, {"fixed": "linear"}]}
    if kind is kernels.RBF or (kind is kernels.Matern and kernel.nu == math.inf):
        return {"radial": {"kernel": "rbf", "lengths": _hyperparameters(kernel, "length_scale")}}
    if kind is kernels.Matern:
        if kernel.nu not in _SMOOTHNESSES:
            raise ValueError(f"Matern's nu must be 0.5, 1.5, 2.5 or inf, but is {kernel.nu!r}")
        lengths = _hyperparameters(kernel, "length_scale")
        return {"radial": {"kernel": _SMOOTHNESSES[kernel.nu], "lengths": lengths}}
    if kind is kernels.Exponentiation:
        if kernel.exponent not in range(1, 100):
            raise ValueError(f"an exponent must be a whole number from 1 to 99, in {kernel!r}")
        return {"power": [tree(kernel.kernel), int(kernel.exponent)]}
    raise ValueError(
        f"the kernel {kind.__name__} is not supported: use ConstantKernel, WhiteKernel, RBF, "
        "Matern and DotProduct with their sums and products, or an expression. To keep its "
        "parameters fixed, pass it as a function: kernel=lambda A, B: kernel(A, B)"
    )


def _hyperparameter(kernel: Any, name: str) -> Tree:
    first, *others = _hyperparameters(kernel, name)
    if others:
        raise ValueError(f"{name} must be one number, but is {getattr(kernel, name)!r}")
    return first


def _hyperparameters(kernel: Any, name: str) -> list[Tree]:
    values = np.ravel(np.asarray(getattr(kernel, name), np.float64))
    if not (values.size and np.isfinite(values).all()):
        raise ValueError(f"{name} must be finite, but is {getattr(kernel, name)!r}")
    bounds = getattr(kernel, f"{name}_bounds")
    if isinstance(bounds, str) and bounds == "fixed":
        return [{"value": value, "bounds": None} for value in values.tolist()]
    is_shaped = np.shape(bounds) in ((2,), (1, 2), (len(values), 2))
    if not (is_shaped and (np.asarray(bounds, np.float64) >= 0).all()):
        raise ValueError(f"{name}_bounds must be 'fixed' or pairs of numbers, but is {bounds!r}")
    pairs = np.broadcast_to(np.clip(bounds, _LEAST, _MOST), (len(values), 2)).tolist()
    return [
        {"value": value, "bounds": pair} for value, pair in zip(values.tolist(), pairs, strict=True)
    ]


def kernel_object(covariance: Tree) -> Any:
    """The inverse of `tree`."""
    ((kind, parts),) = covariance.items()
    if kind == "sum" and "fixed" in parts[1]:
        return kernels.DotProduct(*_arguments([parts[0]["power"][0]["constant"]]))
    if kind in ("sum", "product"):
        return (kernels.Sum if kind == "sum" else kernels.Product)(*map(kernel_object, parts))
    if kind == "power":
        return kernels.Exponentiation(kernel_object(parts[0]), parts[1])
    if kind == "constant":
        return kernels.ConstantKernel(*_arguments([parts]))
    if kind == "white":
        return kernels.WhiteKernel(*_arguments([parts]))
    for nu in _SMOOTHNESSES:
        if f"nu={nu}" in parts["kernel"]:
            return kernels.Matern(*_arguments(parts["lengths"]), nu=nu)
    return kernels.RBF(*_arguments(parts["lengths"]))


def _arguments(hyperparameters: list[Tree]) -> tuple[Any, Any]:
    values = [each["value"] for each in hyperparameters]
    value = values[0] if len(values) == 1 else np.array(values)
    if hyperparameters[0]["bounds"] is None:
        return value, "fixed"
    pairs = [tuple(each["bounds"]) for each in hyperparameters]
    return value, pairs[0] if len(set(pairs)) == 1 else np.array(pairs)

"""A feature map as operators. `features/transform.rs` has the library's own."""

import itertools
import math
from typing import Any

import numpy as np
from scipy.special import gammaln

from .._native import FeatureMap
from . import inputs, kernels
from .graph import Graph, check_size


def features(graph: Graph, source: inputs.Source) -> str:
    """What `transform` gives."""
    fitted, tree = source.owner._map, source.blueprint["kernel"]
    kernels.check(tree, fitted.kernel())
    rows, kind, columns = inputs.prepared_rows(graph, source), fitted.kind(), fitted.columns()
    if kind in ("polynomial", "series"):
        return _monomials(graph, fitted, rows.tensor, source.blueprint["family"])
    tensor = rows.tensor
    if kind in ("raw", "span", "projected", "pca"):
        tensor = kernels.landmark_values(graph, fitted, tree, rows)
    if kind != "raw":
        tensor = graph("MatMul", tensor, fitted.weights().reshape(-1, columns * fitted.degree()))
    if kind == "fourier":
        # Old runtimes have only the sine for float64.
        tensor = graph("Sin", graph("Add", tensor, fitted.offsets() + np.pi / 2))
        return graph("Mul", tensor, np.full(columns, np.sqrt(2 / columns)))
    if len(fitted.offsets()):
        tensor = graph("Add", tensor, fitted.offsets())
    if kind == "sketch":
        factors = np.arange(fitted.degree() * columns).reshape(-1, columns)
        return _products(graph, tensor, factors, np.full(columns, columns**-0.5))
    return tensor


def _products(graph: Graph, matrix: str, factors: Any, weights: Any) -> str:
    """The `weights`, times the columns of `matrix` that each row of `factors` picks."""
    product = graph.constant(weights)
    for places in factors:
        product = graph("Mul", product, graph.columns(matrix, places.astype(np.int64)))
    return product


def _monomials(graph: Graph, fitted: FeatureMap, rows: str, family: Any) -> str:
    """The weighted monomials of `features/monomials.rs`, in its order."""
    width, highest, gamma = fitted.width(), fitted.degree(), family["gamma"]
    coef0, slots = family.get("coef0"), max(highest, 1)
    check_size(fitted.columns() * slots)
    factors, weights = [], []
    for degree in [highest] if coef0 == 0 else range(highest + 1):
        monomials = list(itertools.combinations_with_replacement(range(width), degree))
        chosen = np.array(monomials, np.int64).reshape(len(monomials), degree)
        # log α! sums the logarithm of each factor's count among those up to it.
        counts = (np.sum(chosen[:, : at + 1] == chosen[:, [at]], axis=1) for at in range(degree))
        log_factorials = sum(map(np.log, counts), np.zeros(len(chosen)))
        if coef0 is None:
            weight = (2 * gamma) ** (degree / 2) * np.exp(-log_factorials / 2)
        else:
            left = highest - degree
            weight = np.exp((gammaln(highest + 1) - gammaln(left + 1) - log_factorials) / 2)
            weight *= math.pow(gamma, degree / 2) * math.pow(coef0, left / 2)
        weights.append(weight)
        # A monomial of a low degree is filled up with a column of ones.
        factors.append(np.pad(chosen, [(0, 0), (0, slots - degree)], constant_values=width))
    padded = graph("Pad", rows, [0, 0, 0, 1], 1.0)
    products = _products(graph, padded, np.concatenate(factors).T, np.concatenate(weights))
    if coef0 is not None:
        return products
    exponents = graph.row_sums(graph("Mul", graph("Mul", rows, rows), np.full(width, -gamma)))
    return graph("Mul", products, graph("Exp", exponents))

"""What a fitted estimator says about itself and about some rows, as plain values."""

import numpy as np
from scipy.sparse import issparse

METHODS = ("predict", "decision_function", "predict_proba", "score_samples", "transform")


def shared_letters(A, B):
    """A caller's own kernel, which a pickle names."""
    return np.array([[len(set(a) & set(b)) for b in B] for a in A], float)


def answers(model, X):
    return {name: getattr(model, name)(X) for name in METHODS if hasattr(model, name)}


def fitted_attributes(model):
    """Those that are numbers, text or arrays."""
    found = {}
    for name in dir(model):
        if name[0] != "_" and name[-1] == "_":
            value = getattr(model, name, None)
            value = value.toarray() if issparse(value) else value
            if isinstance(value, int | float | str | np.generic | np.ndarray):
                found[name] = value
    return found


def plain_parameters(model):
    parameters = model.get_params().items()
    return {name: repr(value) for name, value in parameters if " at 0x" not in repr(value)}

"""Checks on the types of parameters. The library checks the ranges of those it knows by name."""

import math
import os
from numbers import Integral, Real
from typing import Any

import joblib
import numpy as np

from ._native import Kernel, Runtime


def invalid(name: str, value: object, expected: str) -> ValueError:
    return ValueError(f"{name} must be {expected}, but is {value!r}")


def number(name: str, value: Any) -> float:
    if not isinstance(value, (float, int, Real)):
        raise invalid(name, value, "a number")
    return float(value)


def positive(name: str, value: Any) -> float:
    if not 0 < number(name, value) < math.inf:
        raise invalid(name, value, "a finite number above 0")
    return float(value)


def integer(name: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    if not (isinstance(value, (int, Integral)) and least <= int(value) <= most):
        raise invalid(name, value, f"an integer from {least} to {most}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not (isinstance(value, (int, np.bool_, np.integer)) and value in (0, 1)):
        raise invalid(name, value, "True or False")
    return bool(value)


def choice(name: str, value: Any, *options: str) -> str:
    if not (isinstance(value, str) and value in options):
        raise invalid(name, value, " or ".join(map(repr, options)))
    return value


def threads(n_jobs: Any) -> int:
    """The number of threads, where 0 is one for each core."""
    if n_jobs is None:
        # joblib sets this in its workers, to share out the cores. Any further entries are for
        # nested regions.
        limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        return min(int(limit), os.cpu_count() or 1) if limit.isdecimal() else 0
    count = integer("n_jobs", n_jobs, -1024, 1024)
    if count == 0:
        raise invalid("n_jobs", n_jobs, "None, a number of threads, or negative")
    return count if count > 0 else max(int(joblib.cpu_count()) + 1 + count, 1)


def seconds(time_limit: Any) -> float | None:
    if time_limit is not None and not number("time_limit", time_limit) >= 0:
        raise invalid("time_limit", time_limit, "None or a number of seconds")
    return None if time_limit is None else float(time_limit)


def seed(random_state: Any) -> int:
    if random_state is None:
        return 0
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return integer("random_state", random_state, 0, 2**64 - 1)


def runtime(n_jobs: Any, random_state: Any = None) -> Runtime:
    """For a call that has no budget or time limit of its own."""
    return Runtime(threads(n_jobs), seed=seed(random_state))


def kernel(estimator: Any) -> Kernel:
    """An estimator's kernel, with its `gamma`, `degree` and `coef0` as `SVC` takes them."""
    if callable(estimator.kernel):
        return Kernel("precomputed")
    gamma = estimator.gamma
    if not isinstance(gamma, str):
        gamma = number("gamma", gamma)
    elif gamma == "scale":
        gamma = None
    elif gamma == "auto":
        if not hasattr(estimator, "n_features_in_"):
            raise invalid("gamma", gamma, "a number or 'scale' for strings and series")
        gamma = 1 / width(estimator)
    else:
        raise invalid("gamma", gamma, "a number, 'scale' or 'auto'")
    degree = integer("degree", estimator.degree, 0, 2**32 - 1)
    return Kernel(expression(estimator.kernel), gamma, degree, number("coef0", estimator.coef0))


def width(estimator: Any) -> int:
    """How many numbers of each row the kernel sees."""
    return int(getattr(estimator, "n_prepared_features_", 0) or estimator.n_features_in_)


def reads(estimator: Any) -> Any:
    """What an estimator's kernel compares, or the kernel itself if it is the caller's own."""
    kernel = getattr(estimator, "kernel", "linear")
    return id(kernel) if callable(kernel) else Kernel(expression(kernel)).input()


def is_precomputed(kernel: Any) -> bool:
    try:
        return isinstance(kernel, str) and Kernel(kernel).input() == "matrix"
    except ValueError:
        # `fit` reports it.
        return False


def expression(kernel: Any) -> str:
    if not isinstance(kernel, str):
        raise invalid("kernel", kernel, "a name, an expression or a callable")
    # The name in scikit-learn's pairwise kernels.
    return "poly" if kernel == "polynomial" else kernel


_METRICS = ("accuracy", "balanced-accuracy", "f1", "auc", "log-loss", "r2", "rmse", "mae")
_SCORERS = {
    "roc_auc": "auc",
    "neg_log_loss": "log-loss",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}


def metric(value: Any) -> str | None:
    """A metric as the library spells it. scikit-learn's names for them will do too."""
    if value is None:
        return None
    name = _SCORERS.get(value, value.replace("_", "-")) if isinstance(value, str) else value
    return choice("metric", name, *_METRICS)

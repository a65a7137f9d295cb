"""The manual's lists of the scikit-learn names that Mercer has and lacks."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import mercer
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import kernels
from sklearn.metrics import pairwise
from sklearn.utils.discovery import all_estimators

PAGE = (Path(__file__).parent.parent / "docs" / "python.md").read_text(encoding="utf-8")
SECTION = PAGE.partition("\n## scikit-learn's names\n")[2].partition("\n## ")[0]
# Each table's rows, and the code in each of their cells.
CLASSES, INSTEAD, FUNCTIONS = (
    [
        [re.findall("`(.*?)`", cell) for cell in row.split("|")[1:-1]]
        for row in table.splitlines()[2:]
    ]
    for table in re.findall(r"(?:^\|.*\n)+", SECTION, re.MULTILINE)
)
MODULES = {module: (has, lacks) for (module,), has, lacks in CLASSES}
COVARIANCES = "gaussian_process.kernels"
X = np.random.default_rng(0).random((12, 3))


@pytest.mark.parametrize("module", [module for module in MODULES if module != COVARIANCES])
def test_a_module(module):
    (has, lacks), theirs = MODULES[module], import_module(f"sklearn.{module}")
    for name in has:
        ours = getattr(import_module(f"mercer.{module}"), name)
        assert ours is getattr(mercer, name)
        assert set(inspect.signature(getattr(theirs, name)).parameters) <= set(
            inspect.signature(ours).parameters
        )
    for name in lacks:
        assert hasattr(theirs, name) and not hasattr(mercer, name)


def test_no_estimator_is_left_out():
    whole = ("svm", "kernel_approximation", "kernel_ridge", "gaussian_process", "random_projection")
    for name, kind in all_estimators():
        module = kind.__module__.split(".")[1]
        if module in whole or hasattr(mercer, name):
            assert name in sum(MODULES[module], [])


def test_gaussian_process_kernels():
    has, lacks = MODULES[COVARIANCES]
    radial = kernels.RBF()
    parts = {"Exponentiation": (radial, 2), "CompoundKernel": ([radial],)}
    parts |= dict.fromkeys(["Sum", "Product"], (radial, radial))
    concrete = {
        name
        for name, kind in inspect.getmembers(kernels, inspect.isclass)
        if issubclass(kind, kernels.Kernel) and not inspect.isabstract(kind)
    }
    assert concrete == {*has, *lacks}
    for name in concrete:
        kernel = getattr(kernels, name)(*parts.get(name, ()))
        model = mercer.GaussianProcessRegressor(kernel, alpha=0.1, optimizer=None)
        if name in has:
            assert np.isfinite(model.fit(X, X[:, 0]).predict(X)).all()
        else:
            with pytest.raises(ValueError, match="not supported"):
                model.fit(X, X[:, 0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_what_stands_in():
    lacking = {name for _, lacks in MODULES.values() for name in lacks}
    for names, calls in INSTEAD:
        assert set(names) <= lacking
        for call in calls:
            assert eval(f"mercer.{call}").fit(X, np.arange(12) % 2).n_features_in_ == 3


def test_pairwise_kernels():
    functions = {function.__name__ for function in pairwise.kernel_metrics().values()}
    assert functions == {name for (name,), _ in FUNCTIONS}
    for (name,), expressions in FUNCTIONS:
        for expression in expressions:
            found = mercer.gram(expression.replace("1/d", "1/3"), X)
            assert_allclose(found, getattr(pairwise, name)(X), rtol=1e-12)

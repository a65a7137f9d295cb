"""What the package promises: every public name is listed, and documented."""

import importlib
import inspect
import pkgutil

import mercer
import pytest

MODULES = [one.name for one in pkgutil.iter_modules(mercer.__path__) if one.name[0] != "_"]
# Each needs a library that is not installed with Mercer.
OPTIONAL = {"dask", "onnx"}


def is_ours(value):
    return getattr(value, "__module__", "").startswith("mercer")


@pytest.mark.parametrize("name", MODULES)
def test_a_module_lists_all_that_it_defines(name):
    module = importlib.import_module(f"mercer.{name}")
    defined = {
        key
        for key, value in vars(module).items()
        if key[0] != "_" and getattr(value, "__module__", None) == module.__name__
    }
    assert defined <= set(module.__all__)
    assert name in OPTIONAL or set(module.__all__) <= set(mercer.__all__)


@pytest.mark.parametrize("name", [name for name in mercer.__all__ if name[0] != "_"])
def test_a_name_and_its_members_are_documented(name):
    value = getattr(mercer, name)
    assert value.__doc__
    for key, member in inspect.getmembers(value):
        if key[0] != "_" and is_ours(getattr(member, "fget", member)):
            assert inspect.getdoc(member), key

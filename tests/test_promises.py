"""Programs written for release 0.1.0 keep working, and what it saved still opens, whole."""

import json
import lzma
import pickle
import re
from pathlib import Path

import mercer
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from released import behaviour, interface
from sklearn.base import clone

RECORD = Path(__file__).parent / "released" / "0.1.0"
SHELL = json.loads((RECORD / "shell.json").read_text())


def unpickled(name):
    return pickle.loads(lzma.decompress((RECORD / f"{name}.pickle.xz").read_bytes()))


CASES = unpickled("estimators")


def takes_every_call(old, new):
    """Whether parameters are unchanged, but for optional ones that shift no other."""
    positional = [[one for one in side if ": positional" in one] for side in (old, new)]
    added = set(new) - set(old)
    return (
        set(old) <= set(new)
        and positional[1][: len(positional[0])] == positional[0]
        and all(" = " in one or ": var_" in one for one in added)
    )


def test_a_changed_signature_is_noticed():
    def accepts(function):
        return takes_every_call(*map(interface.parameters, (lambda a, b=1: None, function)))

    assert accepts(lambda a, b=1, c=2, *, d=3: None)
    assert not accepts(lambda a, c=2, b=1: None)
    assert not accepts(lambda a, b=2: None)
    assert not accepts(lambda a, *, b=1: None)
    assert not accepts(lambda a, b=1, *, c: None)


def test_python_keeps_every_name_and_signature():
    released, today = json.loads((RECORD / "python.json").read_text()), interface.python()
    assert sorted(released.keys() - today.keys()) == []
    changed = {
        name: (old, today[name])
        for name, old in released.items()
        if old is not None and not takes_every_call(old, today[name] or [])
    }
    assert changed == {}


def is_accepted(*words):
    """The parser complains of a bad word before it comes to `--help`."""
    return interface.run(*words, "--help").returncode == 0


@pytest.mark.parametrize("command", sorted({name.split()[0] for name in SHELL}))
def test_the_shell_keeps_every_flag(command):
    today = interface.flags(command)
    released = {name.split()[1]: old for name, old in SHELL.items() if name.split()[0] == command}
    assert released.keys() <= today.keys()
    for flag, old in released.items():
        new = today[flag]
        assert new["takes_value"] == old["takes_value"], flag
        # A default that is described in a phrase may be described in other words.
        if old["default"] and " " not in old["default"]:
            assert re.split("[;,]", new["default"] or "")[0] == old["default"], flag
        unlisted = set(old["choices"]) - set(new["choices"])
        assert all(is_accepted(command, flag, choice) for choice in unlisted), flag


def test_the_shell_keeps_the_spellings_that_its_help_leaves_out():
    assert not is_accepted("train", "--loss", "epsilon")
    assert is_accepted("train", "--folds", "3", "--scoring", "accuracy", "-C", "2")
    assert is_accepted("train", "--loss", "epsilon-insensitive")
    assert is_accepted("train", "--loss", "squared-epsilon-insensitive")


def assert_same(found, expected):
    for name, value in expected.items():
        if np.asarray(value).dtype.kind == "f":
            # The record may have been made at another CPU level.
            assert_allclose(found[name], value, rtol=1e-9, atol=1e-10, err_msg=name, strict=True)
        else:
            assert_array_equal(found[name], value, name, strict=True)


def assert_as_recorded(model, X, expected):
    assert type(model).__name__ == expected["class"]
    assert_same(behaviour.answers(model, X), expected["answers"])
    assert_same(behaviour.fitted_attributes(model), expected["attributes"])
    assert expected["parameters"].items() <= behaviour.plain_parameters(model).items()


@pytest.mark.parametrize("name", CASES)
def test_a_released_pickle_opens_whole(name):
    case = CASES[name]
    data, expected = case["pickle"]
    model = pickle.loads(data)
    assert_as_recorded(model, case["X"], expected)
    assert_as_recorded(pickle.loads(pickle.dumps(model)), case["X"], expected)


@pytest.mark.parametrize("name", [name for name in CASES if "file" in CASES[name]])
def test_a_released_file_opens_whole_and_a_pickle_saves_its_like(name, tmp_path):
    case, path = CASES[name], tmp_path / "model"
    data, expected = case["file"]
    path.write_bytes(data)
    assert_as_recorded(mercer.load(path), case["X"], expected)
    pickle.loads(case["pickle"][0]).save(path)
    assert_as_recorded(mercer.load(path), case["X"], expected)


@pytest.mark.parametrize("name", CASES)
@pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")
def test_a_released_pickle_can_be_fitted(name):
    case = CASES[name]
    fresh, again = pickle.loads(case["unfitted"]), clone(pickle.loads(case["pickle"][0]))
    answers = [behaviour.answers(m.fit(case["X"], case["y"]), case["X"]) for m in (fresh, again)]
    assert answers[0].keys() == case["pickle"][1]["answers"].keys()
    assert_same(*answers)


def test_released_reports_open():
    reports = unpickled("reports")
    assert reports[0].rank == 1 and "rbf" in reports.to_html()

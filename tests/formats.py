"""Seeing how the command reads a file."""

import json

import numpy as np
from test_command import command


def succeeds(*arguments):
    result = command(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def similarities(path, *flags, kernel="linear"):
    """Of each row to each, which every feature bears on."""
    result = succeeds("gram", path, "--kernel", kernel, "--json", *flags)
    return np.array(json.loads(result.stdout)["matrix"])


def remarks(path, *flags):
    return succeeds("gram", path, *flags).stderr


def cells(path, column, *flags):
    """A column as text. The file must have numbers under `x`, which a model then takes."""
    model, rows = path.parent / "x.model", path.parent / "x.csv"
    if not model.exists():
        rows.write_text("x,outcome\n1,a\n2,b\n3,b\n")
        succeeds("train", rows, "-o", model)
    printed = succeeds("predict", model, path, "--id", column, "--json", *flags).stdout
    return json.loads(printed)["ids"]


def refusal(path, *flags):
    result = command("gram", path, *flags)
    assert result.returncode == 2 and "panicked" not in result.stderr, result.stderr
    return result.stderr

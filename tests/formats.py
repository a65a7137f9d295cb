"""Seeing how the command reads a file."""

import numpy as np
from shell import refused, reported, succeeds


def similarities(path, *flags, kernel="linear"):
    """Of each row to each, which every feature bears on."""
    return np.array(reported("gram", path, "--kernel", kernel, *flags)["matrix"])


def remarks(path, *flags):
    return succeeds("gram", path, *flags).stderr


def cells(path, column, *flags):
    """A column as text. The file must have numbers under `x`, which a model then takes."""
    model, rows = path.parent / "x.model", path.parent / "x.csv"
    if not model.exists():
        rows.write_text("x,outcome\n1,a\n2,b\n3,b\n")
        succeeds("train", rows, "-o", model)
    return reported("predict", model, path, "--id", column, *flags)["ids"]


def refusal(path, *flags):
    return refused("gram", path, *flags)

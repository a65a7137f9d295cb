"""The `mercer` command. It imports neither NumPy nor scikit-learn, which take seconds to load."""

import sys

from ._native import Model, run_command


def main() -> int:
    # The program's name is kept, as a link named svm-train selects that command.
    return run_command(sys.argv)


def write_onnx(model: Model, dtype: str) -> bytes:
    """The command calls this for `export --format onnx`, and prints any exception."""
    # This comes first, so that a missing extra is reported at once.
    from .onnx import to_onnx  # isort: skip
    from ._files import estimator_of

    return bytes(to_onnx(estimator_of(model, "the model"), dtype=dtype).SerializeToString())


if __name__ == "__main__":
    sys.exit(run_command(["mercer", *sys.argv[1:]]))

"""The `mercer` command. It imports neither NumPy nor scikit-learn, which take seconds to load."""

import sys

from ._native import run_command


def main() -> int:
    # The program's name is kept, as a link named svm-train selects that command.
    return run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(run_command(["mercer", *sys.argv[1:]]))

"""Running the command, and writing rows for it."""

import json
import subprocess
import sys

import numpy as np
from sklearn.datasets import dump_svmlight_file

MERCER = [sys.executable, "-m", "mercer"]


def command(*arguments, stdin=None):
    """`stdin` is bytes, which may be compressed. The outputs are text."""
    result = subprocess.run([*MERCER, *map(str, arguments)], capture_output=True, input=stdin)
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def succeeds(*arguments):
    result = command(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def reported(*arguments):
    """What it prints with `--json`."""
    return json.loads(succeeds(*arguments, "--json").stdout)


def refused(*arguments):
    """Its message."""
    result = command(*arguments)
    assert result.returncode == 2 and "panicked" not in result.stderr, result.stderr
    return result.stderr


def write_libsvm(path, X, y):
    dump_svmlight_file(X, np.ones(len(X)) if y is None else y, str(path), zero_based=False)
    return path

"""Installs a wheel, a source distribution or a git URL in a new environment, and uses it there.

Usage: python scripts/check_package.py PACKAGE
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

IN_PYTHON = """
from importlib.metadata import files
from sklearn.datasets import load_svmlight_file
import mercer

shipped = {file.name: file for file in files("mercer")}
assert {"py.typed", "_native.pyi", "LICENSE-MIT", "LICENSE-APACHE"} <= set(shipped), shipped
notices = shipped["LICENSE-THIRD-PARTY"].read_text(encoding="utf-8")
assert all(name in notices for name in ("pyo3", "XZ Utils", "Zstandard")), notices
for name in mercer.__all__:
    getattr(mercer, name)

training, test = (load_svmlight_file(f"rings.{part}.svm") for part in ("train", "test"))
assert mercer.SVC().fit(*training).score(*test) > 0.9
assert mercer.load("model").score(*test) > 0.9
"""


def check(package: str, directory: Path) -> None:
    venv.create(directory / "environment", with_pip=True)
    programs = directory / "environment" / ("Scripts" if os.name == "nt" else "bin")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(program: str, *arguments: str) -> bytes:
        line = [str(programs / program), *arguments]
        return subprocess.check_output(line, cwd=directory, env=variables)

    run("python", "-m", "pip", "install", "--quiet", "--no-compile", package)
    run("mercer", "example", "rings")
    files = ["rings.train.svm", "--test", "rings.test.svm", "-o", "model"]
    report = run("mercer", "train", *files, "--json")
    assert json.loads(report)["accuracy"] > 0.9, report
    for shell in ("bash", "elvish", "fish", "powershell", "zsh"):
        assert b"predict" in run("mercer", "completions", shell), shell
    run("python", "-c", IN_PYTHON)

    export = ["export", "model", "--format", "onnx"]
    refusal = subprocess.run(
        [programs / "mercer", *export], cwd=directory, env=variables, capture_output=True
    )
    assert refusal.returncode == 2 and b"mercer[onnx]" in refusal.stderr, refusal
    run("python", "-m", "pip", "install", "--quiet", "--no-compile", "onnx")
    assert b"MatMul" in run("mercer", *export)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    given = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        check(given if "://" in given else str(Path(given).resolve()), Path(scratch))
    print(f"{given} works")

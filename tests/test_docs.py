"""The manual's `python` and `sh` examples, each page's run in order in a directory of its own.

Commands that install or take long are fenced as `shell`. Rust examples run as doctests.
"""

import gzip
import lzma
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from problems import blobs, rbf
from shell import write_libsvm

ROOT = Path(__file__).parent.parent
ALL = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# `test_dask.py` runs its examples, on a cluster.
ELSEWHERE = {"dask.md"}


def examples(page):
    text = page.read_text(encoding="utf-8")
    return re.findall(r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def readers_data():
    """Writes stand-ins for the files that a reader would bring, and returns their variables."""
    X, y = blobs(60)
    peptides = ["".join("ACGT"[int(abs(value)) % 4] for value in row * 3) for row in X]
    rows = "".join(f"{at},{label},{X[at, 0]},{X[at, 1]}\n" for at, label in enumerate(y))
    Path("penguins.csv").write_text("id,species,bill,mass\n" + rows)
    for name in ("titanic.csv", "new.csv"):
        Path(name).write_text("PassengerId,Survived,Age,Fare\n" + rows)
    Path("peptides.tsv").write_text("".join(map("{}\t{}\n".format, y, peptides)))
    for name in ("train", "test"):
        write_libsvm(name, X, y)
    Path("huge.svm.xz").write_bytes(lzma.compress(Path("train").read_bytes()))
    Path("huge.csv.gz").write_bytes(gzip.compress(Path("penguins.csv").read_bytes()))
    for matrix, labels in (("similarity.npy", "labels.txt"), ("test.npy", "test-labels.txt")):
        np.save(matrix, rbf(X, X))
        np.savetxt(labels, y, "%d")
    return {"X": X, "y": y, "peptides": peptides}


@pytest.mark.parametrize(
    "page",
    [page for page in ALL if examples(page) and page.name not in ELSEWHERE],
    ids=lambda page: page.name,
)
@pytest.mark.filterwarnings("ignore")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "__main__", **readers_data()}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        else:
            subprocess.run(["sh", "-ec", code], check=True)


@pytest.mark.parametrize("page", ALL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"`+[^`]*`+", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]

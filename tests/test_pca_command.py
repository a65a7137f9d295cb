"""`mercer embed --pca`, and its page in a browser."""

import json
import re

import mercer
import numpy as np
import pandas as pd
import pytest
from browser import MARKUP, needs_browser, shown
from numpy.testing import assert_allclose
from problems import blobs, rbf
from shell import command, succeeds, write_libsvm
from sklearn.datasets import load_svmlight_file
from sklearn.decomposition import KernelPCA

RBF = ("--kernel", "rbf(gamma=0.3)")


def dots(page):
    """Each dot's x, y, colour and title."""
    pattern = r'<circle cx="(.*?)" cy="(.*?)" r=".*?" fill="(.*?)"><title>(.*?)</title>'
    return re.findall(pattern, page.read_text())


def key(page):
    return re.findall(r'<i style="background:(.*?)"></i>(.*?)</span>', page.read_text())


def test_the_components_are_scikit_learns_and_the_map_goes_anywhere(tmp_path):
    X, y = blobs(400)
    data, saved, out = write_libsvm(tmp_path / "data", X, y), tmp_path / "map", tmp_path / "out.svm"
    result = succeeds("embed", data, "--pca", 2, *RBF, "--save-map", saved, "-o", out, "--json")
    peer = KernelPCA(2, kernel="rbf", gamma=0.3).fit(X)
    Z, labels = load_svmlight_file(out)
    assert_allclose(Z.toarray(), peer.transform(X), atol=1e-6)
    assert_allclose(labels, y)
    for report in map(json.loads, (result.stdout, command("inspect", saved, "--json").stdout)):
        assert_allclose(report["eigenvalues"], peer.eigenvalues_)
        assert_allclose(report["variance_shares"], peer.eigenvalues_ / 400 / (1 - rbf(X, X).mean()))
    new = write_libsvm(tmp_path / "new", X[:9] + 1, y[:9])
    header, *lines = succeeds("embed", new, "--map", saved, "--header").stdout.splitlines()
    assert header == "pca0,pca1"
    assert_allclose(np.loadtxt(lines, delimiter=","), peer.transform(X[:9] + 1), atol=1e-6)
    assert_allclose(mercer.load(saved).transform(X), peer.transform(X), atol=1e-6)
    succeeds("embed", new, "--map", saved, "--html", tmp_path / "page.html")
    assert len(dots(tmp_path / "page.html")) == 9


def test_each_dot_lies_at_its_row_and_has_the_colour_of_its_label(tmp_path):
    X, y = blobs(90, classes=3)
    data, page, out = tmp_path / "data.csv", tmp_path / "page.html", tmp_path / "out.npy"
    kinds = np.array(["a", "b", ""])[y]
    frame = pd.DataFrame(X, columns=list("pqrs")).assign(kind=kinds)
    frame.to_csv(data, index=False)
    succeeds("embed", data, "--pca", 2, *RBF, "--label", "kind", "--html", page, "-o", out)
    expected = mercer.KernelPCA(2, kernel=RBF[1], prepare=True).fit_transform(frame[list("pqrs")])
    assert_allclose(np.load(out), expected, atol=1e-9)
    names = {colour: name for colour, name in key(page)}
    assert list(names.values()) == ["a (30)", "b (30)", "no label (30)"]
    drawn = sorted(dots(page), key=lambda dot: int(re.search(r"\d+", dot[3])[0]))
    assert [names[dot[2]] for dot in drawn] == [f"{kind or 'no label'} (30)" for kind in kinds]
    places = np.array([dot[:2] for dot in drawn], float) * [1, -1]
    assert all(np.corrcoef(places[:, at], expected[:, at])[0, 1] > 0.9999 for at in (0, 1))


def test_quantities_many_classes_and_many_rows_stay_legible(tmp_path):
    X, page = blobs(6000)[0], tmp_path / "page.html"
    succeeds(
        "embed", write_libsvm(tmp_path / "data", X, np.arange(6000) / 2), "--pca", 1, "--html", page
    )
    assert [name for _, name in key(page)][::5] == ["0 to 499.5 (1000)", "2500 to 2999.5 (1000)"]
    assert len(dots(page)) <= 4000 and "of the 6000 rows" in page.read_text()
    succeeds(
        "embed",
        write_libsvm(tmp_path / "data", X[:300], np.arange(300) % 15),
        "--pca",
        4,
        "--html",
        page,
    )
    assert len(dots(page)) == 600 and len(set(key(page))) == len(dict(key(page))) == 13
    assert key(page)[-1][1] == "3 other classes (60)"


def test_negative_eigenvalues_are_reported_in_the_terminal_and_the_page(tmp_path):
    matrix, page = tmp_path / "matrix.npy", tmp_path / "page.html"
    np.save(matrix, np.diag([3.0, 2, 1, -1, -2]))
    result = succeeds("embed", matrix, "--pca", 9, "--kernel", "precomputed", "--html", page)
    assert "only 5 rows" in result.stderr and "--label COLUMN" in page.read_text()
    assert "were left out" in result.stderr and "were left out" in page.read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--pca 0", "at least 1"),
        ("--pca 2 --landmarks 5", "cannot be used with"),
        ("--pca 2 --mapping raw", "cannot be used with"),
        ("--html {out}", "give --pca"),
        ("--pca 2 --html {out} -o {out}", "must differ"),
        ("--pca 2 --html {out} -o {out.parent}/../{out.parent.name}/out", "must differ"),
        ("--pca 2 --html {data}", "also an input"),
        ("--map {span} --html {out}", "not made by --pca"),
    ],
)
def test_options_that_do_not_go_together_are_refused(options, message, tmp_path):
    paths = {name: tmp_path / name for name in ("data", "span", "out")}
    write_libsvm(paths["data"], *blobs(30))
    mercer.LandmarkFeatures(n_landmarks=5).fit(blobs(30)[0]).save(paths["span"])
    result = command("embed", paths["data"], *(word.format(**paths) for word in options.split()))
    assert result.returncode == 2 and message in result.stderr and not paths["out"].exists()


@needs_browser
def test_the_page_fits_a_phone_and_keeps_names_as_text(tmp_path):
    X, y = blobs(60)
    data, page = tmp_path / "data.csv", tmp_path / "page.html"
    columns = {"a": X[:, 0], "b": X[:, 1], "id": [f"{at}{MARKUP}" for at in range(60)]}
    pd.DataFrame(columns | {MARKUP: np.where(y, MARKUP, "w" * 200)}).to_csv(data, index=False)
    succeeds("embed", data, "--pca", 3, "--label", -1, "--id", "id", "--html", page)
    seen = shown(page.read_text(encoding="utf-8"), tmp_path)
    assert seen["tags"].count("circle") == 120 and "img src=x" in seen["visible"]

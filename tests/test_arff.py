"""ARFF, against liac-arff's and SciPy's readings of it."""

import gzip
import json
from pathlib import Path

import arff
import mercer
import numpy as np
import pandas as pd
import pytest
import scipy.io.arff
import scipy.sparse
import sklearn.datasets
from formats import cells, refusal, remarks, similarities
from numpy.testing import assert_allclose
from shell import succeeds
from sklearn.svm import SVC

OPENML = Path(sklearn.datasets.__file__).parent / "tests/data/openml"
SCIPY = Path(scipy.io.arff.__file__).parent / "tests/data"


def written(directory, attributes, rows, name="t.arff"):
    declarations = "".join(f"@attribute {attribute}\n" for attribute in attributes)
    path = directory / name
    path.write_text(f"@relation t\n{declarations}@data\n{rows}\n", encoding="utf-8")
    return path


# Anneal, with '?' as a level; zoo; sparse Australian credit; Titanic, with strings; mice proteins.
@pytest.mark.parametrize("number", [1, 2, 62, 292, 40945, 40966])
def test_openml_files_are_read_as_liac_arff_reads_them(number, tmp_path):
    (path,) = (OPENML / f"id_{number}").glob("*.arff.gz")
    content = arff.loads(gzip.decompress(path.read_bytes()).decode(), encode_nominal=True)
    columns = {}
    for (name, kind), values in zip(
        content["attributes"], zip(*content["data"], strict=True), strict=True
    ):
        if isinstance(kind, list):
            columns[name] = [None if at is None else f"level {kind[at]}" for at in values]
        else:
            columns[name] = pd.Series(values, dtype="string" if kind == "STRING" else float)
    pd.DataFrame(columns).to_parquet(tmp_path / "t.parquet")
    expected = similarities(tmp_path / "t.parquet", "--no-label")
    assert_allclose(similarities(path, "--no-label"), expected, atol=1e-9)


def test_dates_are_read_as_scipy_reads_them(tmp_path):
    expected = pd.DataFrame(scipy.io.arff.loadarff(SCIPY / "test7.arff")[0])
    head, rows = (SCIPY / "test7.arff").read_text().split("@DATA")
    rows = "".join(f"{row},1\n" for row in rows.strip().splitlines())
    (tmp_path / "t.arff").write_text(f"{head}@attribute x real\n@data\n{rows}")
    for name in expected:
        ours = np.array(cells(tmp_path / "t.arff", name), "datetime64[s]")
        np.testing.assert_array_equal(ours, expected[name].to_numpy().astype("datetime64[s]"))


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        ("", "2024-01-31T12:30:05", "2024-01-31 12:30:05"),
        ("\"yyyyMMdd'T'HHmmss.SSS\"", "20240131T123005.250", "2024-01-31 12:30:05.250"),
        ("'dd/MM/yy h:mm a'", "'01/02/24 1:05 PM'", "2024-02-01 13:05:00"),
        ('"EEE, d MMM yyyy HH:mm Z"', '"Wed, 31 Jan 2024 12:30 +0430"', "2024-01-31 08:00:00"),
        ('"yyyy-MM-dd HH z"', '"2024-01-31 23 UTC"', "2024-01-31 23:00:00"),
        ("yyyy-DDD % a remark", "2024-060", "2024-02-29"),
        ("HH:mm", "00:07", "1970-01-01 00:07:00"),
    ],
)
def test_a_date_follows_its_pattern(pattern, value, expected, tmp_path):
    path = written(tmp_path, [f"day date {pattern}", "x real"], f"{value},1")
    assert cells(path, "day") == [expected]


def test_quotes_escapes_comments_and_separators(tmp_path):
    text = (
        "% Jos\xe9 wrote this in Latin-1\r\n\r\n@RELATION 'a b'\r\n"
        "@Attribute\t'the \\'note\\''\tSTRING % remark\r\n@attribute x integer [0, 9]\r\n@DATA\r\n"
        '\'a, b % c\',1\r\n% between rows\r\n"it\'s \\"so\\"" , 2 % remark\r\n'
        "'\\u00e9\\t\\\\\\101'\t3\r\nO'Brien and 5%,4,\r\n'?',5\r\n?,6\r\n'{a}' 7\r\n"
    )
    (tmp_path / "t.txt").write_bytes(text.encode("latin-1"))
    expected = ["a, b % c", 'it\'s "so"', "é\t\\A", "O'Brien and 5%", "?", "", "{a}"]
    assert cells(tmp_path / "t.txt", "the 'note'") == expected


def test_levels_that_look_like_numbers_are_categories(tmp_path):
    path = written(tmp_path, ["zone{1, 2, 10}", "x real"], "1,0\n2,1\n10,2\n1,3")
    flags = np.eye(3)[[0, 1, 2, 0]]
    expected = flags @ flags.T + np.outer(range(4), range(4))
    assert_allclose(similarities(path, "--no-label", "--scale", "none"), expected)


def test_a_sparse_row_leaves_out_zeros_and_first_levels(tmp_path):
    attributes = ["x real", "kind {'no way', yes}", "note string", "day date"]
    path = written(tmp_path, attributes, "{}\n{2 'a }', 0 ?, 1 yes}\n{0 2.5,1 ? }\n1,yes,b,?")
    assert cells(path, "x") == ["0", "", "2.5", "1"]
    assert cells(path, "kind") == ["no way", "yes", "", "yes"]
    assert cells(path, "note") == ["", "a }", "", "b"]
    assert cells(path, "day") == ["1970-01-01"] * 3 + [""]


def test_wide_sparse_rows_stay_sparse(tmp_path):
    random, width = np.random.default_rng(0), 200_000
    places = [np.unique([0, *random.integers(1, 50, 5) ** 3]) for _ in range(800)]
    offsets = np.cumsum([0, *map(len, places)])
    values, indices = random.normal(size=offsets[-1]), np.concatenate(places)
    X = scipy.sparse.csr_matrix((values, indices, offsets), (800, width))
    y = (X[:, 0].toarray().ravel() > 0).astype(int)
    pairs = [map("{} {}".format, row.indices, row.data) for row in X]
    rows = "".join(f"{{{','.join(own)},{width} {y[at]}}}\n" for at, own in enumerate(pairs))
    path = written(tmp_path, [f"w{at} real" for at in range(width + 1)], rows)
    flags = ["--scale", "none", "--kernel", "rbf(gamma=0.1)", "--tol", "1e-7"]
    succeeds("train", path, *flags, "-o", tmp_path / "model")
    ours = succeeds("predict", tmp_path / "model", path, "--scores").stdout.split()[1::2]
    theirs = SVC(gamma=0.1, tol=1e-7).fit(X, y).decision_function(X)
    assert_allclose(np.array(ours, float), theirs, atol=1e-4)


def test_weights_and_the_last_attribute_as_the_label(tmp_path):
    random = np.random.default_rng(0)
    X, y, weights = random.normal(size=(30, 2)), np.arange(30) % 2, random.integers(1, 5, 30)
    forms = ["{},{},{}, {{{}}}", "{{0 {}, 1 {}, 2 {}}}, {{{}}}", "{} {} {} {{{}}} % remark"]
    rows = [forms[at % 3].format(*X[at], "ab"[y[at]], weights[at]) for at in range(30)]
    rows[0], weights[0] = rows[0].split(", {")[0], 1
    path = written(tmp_path, ["u real", "v real", "kind {a,b}"], "\n".join(rows))
    flags = ["--scale", "none", "--kernel", "rbf(gamma=1)", "--tol", "1e-7"]
    succeeds("train", path, *flags, "-o", tmp_path / "model")
    ours = mercer.load(tmp_path / "model").decision_function(pd.DataFrame(X, columns=["u", "v"]))
    theirs = SVC(gamma=1, tol=1e-7).fit(X, y, weights).decision_function(X)
    assert_allclose(ours, theirs, atol=1e-4)


def test_a_declared_na_is_a_class_and_new_rows_may_be_csv(tmp_path):
    path = written(tmp_path, ["x real", "region {NA,EU}"], "1,NA\n2,NA\n8,EU\n9,EU\n5,?")
    succeeds("train", path, "-o", tmp_path / "model")
    (tmp_path / "new.csv").write_text("x\n0\n10\n")
    printed = succeeds("predict", tmp_path / "model", tmp_path / "new.csv", "--json").stdout
    assert json.loads(printed)["predictions"] == ["NA", "EU"]


def test_wekas_word_counts_have_their_class_first(tmp_path):
    path = written(tmp_path, ["@@class@@ {a,b}", "class real", "z real"], "{1 1}\n{0 b,2 1}")
    assert "@@class@@" in remarks(path)


@pytest.mark.parametrize(
    ("attribute", "rows", "message"),
    [
        ("k relational", "", 'line 3: cannot read it as ARFF: attribute "k" is relational'),
        ("two words real", "", "quotes round a name"),
        ("k {a, b", "", "has no } after its levels"),
        ("k date 'yyyy ww'", "", "ww in its date format"),
        ("k {a,b}", "1,a\n2,c", 'line 6: cannot read it as ARFF: attribute "k" has "c"'),
        ("k real", "1,12%", 'line 5: column "k" has "12%"'),
        ("k date yyyy-MM", "1,2024-13", 'no date of the form "yyyy-MM"'),
        ("k real", "1,2,3", "3 values, but there are 2"),
        ("k string", "1,'a\nb'", "not closed"),
        ("k string", "1,'it's'", "expected a comma"),
        ("k real", "{2 1}", "an index below 2"),
        ("k real", "{1 1, 1 2}", "occurs twice"),
        ("k real", "{1 1", "no } at its end"),
        ("k real", "1,2,{-1}", "weight of 0 or more"),
        ("k real", "", "no rows"),
    ],
)
def test_faults_are_named(attribute, rows, message, tmp_path):
    assert message in refusal(written(tmp_path, ["x real", attribute], rows))


def test_a_small_file_cannot_fill_the_memory(tmp_path):
    for kind in ("real", "{0,1}"):
        attributes = [f"w{at} {kind}" for at in range(20_000)]
        assert "limit" in refusal(written(tmp_path, attributes, "{0 ?}\n" * 50_000))
    assert "limit" in refusal(written(tmp_path, ["k {" + "a" * 10**6 + "}"], "{}\n" * 50_000))

"""`mercer compare`."""

import mercer
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from problems import rbf
from shell import command, reported
from sklearn.datasets import dump_svmlight_file
from test_compare import mmd, normal, sequences, two_tables


@pytest.fixture(autouse=True)
def in_a_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_training_file_and_a_test_file():
    A, B = two_tables()
    train = A.assign(Id=np.arange(300), outcome=np.arange(300) % 2)
    train.to_csv("train.csv", index=False)
    B.assign(Id=300 + np.arange(200))[["Id", *B.columns[::-1]]].to_parquet("test.parquet")
    result = command("compare", "train.csv", "test.parquet", "--exit-code")
    assert result.returncode == 0 and result.stdout.startswith("No difference was found")
    assert "outcome: only train.csv has it" in result.stdout and "Id: it numbers" in result.stdout

    report = reported("compare", "train.csv", "test.parquet", "--label", "-1", "--ignore", "Id")
    expected = mercer.two_sample_test(A, B)
    assert report["statistic"] == pytest.approx(expected.statistic, abs=1e-12)
    assert (report["p_value"], report["left_out"]) == (expected.p_value, [])


def test_drift_is_reported_with_its_columns_and_rows():
    A, B = two_tables()
    B.loc[:59, "town"] = "=Derry\x1b[2J"
    for name, X in (("a.csv", A), ("b.csv", B)):
        X.rename(columns={"town": "target"}).assign(key=[f"={at}x" for at in X.index]).to_csv(name)
    result = command("compare", "a.csv", "b.csv", "--exit-code", "--id", "key", "-o", "rows.csv")
    assert result.returncode == 1 and result.stdout.startswith("The files differ (p = 0.001).")
    assert "target" in result.stdout and "30.0%" in result.stdout and "\x1b" not in result.stdout

    report = reported("compare", "a.csv", "b.csv", "--ignore", "key")
    rows = pd.read_csv("rows.csv")
    typical = report["samples"][1]["typical_rows"]
    assert report["verdict"] == "differ" and report["columns"][0]["shares"] == [0, 0.3]
    assert all(one["row"] < 60 and one["place"] == f"line {one['row'] + 2}" for one in typical)
    lowest = rows[rows.file == "b.csv"].nsmallest(5, "witness")
    assert_allclose(lowest[["row", "witness"]], [(one["row"], one["witness"]) for one in typical])
    assert rows.key[0] == "'=0x"


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_text_of_different_widths(zero_based):
    A, B = normal(50, 40, 4)
    A[:, 3], B[:, 0] = 0, 0
    for name, X in (("a", A), ("b", B)):
        dump_svmlight_file(X, np.ones(len(X)), name, zero_based=zero_based)
    report, pool = reported("compare", "a", "b", "--kernel", "rbf(gamma=0.3)"), np.vstack([A, B])
    assert report["statistic"] == pytest.approx(mmd(rbf(pool, pool), 50), abs=1e-12)
    names = {column["name"] for column in report["columns"][:2]}
    assert names == {f"feature {at + (not zero_based)}" for at in (0, 3)}


def test_files_with_no_header_are_matched_by_place():
    A, B = normal(40, 30, shift=1)
    np.savetxt("a.csv", np.column_stack([np.ones(40), A]), delimiter=",")
    np.savetxt("b.csv", B, delimiter=",")
    np.save("b.npy", B)
    pool, options = np.vstack([A, B]), ["--kernel", "rbf(gamma=0.3)", "--scale", "none"]
    for other in ("b.csv", "b.npy"):
        report = reported("compare", "a.csv", other, "--label", "0", *options)
        assert report["statistic"] == pytest.approx(mmd(rbf(pool, pool), 40), abs=1e-12)
    assert "has 4 columns and b.csv has 3" in command("compare", "a.csv", "b.csv").stderr


def test_a_number_on_each_line():
    A, B = normal(40, 30, 1, shift=1)
    np.savetxt("a.txt", A)
    np.savetxt("b.txt", B)
    report = reported("compare", "a.txt", "b.txt", "--scale", "none")
    assert report["statistic"] == mercer.two_sample_test(A[:, 0], B[:, 0]).statistic


def test_strings_and_a_sample_of_them(tmp_path):
    rng = np.random.default_rng(0)
    A, B = sequences(rng, 80), sequences(rng, 50, p=[0.1, 0.4, 0.4, 0.1])
    (tmp_path / "a.tsv").write_text("".join(f"{at % 2}\t{one}\n" for at, one in enumerate(A)))
    (tmp_path / "b.fasta").write_text("".join(f">s{at}\n{one}\n" for at, one in enumerate(B)))
    for kernel in ("rbf", "edit"):
        report = reported(
            "compare", "a.tsv", "b.fasta", "--kernel", kernel, "--max-rows", 60, "--seed", 5
        )
        expected = mercer.two_sample_test(A, B, kernel, max_rows=60, random_state=5)
        assert (report["statistic"], report["verdict"]) == (expected.statistic, "differ")
        assert [(one["rows"], one["tested"]) for one in report["samples"]] == [(80, 60), (50, 50)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("one.csv", "one.csv has one row"),
        ("absent.csv", "absent.csv"),
        ("a.csv --ignore z", '--ignore names the column "z"'),
        ("a.csv --level 5", "--level must be between 0 and 1"),
        ("a.csv --level 0.0001", "--permutations 10000"),
        ("a.csv --kernel precomputed", "precomputed"),
        ("a.csv --labels one.csv", "--labels has no use"),
        ("a.csv --time-limit 1e-9", "time limit"),
        ("one.csv -o a.csv", "also an input"),
    ],
)
def test_bad_input_is_named(arguments, message, tmp_path):
    (tmp_path / "a.csv").write_text("x,y\n1,2\n3,5\n4,4\n")
    (tmp_path / "one.csv").write_text("x,y\n1,2\n")
    result = command("compare", "a.csv", *arguments.split(), "--exit-code")
    assert result.returncode == 2 and message in result.stderr


def test_categories_that_are_spelt_differently_are_no_drift():
    A = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60), "c": np.arange(60) % 3})
    A.to_csv("a.csv", index=False)
    A.astype(float).to_csv("b.csv", index=False)
    assert reported("compare", "a.csv", "b.csv", "--categorical", "c")["p_value"] > 0.9
    singles = A.assign(c=(A["c"] / 10).astype("f4"))
    singles.to_csv("a.csv", index=False)
    singles.to_parquet("b.parquet")
    assert reported("compare", "a.csv", "b.parquet", "--categorical", "c")["p_value"] > 0.9
    codes = mercer.two_sample_test(["007", "012"] * 30, ["7", "12"] * 30)
    assert codes.p_value == 0.001


def test_a_copy_in_float32_is_no_drift():
    A = np.random.default_rng(0).choice([0.1, 0.2, 0.3], (200, 2))
    frame = pd.DataFrame(A, columns=["a", "b"])
    frame.to_csv("a.csv", index=False)
    frame.astype("f4").to_parquet("b.parquet")
    assert (
        min(column["p_value"] for column in reported("compare", "a.csv", "b.parquet")["columns"])
        == 1
    )
    assert mercer.two_sample_test(A.astype("f4"), A).columns[0].p_value == 1
    lists = [pd.DataFrame({"vector": list(rows)}) for rows in (A, A.astype("f4"))]
    assert mercer.two_sample_test(*lists).columns[0].p_value == 1
    assert mercer.two_sample_test(A + 1e-9, A).columns[0].p_value < 0.01


def test_lists_in_text_are_compared_by_their_numbers():
    A = np.random.default_rng(0).normal(size=(100, 8)).round(1)
    for name, rows in (("a", A), ("singles", A.astype("f4")), ("shifted", A + 1)):
        frame = pd.DataFrame({"vector": rows.tolist(), "site": np.arange(100) % 2})
        frame.to_csv(f"{name}.csv", index=False)
        frame.to_parquet(f"{name}.parquet")
    for suffix in ("csv", "parquet"):
        assert reported("compare", "a.csv", f"singles.{suffix}")["p_value"] == 1
        assert reported("compare", "a.csv", f"shifted.{suffix}")["verdict"] == "differ"


def test_later_times_of_day_are_drift():
    for name, hour in (("a.csv", 8), ("b.csv", 18)):
        times = [f"{hour}:{minute:02}" for minute in range(60)]
        pd.DataFrame({"x": np.arange(60) % 7, "at": times}).to_csv(name, index=False)
    assert reported("compare", "a.csv", "b.csv", "--date-format", "%H:%M")["verdict"] == "differ"

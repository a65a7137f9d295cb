"""Arrays in npz files and in half precision, and unusual but valid compression."""

import gzip

import mercer
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from formats import cells, refusal, remarks, similarities
from numpy.testing import assert_allclose, assert_array_equal
from shell import command, succeeds

X = np.random.default_rng(0).normal(size=(7, 3))


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize("dtype", ["<f8", "<f4", "<f2", ">f2"])
def test_an_array(save, dtype, tmp_path):
    rows = (X * [1, 1e-6, 100]).astype(dtype)
    with (tmp_path / "t").open("wb") as file:
        save(file, rows)
    expected = rows.astype(float) @ rows.astype(float).T
    assert_allclose(similarities(tmp_path / "t", "--scale", "none"), expected, rtol=1e-12)


def test_other_npz_files_are_told_what_to_do(tmp_path):
    path = tmp_path / "t.npz"
    np.savez(path, X=X, y=X[:, 0])
    assert '2 arrays ("X", "y")' in refusal(path) and "--labels" in refusal(path)
    scipy.sparse.save_npz(path, scipy.sparse.csr_array(X))
    assert "LIBSVM text" in refusal(path)
    np.savez(path, X)
    path.write_bytes(path.read_bytes().replace(X[3].tobytes(), X[4].tobytes()))
    assert "damaged" in refusal(path)


def test_gzip_may_be_padded_with_zeros(tmp_path):
    path, first, second = tmp_path / "t.gz", gzip.compress(b"x\n1\n"), gzip.compress(b"2\n")
    for gap, end in [(0, 1), (3, 0), (100_000, 100_000)]:
        path.write_bytes(first + bytes(gap) + second + bytes(end))
        assert cells(path, "x") == ["1", "2"]
    for damaged in (first + second[:-1], first + bytes(9) + b"other bytes follow"):
        path.write_bytes(damaged)
        assert "cut short or damaged" in refusal(path)


def test_zstd_may_have_a_long_window(tmp_path):
    content = b"x\n1\n2\n"
    # The frame has a window of 2 GiB, as `zstd --long=31` gives a pipe, and one raw block.
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3])
    (tmp_path / "t.zst").write_bytes(
        frame + (len(content) << 3 | 1).to_bytes(3, "little") + content
    )
    assert cells(tmp_path / "t.zst", "x") == ["1", "2"]


@pytest.mark.parametrize(
    ("dtype", "code"), [("float32", -999.9), ("float16", -999.9), ("float16", -9999)]
)
def test_a_missing_code_counts_as_it_was_rounded(dtype, code, tmp_path):
    frame, flag = pd.DataFrame({"x": np.array([1, code, 2, 6], dtype)}), f"--missing={code}"
    frame.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", frame.to_numpy())
    for name in ("t.parquet", "t.npy"):
        assert_array_equal(similarities(tmp_path / name, flag, "--scale", "none")[0], [1, 3, 2, 6])
    np.save(tmp_path / "series.npy", frame.to_numpy().reshape(2, 2, 1))
    assert "row 0" in refusal(tmp_path / "series.npy", flag, "--kernel", "dtw")

    model = mercer.SVR(prepare=mercer.Preparation(missing=[code]))
    filled = np.array([[1], [3], [2], [6]])
    table = pa.Table.from_pandas(frame)
    masked = np.ma.masked_array(frame.to_numpy(), [[False], [False], [True], [False]])
    found = model.fit(masked, [0, 1, 2, 3]).predict(masked)
    assert_array_equal(found, model.predict([[1], [3.5], [3.5], [6]]))
    in_series = [row for _, row in frame.iterrows()]
    in_arrow = table.to_pandas(types_mapper=pd.ArrowDtype)
    for rows in (frame, frame.to_numpy(), list(frame.to_numpy()), table, in_arrow, in_series):
        model.fit(rows, [0, 1, 2, 3])
        assert_array_equal(model.predict(rows), model.predict(filled))


@pytest.mark.parametrize("code", ["-999.9", "-999,9"])
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ",")])
def test_a_missing_code_may_have_either_decimal_mark(code, sep, decimal, tmp_path):
    frame = pd.DataFrame({"x": [1, -999.9, 2, 6], "zero": 0})
    frame.to_csv(tmp_path / "t.csv", sep=sep, decimal=decimal, index=False)
    found = similarities(tmp_path / "t.csv", f"--missing={code}", "--scale", "none")
    assert_array_equal(found[0], [1, 3, 2, 6])


def test_a_missing_code_in_a_list_is_warned_of(tmp_path):
    lists = pd.DataFrame({"v": list(np.float32([[1, 2], [3, -999.9]]))})
    lists.to_parquet(path := tmp_path / "t.parquet")
    assert "in a list it counts as that number" in remarks(path, "--missing=-999.9")
    assert "warning" not in remarks(path, "--missing=-999")


def test_a_matrix_does_not_lose_a_row_that_has_a_label(tmp_path):
    (tmp_path / "k.csv").write_text("0,1,2,kind\n1,0,0,cat\n0,1,0,dog\n0,0,1,cat\n")
    train = ("train", tmp_path / "k.csv", "--kernel", "precomputed", "--label", "-1")
    assert "each of the 4 training rows" in command(*train).stderr
    succeeds(*train, "--has-header")


def test_bytes_that_are_no_text_are_refused_in_an_array(tmp_path):
    np.save(tmp_path / "t.npy", np.array([b"caf\xe9", b"caf\xe8"]))
    assert "not UTF-8" in refusal(tmp_path / "t.npy")

"""Arrays in npz files and in half precision, and unusual but valid compression."""

import gzip

import numpy as np
import pytest
import scipy.sparse
from formats import cells, refusal, similarities
from numpy.testing import assert_allclose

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

"""Parquet as Spark, Dask and Hive write it, against the same rows in one file."""

import shutil
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from formats import cells, refusal, remarks, similarities
from numpy.testing import assert_array_equal
from shell import reported

SPARK = Path(__file__).parents[1] / "crates/mercer-io/tests/fixtures/spark/part-00000.parquet"
FRAME = pd.DataFrame(
    {
        "x": np.random.default_rng(0).normal(size=24),
        "zone": pd.Categorical([10, 20, 30] * 8),
        "year": np.repeat([9, 10], 12),
        "town": np.repeat(["a/b=c", "é 5%", "a/b=c", "é 5%"], 6),
    }
)


def parts(directory, *tables):
    directory.mkdir(parents=True)
    for at, columns in enumerate(tables):
        pq.write_table(pa.table(columns), directory / f"part-{at}.parquet")
    return directory


def test_dasks_parts_are_read_in_order(tmp_path):
    dd.from_pandas(FRAME, npartitions=12).to_parquet(tmp_path / "t", write_metadata_file=True)
    for name in ("_SUCCESS", ".part.0.parquet.crc"):
        (tmp_path / "t" / name).write_bytes(b"crc\0")
    FRAME.to_parquet(tmp_path / "one.parquet")
    assert_array_equal(similarities(tmp_path / "t"), similarities(tmp_path / "one.parquet"))
    assert "warning" not in remarks(tmp_path / "t")


@pytest.mark.parametrize("writer", ["pandas", "polars"])
def test_partitions_are_columns(writer, tmp_path):
    frame, keys = FRAME.drop(columns="zone"), ["year", "town"]
    frame.loc[18:, "town"] = "z"
    if writer == "pandas":
        frame.to_parquet(tmp_path / "t", partition_cols=keys)
    else:
        pl.from_pandas(frame).write_parquet(tmp_path / "t", partition_by=keys)
    places = [list(frame["x"]).index(float(x)) for x in cells(tmp_path / "t", "x")]
    assert sorted(places) == list(range(24)) and set(places[:12]) == set(range(12))
    assert cells(tmp_path / "t", "town") == list(frame["town"][places])
    frame.iloc[places].to_parquet(tmp_path / "one.parquet", index=False)
    assert_array_equal(similarities(tmp_path / "t"), similarities(tmp_path / "one.parquet"))


def test_hives_names(tmp_path):
    for key, x in {"a": 1, "__HIVE_DEFAULT_PARTITION__": 2}.items():
        directory = parts(tmp_path / "t" / f"key={key}", {"x": [x]})
        (directory / "part-0.parquet").rename(directory / "000000_0")
    (tmp_path / "t/README.md").write_text("Rows.")
    assert cells(tmp_path / "t", "key") == ["", "a"]
    assert "README.md" in remarks(tmp_path / "t")


def test_parts_whose_columns_differ(tmp_path):
    path = parts(
        tmp_path / "t",
        {"x": pa.array([1], pa.int32()), "note": [None], "key": [7], "mixed": [1]},
        {"x": pa.array([], pa.string())},
        {"key": [2**53 + 1], "note": ["a"], "x": [2.5], "later": [3], "mixed": ["b"]},
    )
    expected = {"x": ["1", "2.5"], "note": ["", "a"], "later": ["", "3"]}
    for name, column in (expected | {"key": ["7", str(2**53 + 1)]}).items():
        assert cells(path, name) == column
    assert '"mixed" holds numbers in' in refusal(path) and "part-2.parquet" in refusal(path)
    assert 'column "later" is not in every part' in remarks(path, "--ignore", "mixed")


def test_directories_that_are_no_table(tmp_path):
    assert "different columns" in refusal(parts(tmp_path / "two", {"x": [1]}, {"z": [2]}))
    assert "no Parquet file" in refusal(parts(tmp_path / "empty"))
    path = parts(tmp_path / "t", {"x": [1]}, {"x": [2]})
    (path / "key=1").symlink_to(path)
    assert "inside another partition" in refusal(path)
    (path / "key=1").unlink()
    (path / "_temporary").mkdir()
    assert "may not have finished" in remarks(path)
    (path / "part-1.parquet").write_bytes(b"")
    assert "part-1.parquet: cannot read it as Parquet" in refusal(path)
    (path / "_delta_log").mkdir()
    assert "Delta table" in refusal(path)


def test_sparks_own_vectors_and_times(tmp_path):
    (tmp_path / "t").mkdir()
    for name in ("part-00000.parquet", "part-00001.parquet"):
        shutil.copy(SPARK, tmp_path / "t" / name)
    vectors = [[1, 2, 3], [0, 0, 7], [0, 0, 0], [0.5, 0, -1]]
    plain = pq.read_table(tmp_path / "t").set_column(0, "features", pa.array(vectors * 2))
    pq.write_table(plain, tmp_path / "one.parquet")
    kernel = "dtw(gamma=0.1)[features] + linear[time]"
    ours, theirs = (similarities(tmp_path / name, kernel=kernel) for name in ("t", "one.parquet"))
    assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("size", "indices", "message"),
    [(3, [3], "damaged"), (3, [-1], "damaged"), (3, [0, 1], "damaged"), (2**31 - 1, [0], "libsvm")],
)
def test_faulty_sparse_vectors(size, indices, message, tmp_path):
    vector = {"type": 0, "size": size, "indices": indices, "values": [1.0]}
    assert message in refusal(parts(tmp_path / "t", {"x": [1], "v": [vector]}), "--no-label")


def test_a_codec_that_is_lacking(tmp_path):
    FRAME.to_parquet(tmp_path / "t.parquet", compression="brotli")
    assert "Brotli, which Mercer lacks; write it again" in refusal(tmp_path / "t.parquet")


def test_classes_in_float32_are_those_of_their_csv(tmp_path):
    frame = pd.DataFrame({"x": np.arange(12.0), "label": np.repeat([0.1, 0.7], 6).astype("f4")})
    frame.to_csv(csv := tmp_path / "a.csv", index=False)
    frame.to_parquet(parquet := tmp_path / "a.parquet")
    for train, test in ((csv, parquet), (parquet, csv)):
        assert reported("train", train, "--test", test)["correct"] == 12

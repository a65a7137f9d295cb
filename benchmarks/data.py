"""Loads the data sets. MERCER_DATA names a directory that holds NAME/{train,test}.svm.xz."""

import gzip
import io
import lzma
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_svmlight_files

# A float64 array or a SciPy CSR matrix, which share no type.
Matrix = Any


@dataclass(frozen=True)
class Data:
    train: Matrix
    train_labels: NDArray[Any]
    test: Matrix
    test_labels: NDArray[Any]


def load(name: str, rows: int | None = None, sparse: bool = False) -> Data:
    """Loads a data set, or the first `rows` of its training rows and all its test rows."""
    if name == "fashion-mnist":
        return Data(*_fashion_mnist("train", rows), *_fashion_mnist("t10k", None))
    if name.startswith("normal-"):
        return _normal(*map(int, name.removeprefix("normal-").split("x")))
    if name.startswith("embedded-"):
        return load_embeddings(name.removeprefix("embedded-"))
    if name.startswith("tables/"):
        return _standardised(load_table(name))
    files = [_open(name, part) for part in ("train", "test")]
    train, train_labels, test, test_labels = load_svmlight_files(files)
    train, test = _prepare(train[:rows], sparse), _prepare(test, sparse)
    return Data(train, train_labels[:rows], test, test_labels)


def load_training(name: str, rows: int) -> tuple[Matrix, NDArray[Any]]:
    """The first `rows` training rows, for a set that may have no test file."""
    matrix, labels = load_svmlight_files([_open(name, "train")])
    return matrix[:rows].toarray(), labels[:rows]


def load_delays(part: str) -> NDArray[np.float64]:
    """The minutes by which each of the flights arrived late."""
    return np.loadtxt(_open("flights", part, "delay.txt"))


def load_sequences(name: str) -> Data:
    """Lines of a label and then a string, or a series, separated by tabs."""
    parts: list[Any] = []
    for part in ("train", "test"):
        lines = _open(name, part, "tsv").read().decode().rstrip("\n").split("\n")
        labels, values = zip(*(line.split("\t", 1) for line in lines), strict=True)
        is_series = "\t" in values[0]
        rows = np.loadtxt(values, delimiter="\t") if is_series else list(values)
        parts += [rows, np.array(labels)]
    return Data(*parts)


def load_table(name: str, rows: int | None = None, test_rows: int | None = None) -> Data:
    """Data frames, whose column `target` is the label."""
    import pandas as pd

    parts: list[Any] = []
    for part, count in (("train", rows), ("test", test_rows)):
        frame = pd.read_csv(_open(name, part, "csv"))[:count]
        parts += [frame.drop(columns="target"), frame["target"].to_numpy()]
    return Data(*parts)


def load_embeddings(name: str) -> Data:
    """MERCER_EMBEDDINGS holds NAME.{train,test}.npy, as `embed_texts.py` writes them."""
    if "MERCER_EMBEDDINGS" not in os.environ:
        raise FileNotFoundError(f"set MERCER_EMBEDDINGS to the directory of {name}.train.npy")
    texts, directory = load_sequences(name), Path(os.environ["MERCER_EMBEDDINGS"])
    train, test = (np.load(directory / f"{name}.{part}.npy") for part in ("train", "test"))
    return _numbered(Data(train, texts.train_labels, test, texts.test_labels))


def _standardised(frames: Data) -> Data:
    """Numbers are standardised, and categories become flags."""
    import pandas as pd

    both, count = pd.concat([frames.train, frames.test]), len(frames.train)
    numbers = both.select_dtypes("number")
    both[numbers.columns] = ((numbers - numbers[:count].mean()) / numbers[:count].std()).fillna(0)
    rows = np.ascontiguousarray(pd.get_dummies(both), np.float64)
    return _numbered(Data(rows[:count], frames.train_labels, rows[count:], frames.test_labels))


def _numbered(data: Data) -> Data:
    """With classes as numbers, and rows in float64."""
    classes = np.unique(data.train_labels)
    train, test = (np.searchsorted(classes, own) for own in (data.train_labels, data.test_labels))
    return Data(data.train.astype(np.float64), train, data.test.astype(np.float64), test)


def _normal(rows: int, features: int) -> Data:
    """Independent features and a noisy, wavy boundary, which make most rows support vectors."""
    random = np.random.default_rng(0)
    X = random.normal(size=(2 * rows, features))
    along, across = (X @ random.normal(size=(features, 2))).T / np.sqrt(features)
    y = (along + np.sin(2 * across) + random.normal(0, 0.3, len(X)) > 0).astype(np.float64)
    return Data(X[:rows], y[:rows], X[rows:], y[rows:])


def _open(name: str, part: str, kind: str = "svm") -> io.BytesIO:
    if "MERCER_DATA" not in os.environ:
        raise FileNotFoundError(f"set MERCER_DATA to the directory that holds {name}/")
    archive = Path(os.environ["MERCER_DATA"], name, f"{part}.{kind}.xz")
    return io.BytesIO(lzma.decompress(archive.read_bytes()))


def _prepare(matrix: Matrix, sparse: bool) -> Matrix:
    if not sparse:
        return matrix.toarray()
    # scikit-learn's SVC refuses the 64-bit indices that its loader returns.
    matrix.indices = matrix.indices.astype(np.int32)
    matrix.indptr = matrix.indptr.astype(np.int32)
    return matrix


def _fashion_mnist(part: str, rows: int | None) -> tuple[Matrix, NDArray[Any]]:
    """Reads Debian's dataset-fashion-mnist, or the same files from MERCER_FASHION_MNIST."""
    directory = Path(os.environ.get("MERCER_FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))

    def read(kind: str, header_bytes: int) -> NDArray[np.uint8]:
        content = gzip.decompress((directory / f"{part}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    pixels = read("images-idx3", 16).reshape(-1, 28 * 28)
    return pixels[:rows] / 255.0, read("labels-idx1", 8)[:rows].astype(np.float64)

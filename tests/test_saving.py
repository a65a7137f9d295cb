"""Model files and pickles."""

import pickle

import mercer
import numpy as np
import pandas as pd
import pytest
from mercer import SVC
from numpy.testing import assert_array_equal
from problems import assert_same_scores, blobs, dense, each_kernel_svm, problem, rbf
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError


@pytest.fixture(params=["file", "pickle"])
def round_trip(request, tmp_path):
    def through_file(model):
        model.save(tmp_path / "model")
        return mercer.load(tmp_path / "model")

    return through_file if request.param == "file" else lambda m: pickle.loads(pickle.dumps(m))


@each_kernel_svm
@pytest.mark.parametrize("form", [np.asarray, np.float32, csr_array])
def test_everything_survives(name, form, round_trip):
    model, X, y = problem(name, kernel="rbf + 0.1 * linear", cache_size=np.int64(7))
    copy = round_trip(model.fit(form(X), y))
    assert type(copy) is type(model) and copy.get_params() == model.get_params()
    assert_same_scores(copy, model, form(X), atol=0)
    assert_array_equal(copy.margin_, model.margin_)
    for attribute in [name for name in dir(model) if name[0] != "_" and name[-1] == "_"]:
        original = getattr(model, attribute, None)
        assert type(getattr(copy, attribute, None)) is type(original)
        assert_array_equal(dense(getattr(copy, attribute, None)), dense(original), strict=True)


@pytest.mark.parametrize(
    "names",
    [
        np.array([True, False]),
        np.array([-3, 7], np.int8),
        np.array([2**63 + 1, 1], np.uint64),
        np.array([1, 2], np.float32),
        np.array(["1", "naïve"]),
        np.array(["a", "b"], object),
    ],
    ids=lambda names: str(names.dtype),
)
def test_label_types(names, round_trip):
    X, y = blobs()
    model = SVC(class_weight={names[0]: 2.0}).fit(X, names[y])
    copy = round_trip(model)
    assert copy.class_weight == model.class_weight and copy.predict(X).dtype == names.dtype
    assert_array_equal(copy.predict(X), model.predict(X))


def test_probabilities_feature_names_and_a_hard_margin(round_trip):
    X, y = blobs(classes=3, spread=4)
    X = pd.DataFrame(X, columns=list("abcd"))
    model = SVC(C=np.inf, probability=True, multi_class="ovr").fit(X, y)
    copy = round_trip(model)
    assert copy.get_params() == model.get_params()
    assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    with pytest.raises(ValueError, match="feature names"):
        copy.predict(X[list("dcba")])


def test_precomputed(round_trip):
    X, y = blobs()
    model = SVC(kernel="precomputed").fit(rbf(X, X), y)
    assert_same_scores(round_trip(model), model, rbf(X[:5], X), atol=0)


def test_damaged_file(tmp_path):
    path = tmp_path / "model"
    SVC().fit(*blobs()).save(path)
    whole = path.read_bytes()
    for damaged in [b"", whole[:-1], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="model"):
            mercer.load(path)


def test_loading_does_not_unpickle(tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps(SVC().fit(*blobs())))
    with pytest.raises(ValueError):
        mercer.load(tmp_path / "model")


def test_file_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        mercer.load(tmp_path / "absent")
    with pytest.raises(OSError, match="absent"):
        SVC().fit(*blobs()).save(tmp_path / "absent" / "model")
    with pytest.raises(NotFittedError):
        SVC().save(tmp_path / "model")

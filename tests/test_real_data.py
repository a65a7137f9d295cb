"""Agreement with scikit-learn on public data, which MERCER_DATA locates."""

import io
import lzma
import os
from pathlib import Path

import mercer
import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from numpy.testing import assert_allclose
from problems import svc_gap
from sklearn.datasets import load_svmlight_files

pytestmark = pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="MERCER_DATA is not set")


def read(name):
    return io.BytesIO(lzma.decompress(Path(os.environ["MERCER_DATA"], f"{name}.xz").read_bytes()))


def split(name, suffix="svm"):
    return load_svmlight_files([read(f"{name}/{part}.{suffix}") for part in ("train", "test")])


@pytest.mark.parametrize(
    ("learner", "name", "suffix", "parameters"),
    [
        ("SVC", "dna", "svm", {"C": 8, "gamma": 2**-6}),
        ("SVC", "satimage", "svm", {"C": 16, "gamma": 1}),
        ("SVC", "svmguide1", "raw.svm", {"gamma": "auto"}),
        ("NuSVC", "svmguide1", "svm", {"nu": 0.2, "gamma": 2}),
        ("OneClassSVM", "svmguide1", "svm", {"nu": 0.1, "gamma": 2}),
    ],
)
def test_same_classes_as_libsvm(learner, name, suffix, parameters):
    X, y, new, _ = split(name, suffix)
    peer = getattr(sklearn.svm, learner)(**parameters).fit(X.toarray(), y)
    expected = peer.predict(new.toarray())
    for rows, new_rows in [(X, new), (X.toarray(), new.toarray())]:
        model = getattr(mercer, learner)(**parameters).fit(rows, y)
        assert np.mean(model.predict(new_rows) == expected) >= 0.999
        assert model.kkt_gap_ <= model.tol


@pytest.mark.parametrize("learner", ["SVR", "NuSVR"])
def test_same_estimates_as_libsvm(learner):
    X, y, new, _ = split("abalone")
    ours, theirs = (
        getattr(module, learner)(C=10, tol=1e-6).fit(X.toarray(), y).predict(new.toarray())
        for module in (mercer, sklearn.svm)
    )
    assert_allclose(ours, theirs, rtol=0, atol=0.005)


def test_indefinite_similarities():
    K = np.loadtxt(read("sim-protein/similarity.csv"), delimiter=",")
    labels = np.loadtxt(read("sim-protein/labels.txt"), dtype=str)
    y = labels == labels[0]
    with pytest.warns(mercer.IndefiniteKernelWarning):
        model = mercer.SVC(kernel="precomputed").fit(K, y)
    assert svc_gap(model, (K + K.T) / 2, y) <= model.tol


def test_unscaled_table_with_text_labels():
    table = pd.read_csv(read("penguins/penguins.csv"))
    with pytest.raises(ValueError, match="NaN"):
        mercer.SVC().fit(table.select_dtypes("number"), table["species"])
    table = table.dropna()
    X, y = table.select_dtypes("number"), table["species"]
    ours, theirs = (module.SVC(C=100).fit(X, y) for module in (mercer, sklearn.svm))
    assert list(ours.feature_names_in_) == list(X.columns)
    assert list(ours.predict(X)) == list(theirs.predict(X))

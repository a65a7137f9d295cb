"""Columns of equal-length lists as vectors, against the same numbers as a matrix."""

import array
import json
import pickle
import re
from pathlib import Path

import mercer
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from mercer.onnx import to_onnx
from numpy.testing import assert_allclose, assert_array_equal
from problems import outputs, rbf
from scipy.sparse import csr_matrix
from shell import command, refused, reported, succeeds
from sklearn.preprocessing import scale
from sklearn.svm import SVC as LibsvmSVC
from test_channels import FIXTURES
from test_onnx import assert_same
from test_sequences import LEARNERS

RANDOM = np.random.default_rng(0)
E, AGE = RANDOM.normal(0, 0.2, (80, 24)) + 0.1, RANDOM.normal(40, 9, 80)
Y = (E[:, :3].sum(axis=1) + (AGE - 40) / 60 > 0.3).astype(int)
FRAME = pd.DataFrame({"embedding": list(E), "age": AGE})
BOTH = "rbf(gamma=0.3)[embedding] + rbf(gamma=0.01)[age]"


def frames():
    cells = {"embedding": E.tolist(), "age": AGE}
    fixed = pa.FixedSizeListArray.from_arrays(pa.array(E.ravel()), 24)
    arrow = pa.table({"embedding": fixed, "age": AGE})
    pandas = [FRAME, pd.DataFrame(cells), arrow.to_pandas(types_mapper=pd.ArrowDtype)]
    return [*pandas, pl.DataFrame(cells), pl.from_arrow(arrow), pa.table(cells), arrow]


def with_cell(row, cell):
    return FRAME.assign(embedding=[cell if at == row else own for at, own in enumerate(E)])


def scores(rows, kernel, new=None, **settings):
    model = mercer.SVC(kernel=kernel, tol=1e-9, **settings).fit(rows, Y)
    return model.decision_function(rows if new is None else new)


@pytest.mark.parametrize("frame", frames())
def test_every_frame_gives_the_matrix(frame):
    K = rbf(E, E, 0.3) + rbf(AGE[:, None], AGE[:, None], 0.01)
    assert_allclose(mercer.gram(BOTH, frame), K, 1e-12)
    assert_allclose(mercer.gram(BOTH, frame, FRAME[:3]), K[:, :3], 1e-12)
    theirs = LibsvmSVC(kernel="precomputed", tol=1e-9).fit(K, Y).decision_function(K)
    assert_allclose(scores(frame, BOTH), theirs, atol=1e-5)
    alone = scores(E, "rbf")
    assert_allclose(scores(frame, "rbf[embedding]", prepare=True), alone, atol=1e-7)
    assert_array_equal(scores(frame["embedding"], "rbf"), alone)
    assert_array_equal(scores(frame, "rbf"), scores(np.c_[E, AGE], "rbf"))


class Tensor:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


@pytest.mark.parametrize(
    "cell", [pd.Series, pl.Series, csr_matrix, Tensor, lambda row: array.array("d", row)]
)
def test_any_array_is_a_list(cell):
    frame = FRAME.assign(embedding=np.fromiter(map(cell, E), object))
    for kernel, prepare in [(BOTH, True), (BOTH, False), ("rbf", False)]:
        expected = scores(FRAME, kernel, prepare=prepare)
        assert_array_equal(scores(frame, kernel, prepare=prepare), expected)
    assert_array_equal(mercer.gram("dtw", frame[["embedding"]]), mercer.gram("dtw", E))


@pytest.mark.parametrize("read", [pd.read_parquet, pl.read_parquet, pq.read_table])
def test_sparks_vectors(read):
    path = Path(__file__).parents[1] / "crates/mercer-io/tests/fixtures/spark/part-00000.parquet"
    frame, vectors = read(path), np.array([[1, 2, 3], [0, 0, 7], [0, 0, 0], [0.5, 0, -1]])
    assert_array_equal(mercer.gram("linear[features]", frame), vectors @ vectors.T)
    assert_array_equal(mercer.gram("linear", frame["features"]), vectors @ vectors.T)


def test_sparse_vectors_are_not_filled_past_a_limit():
    frame = pd.DataFrame({"e": [{"type": 0, "size": 2**31, "indices": [1], "values": [1.0]}] * 2})
    for kernel in ("linear", "linear[e]"):
        with pytest.raises(ValueError, match=r"sparse vectors .*too long"):
            mercer.gram(kernel, frame)


def test_a_matrix_of_objects_may_hold_them():
    cells, numbered = FRAME.to_numpy(), "rbf(gamma=0.3)[0] + rbf(gamma=0.01)[1]"
    assert_array_equal(scores(cells, numbered), scores(FRAME, BOTH))
    assert_array_equal(scores(cells, "rbf"), scores(FRAME, "rbf"))


def test_lists_that_became_text_are_warned_of():
    frame = FRAME.assign(embedding=[f"<vector {row}>" for row in range(80)])
    with pytest.warns(UserWarning, match='"embedding" is read as categories, but no two rows'):
        scores(frame, BOTH, prepare=True)


@pytest.mark.parametrize(
    "name", [*LEARNERS, "LinearSVC", "KernelPCA", "RBFSampler", "RandomFeatures"]
)
@pytest.mark.filterwarnings("ignore")
def test_a_model_of_spread_lists_keeps_their_lengths(name, tmp_path):
    def split_at(place):
        return pd.DataFrame({"a": list(E[:, :place]), "age": AGE, "b": list(E[:, place:])})

    model, matrix = getattr(mercer, name)().fit(split_at(3), Y), np.c_[E[:, :3], AGE, E[:, 3:]]
    model.save(tmp_path / "model")
    for copy in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(outputs(copy, split_at(3)), outputs(model, matrix))
        with pytest.raises(ValueError, match="'a' has 2 values in a row, but had 3 in training"):
            outputs(copy, split_at(2))


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_the_shell_spreads_lists_as_python_did(suffix, tmp_path):
    def saved(frame):
        getattr(frame, f"to_{suffix}")(tmp_path / f"new.{suffix}", index=False)
        return tmp_path / "model", tmp_path / f"new.{suffix}"

    frame = pd.DataFrame({"a": E[:, :3].tolist(), "age": AGE / 60, "b": E[:, 3:].tolist()})
    mercer.SVC(tol=1e-9).fit(frame, Y).save(tmp_path / "model")
    found = reported("predict", *saved(frame[["b", "age", "a"]]), "--scores")["scores"]
    assert_allclose(np.ravel(found), scores(np.c_[E, AGE / 60], "rbf"), atol=1e-6)
    assert reported("explain", *saved(frame[:1]))["feature_names"][2:5] == ["a[2]", "age", "b[0]"]
    moved = frame.assign(a=E[:, :2].tolist(), b=E[:, 2:].tolist())
    assert '"a" has 2 values, but its vectors had 3' in refused("predict", *saved(moved))


def test_spread_lists_have_names():
    frame = pd.DataFrame({"e": list(E[:, :2]), "age": AGE})
    model, names = mercer.SVC().fit(frame, Y), ["e[0]", "e[1]", "age"]
    assert list(mercer.explain(model, frame[:2]).feature_names) == names
    explicit = mercer.ExplicitFeatures("linear").fit(frame)
    assert list(explicit.get_feature_names_out(["e", "age"])) == names
    assert_same(model, frame, X=AGE[:, None], vectors=E[:, :2].copy())
    metadata = {each.key: json.loads(each.value) for each in to_onnx(model).metadata_props}
    assert metadata == {"X": ["age"], "vectors": {"e": 2}}


def test_one_odd_vector_is_named(tmp_path):
    short = with_cell(0, E[0, :23])
    message = r"taken for series, since row 0 .* has 23 values where most have 24"
    for rows in (short, short[["embedding"]]):
        with pytest.warns(UserWarning, match=message):
            mercer.AutoClassifier().fit(rows, Y)
    short[["embedding"]].assign(label=Y).to_parquet(path := tmp_path / "short.parquet")
    assert re.search(message, succeeds("train", path, "--auto").stderr)
    assert "kernel is dtw" in succeeds("train", path).stderr
    walks = [row.cumsum() for row in short["embedding"]]
    short[["embedding"]].assign(embedding=walks, label=Y).to_parquet(path)
    assert "taken for series" not in succeeds("train", path, "--auto").stderr


def test_a_bad_cell_is_named_by_its_column():
    model = mercer.SVC(kernel=BOTH).fit(FRAME, Y)
    with pytest.raises(ValueError, match='row 7: value 1 of its list in column "embedding"'):
        model.predict(with_cell(7, [np.inf, *E[7, 1:]]))
    with pytest.raises(ValueError, match="holds numbers, but lists of numbers are needed"):
        model.predict(FRAME.assign(embedding=1.0))


def test_a_prepared_table_is_not_called_unscaled():
    frame = FRAME.assign(embedding=list(np.tile(E, 16)))
    assert "unscaled" not in str(mercer.diagnose("rbf", frame, Y, prepare=True)[0].advice)
    assert "unscaled" in str(mercer.diagnose("rbf", np.c_[E, AGE], Y)[0].advice)


def test_labels_are_no_column_of_lists():
    for model in (mercer.SVC(), mercer.SVR(), mercer.KernelRidge()):
        with pytest.raises(ValueError, match=r"y is a column of lists.*np\.stack"):
            model.fit(E, pd.Series(list(np.c_[Y, 1 - Y])))


def test_scaling():
    whole = (E - E.mean(axis=0)) / np.sqrt(E.var(axis=0).sum())
    units = E * np.r_[1e4, np.ones(23)]
    for frame, prepare, expected in [
        (FRAME, True, np.c_[whole, scale(AGE)]),
        (FRAME[["embedding"]], True, E),
        (FRAME, mercer.Preparation(scale="standard"), scale(np.c_[E, AGE])),
        (pd.DataFrame({"features": list(units)}), True, scale(E)),
    ]:
        assert_allclose(scores(frame, "rbf", prepare=prepare), scores(expected, "rbf"), atol=1e-6)
    with pytest.raises(ValueError, match='does not warp the lists in column "embedding"'):
        scores(FRAME, "laplacian", prepare=mercer.Preparation(scale="learned"))


def test_a_column_that_dtw_reads_stays_a_series():
    found = mercer.gram("rbf(gamma=0.01) * dtw(gamma=1)[embedding]", FRAME)
    assert_allclose(found, rbf(AGE[:, None], AGE[:, None], 0.01) * mercer.gram("dtw(gamma=1)", E))


def test_a_missing_vector_takes_the_mean():
    gappy, filled = with_cell(0, None), with_cell(0, E[1:].mean(axis=0))
    expected = scores(filled, BOTH, prepare=True)
    for frame in (gappy, pl.from_pandas(gappy), pa.table(gappy), with_cell(0, np.nan)):
        assert_allclose(scores(frame, BOTH, prepare=True), expected, atol=1e-7)
    assert_allclose(scores(gappy, BOTH, gappy[:1], prepare=True), expected[:1], atol=1e-7)
    with pytest.raises(ValueError, match='row 0: column "embedding" is missing'):
        scores(gappy, BOTH)


@pytest.mark.parametrize("kernel", ["rbf", BOTH])
@pytest.mark.parametrize("prepare", [False, True])
def test_another_length_is_named(kernel, prepare):
    short = with_cell(7, E[7, :5])
    with pytest.raises(ValueError, match=r"row 7: .* has 5 values, but .* 24"):
        scores(short, kernel, prepare=prepare)
    with pytest.raises(ValueError, match=r"row 7: .* has 5 values, but .* 24"):
        scores(FRAME, kernel, short, prepare=prepare)
    with pytest.raises(ValueError, match=r"\b(5 values|6 numbers)"):
        scores(FRAME, kernel, short[7:8], prepare=prepare)
    with pytest.raises(ValueError, match=r"row 7: .*NaN"):
        scores(with_cell(7, [None, *E[7, 1:]]), kernel, prepare=prepare)


@pytest.mark.parametrize("name", [*LEARNERS, "KernelPCA"])
@pytest.mark.parametrize(("kernel", "prepare"), [(BOTH, False), (BOTH, True), ("rbf", True)])
@pytest.mark.filterwarnings("ignore")
def test_every_learner_saves_and_pickles_them(name, kernel, prepare, tmp_path):
    model = getattr(mercer, name)(kernel=kernel, prepare=prepare).fit(FRAME, Y)
    model.save(tmp_path / "model")
    expected = outputs(model, FRAME)
    assert np.ptp(expected) > 0
    for copy in (mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(outputs(copy, FRAME[["age", "embedding"]]), expected)


def test_a_saved_model_keeps_its_scaling():
    model = mercer.load(FIXTURES / "svc-vectors.mercer")
    assert_allclose(model.decision_function(FRAME), scores(FRAME, "rbf", prepare=True), atol=1e-6)


MODELS = [
    mercer.SVC(kernel=BOTH),
    mercer.SVC(kernel=BOTH, prepare=True),
    mercer.SVC(prepare=True),
    mercer.LinearSVC(prepare=True),
]


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_explanations_and_graphs_have_one_column_for_it(model):
    found = mercer.explain(model.fit(FRAME, Y), FRAME[:4])
    assert list(found.feature_names) == ["embedding", "age"] and (found.values != 0).all()
    assert_allclose(
        found.values.sum(axis=1) + found.base_values, model.decision_function(FRAME[:4])
    )
    assert_same(model, FRAME, X=AGE[:, None], vectors=E)


def test_choices_take_them_as_vectors():
    for rows in (FRAME, FRAME[["embedding"]], FRAME["embedding"]):
        model = mercer.AutoClassifier().fit(rows, Y)
        assert "dtw" not in model.kernel_ and model.estimate_ > 0.7 and model.score(rows, Y) > 0.85
    tried = [re.sub(r"\(.*?\)", "", report.kernel) for report in mercer.diagnose(None, FRAME, Y)]
    assert "rbf[embedding] + rbf[age]" in tried and not any("dtw" in each for each in tried)
    assert len(mercer.diagnose(["rbf", "cosine"], FRAME["embedding"], Y)) == 2
    search = mercer.GridSearchCV(mercer.SVC(kernel=BOTH), {"C": [1, 10]}, cv=3).fit(FRAME, Y)
    assert search.best_score_ > 0.7
    moved = FRAME[40:].assign(embedding=list(E[40:] + 0.1))
    for kernel in ("rbf", "rbf[embedding]"):
        assert mercer.two_sample_test(FRAME[:40], moved, kernel).p_value < 0.01


def test_the_shell_reads_parquet_and_csv(tmp_path):
    frame, model = FRAME.assign(embedding=E.tolist(), label=Y), tmp_path / "model"
    frame.to_parquet(parquet := tmp_path / "a.parquet")
    frame.to_csv(csv := tmp_path / "a.csv", index=False)
    expected = mercer.SVC(kernel=BOTH, prepare=True).fit(FRAME, Y).decision_function(FRAME)
    for path in (parquet, csv):
        trained = succeeds("train", path, "--kernel", BOTH, "-o", model, "--test", path)
        assert "vectors of 24 numbers: embedding" in trained.stderr
        assert_allclose(mercer.load(model).decision_function(FRAME), expected, atol=1e-6)
    with_cell(7, E[7, :5]).to_parquet(short := tmp_path / "short.parquet")
    message = 'row 7: column "embedding" has 5 values, but its vectors had 24 in training'
    assert message in command("predict", model, short).stderr

    assert "kernel is rbf" in succeeds("train", parquet, "--ignore", "age", "-o", model).stderr
    frame.assign(embedding=list(E.cumsum(axis=1))).to_parquet(parquet)
    assert "kernel is dtw" in succeeds("train", parquet, "--ignore", "age", "-o", model).stderr


def test_the_automatic_learner_reads_lists_in_text_beside_other_columns():
    lists = FRAME.assign(embedding=E.tolist())
    texts = lists.astype({"embedding": str})
    first, second = (mercer.AutoClassifier(random_state=0).fit(rows, Y) for rows in (lists, texts))
    assert_array_equal(second.predict_proba(texts), first.predict_proba(lists))


def test_an_embedding_may_have_an_axis_of_size_1(tmp_path):
    rows = np.random.default_rng(0).normal(size=(30, 1, 8)).round(2)
    kernels = []
    for cells in (rows, rows[:, 0]):
        frame = pd.DataFrame({"v": cells.tolist(), "label": np.arange(30) % 2})
        frame.to_csv(tmp_path / "t.csv", index=False)
        kernels.append(reported("train", tmp_path / "t.csv")["kernel"])
    assert kernels[0] == kernels[1] and kernels[0].startswith("rbf")


def test_lists_in_text_never_pass_for_categories(tmp_path):
    def train(cells, *flags):
        FRAME.assign(embedding=cells, label=Y).to_csv(tmp_path / "a.csv", index=False)
        return command("train", tmp_path / "a.csv", *flags).stderr

    long = list(np.tile(E, 50))
    assert 'line 2: column "embedding" has a list that was cut' in train(long, "--kernel", BOTH)
    spoilt = [*E[:7].tolist(), "[0.5, oops]", *E[8:].tolist()]
    refusal = train(spoilt, "--kernel", BOTH)
    assert 'line 9: value 2 of its list in column "embedding" is "oops"' in refusal
    assert "np.float64" in train([list(row) for row in E], "--kernel", BOTH)
    assert "vectors of 24" in train(E[np.arange(80) % 3].tolist(), "--kernel", BOTH)
    assert "categories" in train(["[0, 5]", "[5, 9]"] * 40, "--kernel", BOTH)

    advice = 'rbf + rbf["embedding"]'
    assert advice in train(E.tolist()).replace('\\"', '"')
    assert "vectors of 24" in train(E.tolist(), "--kernel", advice)
    assert "vectors of 24" in train(E.tolist(), "--ignore", "age")
    assert "vectors of 24" in train(E.tolist(), "--auto")

"""Series with several channels or with padding, against dtaidistance, in Python and the shell."""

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
from dtaidistance import dtw_ndim
from numpy.testing import assert_allclose, assert_array_equal
from problems import outputs
from shell import command, refused, reported, succeeds
from test_sequences import LEARNERS

pytestmark = pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")

FIXTURES = Path(__file__).parent.parent / "crates/mercer/tests/fixtures/version-2"


def circles(count, channels=3, lengths=(12, 20), seed=0):
    """The second channel tells which way each turns."""
    random, y = np.random.default_rng(seed), np.arange(count) % 2
    X = [random.normal(0, 0.2, (random.integers(*lengths), channels)) for _ in y]
    for series, label in zip(X, y, strict=True):
        time = np.linspace(0, 6, len(series))
        series[:, :2] += np.c_[np.cos(time), (-1) ** label * np.sin(time)]
    return X, y


def padded(X):
    longest = max(map(len, X))
    return np.array([np.pad(x, [(0, longest - len(x)), (0, 0)], constant_values=np.nan) for x in X])


def distances(parameters, A, B=None):
    return -np.log(mercer.gram(f"dtw(gamma=1{parameters})", A, B))


def peer(A, B, window=None):
    def one(a, b):
        # Its window counts the diagonal.
        steps = None if window is None else int(window * max(len(a), len(b))) + 1
        return dtw_ndim.distance_fast(a, b, window=steps)

    return np.array([[one(a, b) for b in B] for a in A])


X, Y = circles(40)
EVEN = np.array(circles(40, lengths=(16, 17))[0])


@pytest.mark.parametrize("channels", [2, 3, 13])
@pytest.mark.parametrize("window", [None, 0, 0.25])
def test_distances_are_dtaidistances(channels, window):
    A, B = (circles(21, channels, (1, 15), seed)[0] for seed in (0, 1))
    parameters = "" if window is None else f", window={window}"
    assert_allclose(distances(parameters, A, B), peer(A, B, window), 1e-12)
    square = distances(parameters, A)
    assert_allclose(square, peer(A, A, window), 1e-12)
    assert_array_equal(square, square.T)


def test_every_form_gives_the_same_bits():
    expected, whole = distances("", X), padded(X)
    cells = pd.DataFrame({"walk": X})
    for form in (whole, [x.tolist() for x in X], cells, cells["walk"]):
        assert_array_equal(distances("", form), expected)
    for form in (whole.transpose(0, 2, 1), [x.T for x in X]):
        assert_array_equal(distances(", channels=first", form), expected)


def test_arrows_tensors_keep_their_shape():
    turned = np.ascontiguousarray(EVEN.transpose(0, 2, 1)).transpose(0, 2, 1)
    for tensors in map(pa.FixedShapeTensorArray.from_numpy_ndarray, (EVEN, turned)):
        table = pa.table({"walk": tensors})
        frames = table.to_pandas(types_mapper=pd.ArrowDtype), pl.from_arrow(table)
        for form in (table, table["walk"], *frames):
            assert_array_equal(distances("", form), distances("", EVEN))


@pytest.mark.parametrize("order", ["", ", channels=first"])
def test_one_channel_needs_no_flag(order):
    flat, whole = [x[:, 0] for x in X], padded(X)[:, :, 0]
    expected = distances("", flat)
    others = pd.DataFrame(whole), list(whole), np.ma.masked_invalid(whole)
    for form in (whole, whole[:, :, None], whole[:, None, :], *others):
        assert_array_equal(distances(order, form), expected)
        model = mercer.SVC(kernel=f"dtw(gamma=1{order})").fit(form, [x[0] > 1 for x in flat])
        assert_array_equal(model.decision_function(form), model.decision_function(flat))


def test_a_single_step_has_the_channels_of_training():
    model = mercer.SVC(kernel="dtw").fit(X, Y)
    assert model.decision_function([X[0][:1]])[0] == model.decision_function([X[0][:1], X[1]])[0]
    assert_array_equal(model.support_vectors_[0], X[model.support_[0]])


@pytest.mark.parametrize("name", [*LEARNERS, "KernelPCA"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore::UserWarning")
def test_every_learner_saves_and_pickles_them(name, tmp_path):
    turned = padded(X).transpose(0, 2, 1)
    model = getattr(mercer, name)(kernel="dtw(channels=first)")
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    expected = outputs(model.set_params(kernel="dtw").fit(X, Y), X[:9])
    model.set_params(kernel="dtw(channels=first)").fit(turned, Y).save(tmp_path / "model")
    assert np.ptp(expected) > 0
    for copy in (model, mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(outputs(copy, turned[:9]), expected)
    with pytest.raises(ValueError, match="row 0: its series has 2 channels, but the training"):
        outputs(model, turned[:, :2])


def test_a_saved_model_gives_the_sum_over_its_series():
    model = mercer.load(FIXTURES / "svc-channels.mercer")
    stored = [np.ascontiguousarray(x.T) for x in model.support_vectors_]
    assert model.kernel_ == "dtw(gamma=0.5, channels=first)"
    expected = np.exp(-0.5 * peer(X, stored)) @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function([x.T for x in X]), expected, 1e-10)
    assert_array_equal(expected > 0, Y)


@pytest.mark.parametrize("rows", [X, EVEN.transpose(0, 2, 1), [x.T for x in X]])
def test_choices_find_the_channels(rows):
    is_first = rows is not X
    model = mercer.AutoClassifier().fit(rows, Y)
    assert ("channels=first" in model.kernel_) == is_first and model.score(rows, Y) == 1
    for report in mercer.diagnose(None, rows, Y):
        assert ("channels=first" in report.kernel) == is_first
    assert mercer.two_sample_test(rows[::2], rows[1::2]).p_value < 0.01


def test_searches_and_explanations():
    grid = {"kernel": ["dtw", "dtw(window=0.1)"], "gamma": [0.1, 1], "C": [1, 10]}
    for rows in (X, padded(X)):
        search = mercer.GridSearchCV(mercer.SVC(), grid, cv=3).fit(rows, Y)
        assert search.best_score_ == 1
    frame = pd.DataFrame({"walk": X, "age": np.arange(40.0) % 7})
    model = mercer.SVC(kernel="dtw[walk] * rbf[age]", prepare=True).fit(frame, Y)
    for fitted, rows in ((search.best_estimator_, padded(X)[:3]), (model, frame[:3])):
        found = mercer.explain(fitted, rows)
        assert_allclose(
            found.values.sum(axis=1) + found.base_values, fitted.decision_function(rows)
        )


def test_faults_are_named():
    with pytest.raises(ValueError, match=r"row \d+: .* channels, .* dtw\(channels=first\)"):
        mercer.SVC(kernel="dtw").fit([x.T for x in X], Y)
    with pytest.warns(UserWarning, match="more channels than steps"):
        mercer.SVC(kernel="dtw").fit(EVEN.transpose(0, 2, 1), Y)
    model, gappy = mercer.SVC(kernel="dtw").fit(EVEN, Y), EVEN.copy()
    gappy[2, 15, 1] = np.nan
    for rows, message in [
        (gappy, r"row 2: its series holds NaN at \[15, 1\], but NaN may only pad the end"),
        (EVEN[:, :, 0], "row 0: .* 1 channel, but the training series have 3"),
        (
            EVEN.transpose(0, 2, 1),
            "16 channels, but the training series have 3; its array of 3 × 16",
        ),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(rows)
    with pytest.raises(ValueError, match="channels must be first or last"):
        mercer.gram("dtw(channels=3)", X)


def shell_distances(path, parameters="", *options):
    out = path.with_name("gram.npy")
    succeeds("gram", path, "--kernel", f"dtw(gamma=1{parameters})", "-o", out, *options)
    return -np.log(np.load(out))


def test_arrays_and_padded_tables_in_the_shell(tmp_path):
    path, whole = tmp_path / "series.npy", padded(X)
    np.save(path, np.asfortranarray(whole))
    assert_array_equal(shell_distances(path), distances("", X))
    np.save(path, whole.transpose(0, 2, 1).astype(np.float32))
    assert_allclose(shell_distances(path, ", channels=first"), distances("", X), 1e-5)
    np.savetxt(tmp_path / "labels", Y, "%d")
    trained = succeeds("train", path, "--labels", tmp_path / "labels", "-o", tmp_path / "model")
    assert "the default kernel is dtw(channels=first)" in trained.stderr
    assert mercer.load(tmp_path / "model").score([x.T for x in X], Y) == 1

    flat, expected = whole[:, :, 0], distances("", [x[:, 0] for x in X])
    np.save(path, flat)
    np.savetxt(tmp_path / "ucr.tsv", np.c_[Y, flat], delimiter="\t")
    pd.DataFrame(flat).add_prefix("t").to_csv(tmp_path / "wide.csv", index=False)
    for name in ("series.npy", "ucr.tsv", "wide.csv"):
        assert_array_equal(shell_distances(tmp_path / name), expected)


def test_parquets_tensors_and_lists_of_lists(tmp_path):
    path = tmp_path / "walks.parquet"
    turned = np.ascontiguousarray(EVEN.transpose(0, 2, 1)).transpose(0, 2, 1)
    for tensors in map(pa.FixedShapeTensorArray.from_numpy_ndarray, (EVEN, turned)):
        pq.write_table(pa.table({"walk": tensors}), path)
        assert_allclose(shell_distances(path), peer(EVEN, EVEN), 1e-12)
    pl.DataFrame({"walk": turned.transpose(0, 2, 1)}).write_parquet(path)
    assert_allclose(shell_distances(path, ", channels=first"), peer(EVEN, EVEN), 1e-12)

    # The first part has no cell that shows a shape, and the last has no such column.
    cells = [None, [], *(x.tolist() for x in X)]
    table = pa.table({"walk": cells, "site": np.arange(42)})
    (path := tmp_path / "parts").mkdir()
    for at, part in enumerate((table[:2], table[2:9], table[9:], table[:1].drop("walk"))):
        pq.write_table(part, path / f"part.{at}.parquet", row_group_size=5)
    empty = np.zeros((1, 3))
    expected = [empty, empty, *X, empty]
    assert_allclose(shell_distances(path, "", "--ignore", "site"), peer(expected, expected), 1e-12)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([[[1.0]], [[1, 2], [3]]], "lists of lists of unequal lengths, as in row 1"),
        ([[[1.0], None]], "lists of lists of unequal lengths, as in row 0"),
        ([[[[1.0]]]], "lists nested 3 deep"),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 2, 2, 2))), "with 3 axes"),
    ],
)
def test_cells_of_other_shapes_are_refused(cells, message, tmp_path):
    pq.write_table(pa.table({"walk": cells}), tmp_path / "t.parquet")
    assert message in refused("gram", tmp_path / "t.parquet", "--kernel", "dtw")


@pytest.mark.parametrize("spell", [np.ndarray.tolist, np.array2string])
def test_lists_of_lists_in_text(spell, tmp_path):
    whole, path = padded(X).round(2), tmp_path / "walks.csv"
    pd.DataFrame({"walk": [str(spell(x)) for x in whole]}).to_csv(path, index=False)
    rounded = [x.round(2) for x in X]
    assert_allclose(shell_distances(path, "", "--has-header"), peer(rounded, rounded), 1e-12)
    for cell in ("[[1, 2], [3]]", "[[[1, 2]], [[3, 4]]]"):
        path.write_text(f'walk,x\n"[[1, 2]]",1\n"{cell}",2\n')
        message = refused("gram", path, "--kernel", "dtw[walk]")
        assert 'line 3: its lists in column "walk" do not make an array of two axes' in message


def ts(path, rows, labels, header="@classLabel true left right"):
    def line(series, label):
        channels = [",".join(map(repr, channel.tolist())) for channel in series.T]
        return ":".join(channels + ([] if label is None else [str(label)])).replace("nan", "?")

    lines = map(line, rows, labels)
    path.write_text(f"# Circles\n\n@problemName a\n{header}\n@data\n" + "\n".join(lines) + "\n")
    return path


def test_ts_files_train_and_predict(tmp_path):
    names, model = np.array(["left", "right"])[Y], tmp_path / "model"
    path = ts(tmp_path / "train.ts", X, names, "@DIMENSIONS 3\n@ClassLabel True left right")
    for order in ("", ", channels=first"):
        assert_array_equal(shell_distances(path, order), distances("", X))
    bare = ts(tmp_path / "new", padded(X), [None] * 40, "@classLabel false")
    for options in ([], ["--auto"]):
        succeeds("train", path, "-o", model, *options)
        assert succeeds("predict", model, bare).stdout.split()[-40:] == list(names)
        assert_array_equal(mercer.load(model).predict(X), names)
    result = command("predict", model, ts(path, EVEN[:, :, :2], names))
    assert "line 6: its series has 2 channels, but the training series have 3" in result.stderr


def test_the_header_of_a_ts_file_gives_the_task(tmp_path):
    for header, labels, kind in [
        ("@targetLabel true", Y, mercer.SVR),
        ("@classLabel true", np.arange(40) % 13 / 2, mercer.SVC),
    ]:
        path = ts(tmp_path / "a.ts", EVEN[:, :, 1:2], labels, header)
        for kernel in ("dtw", "rbf"):
            succeeds("train", path, "--kernel", kernel, "-o", tmp_path / "model")
            assert isinstance(mercer.load(tmp_path / "model"), kind)
            assert reported("predict", tmp_path / "model", path)


def test_timestamps_are_passed_over(tmp_path):
    (path := tmp_path / "a.ts").write_bytes(
        b"% Old comment\r\n@timeStamps true\r\n@classLabel true 1 2\r\n@data\r\n"
        b"(2020-01-01 10:00:00,-3),(2020-01-01 11:00:00,1e0):(2020-01-01 10:00:00,4), "
        b"(2020-01-01 11:00:00,0):1\r\n(0,0),(1,1):(0,0),(1,0):2\r\n"
    )
    assert_allclose(shell_distances(path), [[0, 5], [5, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@classLabel true a\n@data\n1,2:a\n1,?,3:a", "line 4: its series holds NaN at step 1"),
        ("@classLabel true a\n@data\n1,2:3:a", "channel 1 has 1 values, but channel 0 has 2"),
        ("@classLabel true a\n@data\n1:2:a\n1:a", "the line has 1 channels, but the file has 2"),
        ("@classLabel true a\n@data\n1,2:a\n1,2", "line 4: .*no label after a colon"),
        ("@classLabel true a\n@data\n1,x:a", 'expected a finite number or \\?, but found "x"'),
        ("@classLabel maybe\n@data\n1:a", "line 1: .*true or false"),
        ("@classLabel true a\n1,2:a", "line 2: .*expected a tag"),
        ("@problemName a\n@data\n1,2:3", "whether a label ends each line"),
        ("@classLabel true a\n@data\n", "no rows"),
        ("@timeStamps true\n@classLabel false\n@data\n(0,1):(1,1)", "other timestamps"),
    ],
)
def test_a_faulty_ts_file_is_refused(text, message, tmp_path):
    (path := tmp_path / "a.ts").write_text(text)
    result = command("gram", path, "--kernel", "dtw")
    assert result.returncode and re.search(message, result.stderr), result.stderr


def test_a_kernel_on_numbers_takes_one_channel():
    flat, kernel = np.random.default_rng(0).normal(size=(6, 9)), "dtw(gamma=1) + rbf(gamma=0.1)"
    for rows in (flat[:, None], flat[:, :, None]):
        assert_array_equal(mercer.gram(kernel, rows), mercer.gram(kernel, flat))
        model = mercer.SVR().fit(rows, flat[:, 0])
        assert_array_equal(model.predict(rows), model.predict(flat))
    with pytest.raises(ValueError, match="for series, use dtw"):
        mercer.gram("rbf", flat.reshape(6, 3, 3))


def test_new_rows_in_the_other_order_are_to_be_transposed():
    rows = np.random.default_rng(0).normal(size=(4, 9, 2))
    with pytest.raises(ValueError, match=r"2 × 9 is read as length × channels; transpose it"):
        mercer.LandmarkRegressor("dtw", 2).fit(rows, range(4)).predict(rows.transpose(0, 2, 1))


def test_series_without_labels_ask_for_a_file_of_them(tmp_path):
    (tmp_path / "a.ts").write_text("@problemName a\n@classLabel false\n@data\n1,2\n3,4\n")
    assert "no labels; give --labels FILE" in command("train", tmp_path / "a.ts").stderr


def test_whole_numbers_may_be_padded_under_a_mask():
    counts = np.ma.masked_equal([[1, 2, 4], [3, 0, 0]], 0)
    assert_array_equal(distances("", counts), distances("", [[1, 2, 4], [3]]))


def test_a_model_of_version_1_reads_lists_of_lists_flat(tmp_path):
    model, path = FIXTURES.parent / "version-1/table-of-series.mercer", tmp_path / "t.csv"
    mercer.load(model).save(tmp_path / "saved again")
    path.write_text('walk,age\n"[[0, 1], [2, 3]]",1\n"[3, 2]",1\n')
    walk = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(4.0).reshape(1, 2, 2))
    tensors = pl.from_arrow(pa.table({"walk": walk, "age": [1]}))
    for own in (model, tmp_path / "saved again"):
        # As the release that saved it predicts.
        assert_allclose(mercer.load(own).predict(tensors), 1.2986682311955011, 1e-12)
        assert_allclose(
            reported("predict", own, path)["predictions"],
            [1.2986682311955011, 3.3918022659605636],
            1e-12,
        )

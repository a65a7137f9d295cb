"""`prepare=`, against preparation by hand and against the command."""

import datetime as dt
import pickle
from decimal import Decimal

import mercer
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from mercer import Preparation
from numpy.testing import assert_allclose, assert_array_equal
from problems import outputs, rbf
from scipy.sparse import csr_matrix
from shell import succeeds
from sklearn.base import clone, is_regressor
from sklearn.model_selection import GridSearchCV

pytestmark = pytest.mark.filterwarnings("ignore:.*a category that training did not")

ESTIMATORS = [
    name
    for name in mercer.__all__
    if hasattr(getattr(mercer, name), "fit") and not name.startswith(("GridSearch", "Auto"))
]
FORMS = {
    "pandas": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow types": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda frame: frame.astype(object),
    "categories": lambda frame: frame.astype({"port": "category"}),
    "dict": lambda frame: frame.to_dict("list"),
    "polars": pl.from_pandas,
    "polars categories": lambda frame: pl.from_pandas(frame.astype({"port": "category"})),
    "pyarrow": pa.Table.from_pandas,
    "pyarrow categories": lambda frame: pa.Table.from_pandas(frame.astype({"port": "category"})),
}
each_library = pytest.mark.parametrize("form", ["pandas", "polars", "pyarrow"])


def voyages(rows=80):
    random = np.random.default_rng(0)
    hours = pd.to_timedelta(random.integers(0, 9000, rows), "h")
    frame = pd.DataFrame(
        {
            "mass": random.normal(4000, 500, rows).round(1),
            "port": random.choice(["Cork", "Faro", "Oslo"], rows),
            "crew": random.integers(1, 9, rows),
            "left": pd.Timestamp("2024-01-01", tz="Europe/Oslo") + hours,
            "took": pd.to_timedelta(random.integers(1, 50, rows) * 1500, "ms"),
            "late": random.random(rows) < 0.3,
        }
    )
    y = np.where((frame["mass"] > 4000) ^ (frame["port"] == "Oslo"), "lost", "home")
    for row, column in enumerate(["mass", "port", "left", "took"]):
        frame.loc[[row, row + 10], column] = None
    return frame, y


def by_hand(frame):
    def standardised(values):
        values = values.astype(float)
        return ((values - values.mean()) / values.std(ddof=0)).fillna(0)

    seconds = (frame["left"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    later = [frame["crew"], seconds, frame["took"].dt.total_seconds(), frame["late"]]
    flags = pd.get_dummies(frame["port"].fillna(""), dtype=float)
    return np.column_stack([standardised(frame["mass"]), flags, *map(standardised, later)])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.filterwarnings("error")
def test_any_table_is_prepared_as_by_hand(form):
    frame, y = voyages()
    X, matrix = FORMS[form](frame), by_hand(frame)
    model = mercer.SVC(prepare=True).fit(X, y)
    expected = mercer.SVC().fit(matrix, y).decision_function(matrix)
    assert_allclose(model.decision_function(X), expected, atol=1e-7)
    assert_array_equal(model.decision_function(frame), model.decision_function(X))
    assert list(model.feature_names_in_) == list(frame) and model.n_features_in_ == 6
    assert list(model.prepared_features_[:3]) == ["mass", "port=", "port=Cork"]


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*is a landmark"
)
def test_every_estimator_prepares_and_saves_one_file(name, tmp_path):
    frame, y = voyages()
    plain, matrix = getattr(mercer, name)(), by_hand(frame)
    y = matrix[:, 0] + (y == "lost") if is_regressor(plain) else y
    model = clone(plain).set_params(prepare=True).fit(frame, y)
    found = outputs(model, frame)
    assert_allclose(found, outputs(plain.fit(matrix, y), matrix), atol=1e-5)
    model.save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    for other in (loaded, pickle.loads(pickle.dumps(model)), clone(loaded).fit(frame, y)):
        assert_array_equal(outputs(other, frame[frame.columns[::-1]]), found)


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--scale range --categorical crew --ignore late --missing=-999 --missing Faro --id ship",
        "--scale none --kernel rbf[crew,port]+edit[ship] --not-missing NA",
        "--learner landmark --landmarks 20 --seed 3",
    ],
)
@pytest.mark.filterwarnings("ignore:.*left out", "ignore::mercer.IndefiniteKernelWarning")
def test_a_clone_of_the_commands_model_fits_the_same_model(flags, tmp_path):
    frame, y = voyages()
    frame = frame.drop(columns="took").assign(ship=[f"S{n}x" for n in range(80)], fate=y)
    frame.loc[5, "mass"], frame.loc[6:9, "port"] = -999, "NA"
    frame.to_csv(tmp_path / "t.csv", index=False)
    line = ["train", tmp_path / "t.csv", "--label", "fate", "-o", tmp_path / "m", *flags.split()]
    succeeds(*line)
    loaded = mercer.load(tmp_path / "m")
    for X in (frame, frame.drop(columns="fate"), frame[loaded.feature_names_in_]):
        assert_array_equal(clone(loaded).fit(X, y).decision_function(X), outputs(loaded, frame))


def test_a_clone_knows_the_codes_that_pandas_reads_as_numbers(tmp_path):
    (tmp_path / "t.csv").write_text("zip,label\n" + "01067,a\n10115,b\n20095,a\n" * 2)
    succeeds("train", tmp_path / "t.csv", "-o", tmp_path / "m")
    loaded, frame = mercer.load(tmp_path / "m"), pd.read_csv(tmp_path / "t.csv")
    again = clone(loaded).fit(frame, frame["label"])
    assert_allclose(outputs(again, frame), outputs(loaded, frame))


def test_a_category_is_the_same_in_either_precision():
    codes, y = np.array([0.1, 0.2, 0.7, 2**24] * 3), [0, 1, 1, 0] * 3
    double, single = {"dose": codes}, {"dose": codes.astype(np.float32)}
    for training, new in [(double, single), (single, double)]:
        model = mercer.SVC(prepare=Preparation(categorical=["dose"])).fit(training, y)
        assert_array_equal(outputs(model, new), outputs(model, training))
        with pytest.warns(UserWarning, match="in 2 rows, .* a category that training did not"):
            model.predict({"dose": np.array([0.1 + 1e-12, 2**24 + 1])})


@pytest.mark.parametrize("scale", ["none", "standard", "learned"])
def test_a_column_whose_mean_overflows_is_refused(scale):
    model = mercer.SVC(kernel="laplacian(gamma=1)", prepare=Preparation(scale=scale))
    with pytest.raises(ValueError, match="overflow"):
        model.fit({"a": [1.5e308, -1.5e308] * 2}, [0, 1] * 2)


def test_its_options_are_obeyed_and_saved(tmp_path):
    X = {
        "a": [1, -999, 3, 5],
        "b": [7, 8, 7, 8],
        "c": [0, 1, 2, 9],
        "d": ["1,5", "-", "2,5", "0,5"],
    }
    options = Preparation(scale="range", categorical="b", ignore=[2], missing=[-999, "-"])
    model = mercer.ExplicitFeatures("linear", prepare=options).fit(X)
    assert list(model.get_feature_names_out()) == ["a", "b=7", "b=8", "d"]
    expected = [[-1, 1, 0, 0], [0, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, -1]]
    assert_allclose(model.transform(X), expected)
    model.save(tmp_path / "map")
    assert_allclose(clone(mercer.load(tmp_path / "map")).fit_transform(X), expected)
    assert repr(Preparation(ignore="c")) == "Preparation(ignore=('c',))"


def test_each_type_of_cell_has_its_value():
    X = {
        "day": [dt.date(1970, 1, 2), np.datetime64("1970-01-03"), dt.datetime(1970, 1, 1, 1)],
        "month": np.array(["1970-01", "1970-02", "1970-03"], "datetime64[M]"),
        "period": pd.Series(pd.period_range("1970-01-01", periods=3, freq="D")),
        "took": [dt.timedelta(minutes=1), np.timedelta64(500, "ms"), pd.NaT],
        "hour": [dt.time(1), dt.time(0, 1), dt.time(0, 0, 1)],
        "price": [Decimal("1.5"), Decimal("NaN"), Decimal("2.5")],
        "mixed": [1.5, "2,000", "n.a."],
        "grade": pd.Categorical([3, 1, 3]),
        "code": [2**60, 2**60 + 1, 2**60],
    }
    options = Preparation(scale="none", categorical="code")
    found = mercer.ExplicitFeatures("linear", prepare=options).fit_transform(X)
    expected = [
        [86400, 0, 0, 60, 3600, 1.5, 1.5, 0, 1, 1, 0],
        [172800, 31 * 86400, 86400, 0.5, 60, 2, 2000, 1, 0, 0, 1],
        [3600, 59 * 86400, 172800, 30.25, 1, 2.5, 1000.75, 0, 1, 1, 0],
    ]
    assert_allclose(found, expected)


def test_a_matrix_is_filled_in_and_a_sparse_one_stays_as_it_is():
    X, y = np.array([[0, 10], [np.nan, 30], [4, 10], [2, 30]]), [0, 1, 0, 1]
    standardised = np.array([[-(1.5**0.5), -1], [0, 1], [1.5**0.5, -1], [0, 1]])
    expected = mercer.SVC().fit(standardised, y).decision_function(standardised)
    masked = np.ma.masked_array(np.nan_to_num(X), np.isnan(X))
    for form in (
        X,
        masked,
        list(masked),
        np.rec.fromarrays(X.T),
        X.tolist(),
        X.astype(np.float32),
        X.astype(object),
        pd.DataFrame(X),
    ):
        assert_allclose(outputs(mercer.SVC(prepare=True).fit(form, y), form), expected, atol=1e-7)
    sparse = csr_matrix(np.nan_to_num(X))
    expected = outputs(mercer.SVC().fit(sparse, y), sparse)
    assert_array_equal(outputs(mercer.SVC(prepare=True).fit(sparse, y), sparse), expected)


def test_bits_keep_their_meaning():
    bits = pd.DataFrame({"a": [1, 1, 0], "b": [1, 0, 0], "c": [0, 0, 1]})
    model = mercer.LandmarkFeatures("tanimoto", 3, "raw", prepare=True).fit(bits)
    assert sorted(model.transform(bits)[0]) == [0, 0.5, 1]


@each_library
@pytest.mark.parametrize("scoring", [None, "neg_log_loss"])
@pytest.mark.parametrize("kernel", ["rbf", "rbf[mass, port]", rbf])
def test_a_search_prepares_each_fold_as_a_fit_would(form, scoring, kernel):
    frame, y = voyages()
    model = mercer.SVC(kernel=kernel, prepare=True, probability=bool(scoring))
    grid = {"C": [1, 10], "prepare": [True, Preparation(scale="range", ignore="crew")]}
    grid["gamma"] = ["scale", "auto"] if form == "pandas" and not scoring else ["scale"]
    ours = mercer.GridSearchCV(model, grid, cv=2, scoring=scoring).fit(FORMS[form](frame), y)
    theirs = GridSearchCV(model, grid, cv=2, scoring=scoring).fit(frame, y)
    means = [search.cv_results_["mean_test_score"] for search in (ours, theirs)]
    assert_allclose(*means, atol=1e-6)
    assert ours.predict(frame).shape == y.shape


@each_library
def test_a_callable_gets_the_prepared_rows(form):
    frame, y = voyages()
    X = FORMS[form](frame)
    model = mercer.SVC(kernel=rbf, prepare=True).fit(X, y)
    built_in = mercer.SVC(gamma=0.3, prepare=True).fit(X, y)
    assert_allclose(model.support_vectors_, by_hand(frame)[model.support_], atol=1e-9)
    assert_allclose(outputs(pickle.loads(pickle.dumps(model)), X), outputs(built_in, X), atol=1e-7)
    assert model.margin_ == pytest.approx(built_in.margin_)


@each_library
@pytest.mark.parametrize("prepare", [False, True])
@pytest.mark.filterwarnings("ignore:.*left out", "ignore::mercer.IndefiniteKernelWarning")
def test_each_kernel_that_diagnose_tries_fits_the_same_frame(form, prepare):
    frame, y = voyages()
    frame["log"] = [f"day {row}: the ship is {fate} at last" for row, fate in enumerate(y)]
    X = FORMS[form](frame)
    reports = mercer.diagnose(None, X, y, prepare=prepare)
    scores = {
        r.rank: mercer.SVC(kernel=r.kernel, prepare=True).fit(X, y).score(X, y) for r in reports
    }
    assert scores[1] > 0.95


def test_diagnose_judges_the_prepared_rows():
    frame, y = voyages()
    found = mercer.diagnose(["rbf(gamma=0.3)", rbf], frame, y, prepare=True)
    expected = mercer.diagnose("rbf(gamma=0.3)", by_hand(frame), y)[0].estimated_error
    assert_allclose([report.estimated_error for report in found], expected, atol=0.02)
    with pytest.warns(UserWarning, match="not judged"):
        mercer.diagnose(["rbf", "rbf[absent]"], frame, y, prepare=True)


def test_later_batches_are_prepared_as_the_first():
    frame, y = voyages()
    frame.loc[50, "mass"] = -999
    model = mercer.KernelPerceptron(prepare=Preparation(missing=-999))
    for batch in (slice(40), slice(40, 60), slice(60, 80)):
        model.partial_fit(frame[batch], y[batch])
    assert_array_equal(outputs(model, frame), outputs(model, frame.replace(-999, np.nan)))


def test_what_looks_like_a_slip_is_a_warning():
    frame, y = voyages()
    with pytest.warns(UserWarning, match=r'"ship" is left out.*Preparation\(ignore=.*give kernel='):
        model = mercer.SVC(prepare=True).fit(frame.assign(ship=[f"S{n}x" for n in range(80)]), y)
    with pytest.warns(UserWarning, match="in 80 rows, the column 'port'") as caught:
        model.predict(frame.assign(port="Riga"))
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match='both "Cork" and "cork"'):
        mercer.SVC(prepare=True).fit(frame.replace("Faro", "cork"), y)


@pytest.mark.parametrize(
    ("prepare", "X", "message"),
    [
        ("yes", {"a": [1, 2]}, "prepare must be True, False or"),
        (Preparation(scale="z"), {"a": [1, 2]}, "scale must be"),
        (Preparation(ignore="b"), {"a": [1, 2]}, r'Preparation\(ignore=...\) names the column "b"'),
        (Preparation(missing=-9), csr_matrix([[1], [2]]), "is for tables, but X is sparse"),
        (True, {"a": [1, "two"]}, r'row 1: column "a" has "two".*Preparation\(missing='),
        (True, {"a": [1, np.inf]}, 'row 1: column "a" has "inf"'),
        (True, {"a": [1, 2], "b": [1]}, 'column "b"'),
        (True, {"a": [b"x", b"y"], "b": [1, 2]}, 'column "a" holds values of the type bytes'),
        (True, {"a": [b"x", b"y"]}, "column 'a' holds values of the type bytes"),
        (True, {"a": "xy"}, "column 'a' must be a list"),
        (True, pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"]), "two columns of the same name"),
        (True, pl.LazyFrame({"a": [1, 2]}), "a lazy frame"),
        (False, {"a": ["x", "y"]}, "give prepare=True"),
        (False, pl.DataFrame({"a": ["x", "y"]}), "give prepare=True"),
        (False, pa.table({"a": ["x", "y"]}), "give prepare=True"),
    ],
)
@pytest.mark.filterwarnings("ignore:Determining the column names")
def test_bad_input_names_its_cause(prepare, X, message):
    with pytest.raises(ValueError, match=message):
        mercer.SVC(prepare=prepare).fit(X, [0, 1])


@pytest.mark.parametrize("cells", ["abba", b"abba", {0: "abba"}, {"ab", "ba"}, np.array("abba"), 3])
@pytest.mark.parametrize("prepare", [False, True])
def test_one_value_is_not_a_column(cells, prepare):
    model = mercer.SVC(kernel="spectrum(k=1)[t]", prepare=prepare).fit({"t": ["aa", "bb"]}, [0, 1])
    assert_array_equal(model.predict({"t": ["abbb"]}), [1])
    with pytest.raises(ValueError, match="column 't' must be a list with a cell for each row"):
        model.predict({"t": cells})


def test_a_frames_index_is_no_feature(tmp_path):
    frame, y = voyages()
    frame = frame[["mass", "crew"]].set_axis(np.arange(80) % 7)
    frame.to_csv(tmp_path / "t.csv")
    for X in (pa.Table.from_pandas(frame), *(lib.read_csv(tmp_path / "t.csv") for lib in (pd, pl))):
        assert list(mercer.SVC(prepare=True).fit(X, y).prepared_features_) == ["mass", "crew"]

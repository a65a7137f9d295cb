"""Kernels on the columns of a data frame."""

import mercer
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import rbf
from scipy.sparse import csr_matrix

KERNEL = 'rbf(gamma=0.3)[age, "fare (£)"] + 0.5 * normalize(spectrum(k=2))[name]'


def passengers(rows=120):
    random = np.random.default_rng(0)
    titles = random.choice(["Mr. ", "Mrs. ", "Miss "], rows)
    frame = pd.DataFrame(
        {
            "note": [None, "x"] * (rows // 2),
            "age": random.normal(size=rows),
            "name": [title + "".join(random.choice(list("abcde"), 5)) for title in titles],
            "fare (£)": random.integers(0, 4, rows),
            "when": pd.date_range("2020-01-01", periods=rows),
            "pulse": [random.normal(size=3 + row % 4) for row in range(rows)],
        }
    )
    return frame, (titles == "Mr. ") ^ (frame["age"] > 1)


def test_each_part_sees_its_own_columns():
    X, _ = passengers()
    numbers = X[["age", "fare (£)"]].to_numpy()
    names = mercer.gram("normalize(spectrum(k=2))", X["name"])
    assert_allclose(mercer.gram(KERNEL, X), rbf(numbers, numbers) + 0.5 * names, atol=1e-12)
    assert_array_equal(
        mercer.gram("dtw[5]", X, X[:7]), mercer.gram("dtw", X["pulse"], X["pulse"][:7])
    )


@pytest.mark.parametrize("form", [np.asarray, csr_matrix])
def test_a_matrix_has_numbered_columns_and_each_part_its_own_gamma(form):
    X = np.random.default_rng(0).normal(size=(40, 4)) * [1, 100, 1, 1]
    left, right = X[:, [2, 0]], X[:, [1]]
    expected = rbf(left, left, 1 / (2 * left.var())) * rbf(right, right, 1 / right.var())
    assert_allclose(mercer.gram("rbf[2, 0] * rbf[1]", form(X)), expected, atol=1e-12)


@pytest.mark.parametrize("name", ["SVC", "LandmarkClassifier", "KernelPerceptron"])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_model_finds_its_columns_by_name_and_needs_no_others(name, tmp_path):
    X, y = passengers()
    model = getattr(mercer, name)(kernel=KERNEL.replace("age", "1")).fit(X, y)
    assert model.kernel_ == KERNEL and model.score(X, y) > 0.8
    assert list(model.support_vectors_) == ["age", "name", "fare (£)"]
    model.save(tmp_path / "model")
    fewer = X[["name", "fare (£)", "age"]]
    for rows in (fewer, fewer.to_dict("list")):
        found = mercer.load(tmp_path / "model").decision_function(rows)
        assert_array_equal(found, model.decision_function(X))
    with pytest.raises(ValueError, match='no column "age"'):
        model.predict(X.drop(columns="age"))


def test_a_kernel_with_no_list_takes_the_columns_of_its_kind():
    X = passengers()[0][["age", "name", "fare (£)"]]
    listed = mercer.gram('rbf[age, "fare (£)"] * edit[name]', X)
    assert_array_equal(mercer.gram("rbf * edit", X), listed)


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("rbf[name]", 'compares numbers, but column "name" holds strings'),
        ("rbf[age, name]", 'column "name" holds strings'),
        ("edit[age]", 'compares strings, but column "age" holds numbers'),
        ("edit[age, name]", 'column "age" holds numbers'),
        ("edit", 'column "note" and column "name" both hold strings'),
        ("rbf + edit[name] + dtw[pulse]", 'column "note" holds strings'),
        ("rbf + edit[name]", 'row 1: column "pulse" has 4 values, but its first list has 3'),
        ("rbf[Age]", 'column "Age", but the columns are note, age'),
        ("rbf[6]", "column 6, but there are 6"),
    ],
)
def test_a_kernel_that_does_not_suit_its_column_is_refused(kernel, message):
    with pytest.raises(ValueError, match=message):
        mercer.SVC(kernel=kernel).fit(*passengers())


def test_a_missing_number_is_named_and_a_missing_string_is_empty():
    X, y = passengers()
    assert_array_equal(mercer.gram("edit[note]", X), mercer.gram("edit", ["", "x"] * 60))
    X.loc[7, "age"] = np.nan
    with pytest.raises(ValueError, match='row 7: column "age" is missing'):
        mercer.SVC(kernel=KERNEL).fit(X, y)


def test_text_that_a_vector_kernel_meets_is_named():
    frame = pd.DataFrame({"age": [1, 2], "name": ["Ann", "Bo"]})
    with pytest.raises(ValueError, match="column 'name'"):
        mercer.SVC().fit(frame, [0, 1])


def test_without_prepare_categories_that_are_numbers_are_numbers():
    X, y = passengers()
    plain = X[["age", "fare (£)", "name"]]
    coded = plain.astype({"fare (£)": "category", "name": "category"})
    assert_array_equal(mercer.gram(KERNEL, coded), mercer.gram(KERNEL, plain))
    first, second = (mercer.SVC(kernel=KERNEL).fit(rows, y) for rows in (coded, plain))
    assert_array_equal(first.decision_function(coded), second.decision_function(plain))


@pytest.mark.parametrize(
    "cells", [pd.to_timedelta([1, 2, 30, 40], "h"), pd.period_range("2020-08", periods=4, freq="M")]
)
def test_without_prepare_durations_and_periods_are_their_text(cells):
    typed, words = pd.DataFrame({"when": cells}), pd.DataFrame({"when": list(map(str, cells))})
    first, second = (
        mercer.SVC(kernel="spectrum(k=2)[when]").fit(rows, [0, 0, 1, 1]) for rows in (typed, words)
    )
    assert_array_equal(first.decision_function(typed), second.decision_function(words))


@pytest.mark.parametrize("unit", ["D", "ns"])
@pytest.mark.parametrize("form", [np.array, list])
def test_without_prepare_numpys_durations_count_their_unit(unit, form):
    counts, y = {"wait": np.arange(8)}, [0] * 4 + [1] * 4
    waits = {"wait": form(counts["wait"].astype(f"m8[{unit}]"))}
    model = mercer.SVC(kernel="rbf[wait]").fit(counts, y)
    expected = model.decision_function(counts)
    with pytest.warns(UserWarning, match="counted in the unit of its type"):
        assert_array_equal(model.decision_function(waits), expected)
        assert_array_equal(model.fit(waits, y).decision_function(counts), expected)

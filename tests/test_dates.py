"""Dates and times in text and as plain numbers, against `strptime` and typed columns."""

import pickle
import warnings
from datetime import datetime

import mercer
import numpy as np
import pandas as pd
import pytest
from formats import similarities
from numpy.testing import assert_allclose, assert_array_equal
from shell import command, reported
from sklearn.base import clone

MOMENTS = [datetime(2004, month, day, 3 * month, 5) for month in (1, 4, 7) for day in (2, 9, 25)]
EARLY_DAYS = [datetime(2004, 2, 3, 13, 30), datetime(2004, 6, 1, 0, 10)]


def table(path, cells):
    labels = np.arange(len(cells)) >= len(cells) // 2
    pd.DataFrame({"day": cells, "label": labels}).to_csv(path, index=False)
    return path


def spelled(moments, pattern):
    return [moment.strftime(pattern) for moment in moments]


@pytest.mark.parametrize(
    ("pattern", "is_given"),
    [
        ("%m/%d/%Y", False),
        ("%d-%m-%Y", False),
        ("%d.%m.%Y %H:%M", False),
        ("%m.%d.%Y", False),
        ("%m/%d/%Y %I:%M:%S %p", False),
        ("%Y%m%dT%H%M%S", False),
        ("%d/%m/%y", True),
        ("%Y%m%d", True),
        ("%b %Y", True),
        ("%H.%M.%S.%f on %d %m %Y %z", True),
    ],
)
def test_dates_are_those_of_strptime(tmp_path, pattern, is_given):
    """New rows have no day over 12, so only the model can say how to read them."""
    old, new = (spelled(days, pattern.replace("%z", "+0100")) for days in (MOMENTS, EARLY_DAYS))
    typed_old, typed_new = (
        pd.DataFrame({"day": [datetime.strptime(cell, pattern) for cell in cells]})
        for cells in (old, new)
    )
    labels = np.arange(len(old)) >= len(old) // 2
    expected = mercer.SVC(prepare=True).fit(typed_old, labels).decision_function(typed_new)

    model, flags = tmp_path / "model", ["--date-format", pattern] if is_given else []
    assert (
        reported("train", table(tmp_path / "old.csv", old), "-o", model, *flags)["warnings"] == []
    )
    scores = reported("predict", model, table(tmp_path / "new.csv", new), "--scores")["scores"]
    assert_allclose(scores, expected, rtol=1e-9)
    prepare = mercer.Preparation(date_format=pattern if is_given else None)
    fitted = mercer.SVC(prepare=prepare).fit(pd.DataFrame({"day": old}), labels)
    loaded = mercer.load(model)
    refitted = clone(loaded).fit(pd.DataFrame({"day": old}), labels)
    for estimator in (pickle.loads(pickle.dumps(fitted)), loaded, refitted):
        for rows in (pd.DataFrame({"day": new}), typed_new):
            assert_allclose(estimator.decision_function(rows), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["1/2/2004", "3/4/2004"], "--date-format %d/%m/%Y or --date-format %m/%d/%Y"),
        (["8/25/2004", "25/8/2004"], '"8/25/2004" cannot have the day first, nor "25/8/2004"'),
        (["25/8/2004", "31/2/2004"], '"31/2/2004" is no date'),
        (["8/25/04", "8/26/04"], "--date-format PATTERN"),
        (["1.2.2004", "3.4.2004"], "no day over 12"),
        (["1.13.2004", "1.14.2004"], ""),
        (["12-25-4821", "11-30-7310"], ""),
        (["1.2.3", "13.1.10"], None),
        (["3/16", "13/2"], None),
        (["20141013T", "20141014T7"], None),
    ],
)
def test_anything_unsettled_stays_categories(tmp_path, cells, cause):
    report = reported("train", table(tmp_path / "days.csv", cells * 3))
    assert report["columns"][0]["role"] == "categories"
    assert report["warnings"] == [] if cause is None else cause in report["warnings"][0]


def test_a_pattern_for_each_column():
    rows = pd.DataFrame({"us": ["1/2/2004", "1/3/2004"], "uk": ["1/2/2004", "1/3/2004"]})
    with pytest.warns(UserWarning, match=r'Preparation\(date_format="%d/%m/%Y"\)'):
        mercer.SVC(prepare=True).fit(rows, [0, 1])
    prepare = mercer.Preparation("none", date_format={"us": "%m/%d/%Y", 1: "%d/%m/%Y"})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = mercer.SVC(prepare=prepare).fit(rows, [0, 1])
    assert_array_equal(np.ptp(model.support_vectors_, axis=0) / 86400, [1, 29])
    with pytest.raises(ValueError, match="strftime pattern"):
        mercer.SVC(prepare=mercer.Preparation(date_format="dd/mm/yyyy")).fit(rows, [0, 1])


def test_new_rows_settle_nothing(tmp_path):
    model, old = tmp_path / "model", table(tmp_path / "old.csv", spelled(MOMENTS, "%m/%d/%Y"))
    idle = reported("train", old, "-o", model, "--date-format", "%Y%j")["warnings"]
    assert len(idle) == 1 and "is for no column" in idle[0]
    new = table(tmp_path / "new.csv", spelled(MOMENTS, "%d/%m/%Y"))
    assert 'line 4: column "day" has "25/01/2004"' in command("predict", model, new).stderr
    told = reported("predict", model, new, "--scores", "--date-format", "%d/%m/%Y")
    assert told["scores"] == reported("predict", model, old, "--scores")["scores"]


def test_a_model_that_took_dates_for_categories_keeps_them(tmp_path):
    days = table(tmp_path / "days.csv", ["8/25/2004", "8/26/2004"] * 3 + ["8/26/2004"])
    reported("train", days, "--categorical", "day", "-o", tmp_path / "model")
    report = reported("predict", tmp_path / "model", table(days, ["8/26/2004", "8/27/2004"]))
    assert report["unseen"] == {"day": 1}


@pytest.mark.parametrize("pattern", ["%Y%m%d", "%y%m%d", "%d%m%Y"])
def test_dates_that_are_plain_numbers_read_alike_in_every_form(tmp_path, pattern):
    days = pd.date_range("2003-01-01", periods=40, freq="23D")
    y, numbers = np.arange(40) >= 20, days.strftime(pattern).astype(int)
    typed = pd.DataFrame({"day": days})
    expected = mercer.SVC(prepare=True).fit(typed, y).decision_function(typed)

    matrix, frame = np.c_[numbers].astype(float), pd.DataFrame({"day": numbers})
    model = mercer.SVC(prepare=mercer.Preparation(date_format=pattern))
    for rows in (matrix, frame):
        assert_allclose(clone(model).fit(rows, y).decision_function(matrix), expected, atol=1e-9)

    floats = table(tmp_path / "floats.csv", numbers.astype(float))
    reported("train", floats, "--date-format", pattern, "-o", tmp_path / "model")
    assert_allclose(mercer.load(tmp_path / "model").decision_function(frame), expected, atol=1e-9)


def test_dates_that_float32_has_rounded_are_refused(tmp_path):
    path, model = table(tmp_path / "days.csv", spelled(MOMENTS, "%Y%m%d")), tmp_path / "model"
    reported("train", path, "--date-format", "%Y%m%d", "-o", model)
    frame = pd.DataFrame({"day": np.float32([20040115])})
    frame.to_parquet(tmp_path / "new.parquet")
    np.save(tmp_path / "new.npy", frame.to_numpy())
    for name in ("new.parquet", "new.npy"):
        assert "float32 rounds" in command("predict", model, tmp_path / name).stderr
    for rows in (frame, frame.to_numpy()):
        with pytest.raises(ValueError, match="float32 rounds"):
            mercer.load(model).predict(rows)
    with pytest.raises(ValueError, match=r"column's pattern, %Y%m%d$"):
        mercer.load(model).predict(np.array([[5.0]]))


def test_a_matrix_of_float32_has_its_dates_as_seconds(tmp_path):
    reported(
        "train", table(tmp_path / "days.csv", spelled(MOMENTS, "%d/%m/%Y")), "-o", tmp_path / "m"
    )
    scores, day = mercer.load(tmp_path / "m").decision_function, datetime(2004, 4, 2)
    seconds = np.array([[(day - datetime(1970, 1, 1)).total_seconds()]])
    assert scores(seconds) == scores(seconds.astype(np.float32)) == scores({"day": [day]})


@pytest.mark.parametrize("pattern", ["%H:%M", "%I:%M:%S %p"])
def test_a_time_alone_is_a_category_until_it_has_a_pattern(pattern, tmp_path):
    path = table(tmp_path / "t.csv", spelled(MOMENTS, pattern))
    assert reported("train", path)["columns"][0]["role"] == "categories"
    seconds = np.array([3600 * moment.hour + 60 * moment.minute for moment in MOMENTS])
    found = similarities(path, "--scale", "none", "--date-format", pattern)
    assert_array_equal(found, np.outer(seconds, seconds))


def test_a_date_format_at_prediction_counts_though_another_column_was_trained_with_it(tmp_path):
    def file(name, days, first, second):
        cells = {"a": spelled(days, first), "b": spelled(days[::-1], second)}
        labels = np.arange(len(days)) >= len(days) // 2
        pd.DataFrame({**cells, "label": labels}).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    def scores(path, *flags):
        return command("predict", tmp_path / "model", path, "--scores", *flags).stdout

    day_first, month_first = "%d/%m/%Y", "%m/%d/%Y"
    reported("train", file("old.csv", MOMENTS, day_first, month_first), "-o", tmp_path / "model")
    expected = scores(file("iso.csv", EARLY_DAYS, "%Y-%m-%d", "%Y-%m-%d"))
    other = file("other.csv", EARLY_DAYS, month_first, month_first)
    assert scores(other, "--date-format", month_first) == expected != scores(other)
    alike = file("alike.csv", EARLY_DAYS, day_first, month_first)
    assert scores(alike, "--date-format", month_first, "--date-format", day_first) == expected

    refused = command("predict", tmp_path / "model", file("late.csv", MOMENTS, *[month_first] * 2))
    assert f"a date in the column's pattern, {day_first}," in refused.stderr


def test_the_name_of_a_zone_is_refused(tmp_path):
    path = table(tmp_path / "zones.csv", ["2004-01-05 10:00 EST", "2004-01-05 10:00 PST"])
    assert "not a name (%Z)" in command("train", path, "--date-format", "%F %R %Z").stderr


@pytest.mark.parametrize("kind", ["m8[s]", "M8[s]"])
def test_a_missing_time_is_no_number(kind):
    times, X = np.array([1, 2, "NaT", 4], object).astype(kind), np.eye(4)
    for y in (times, np.c_[times, times]):
        with pytest.raises(ValueError, match="row 2: .*NaN"):
            mercer.KernelRidge().fit(X, y)
    with pytest.raises(ValueError, match="row 2: its label is NaT"):
        mercer.SVC().fit(X, times)
    for rows in (times[:, None], pd.DataFrame({"at": times})):
        with pytest.warns(match="counted in the unit"), pytest.raises(ValueError, match="row 2"):
            mercer.SVR().fit(rows, range(4))


def test_dates_in_place_of_numbers_are_warned_of(tmp_path):
    months = pd.period_range("2020-01", periods=6, freq="M")
    old = pd.DataFrame({"month": months, "label": [0, 0, 0, 1, 1, 1]})
    new = old.assign(month=months.to_timestamp())
    old.to_parquet(tmp_path / "old.parquet")
    new.to_parquet(tmp_path / "new.parquet")
    reported("train", tmp_path / "old.parquet", "-o", tmp_path / "model")
    message = "holds dates, which count as seconds since 1970, but in training it held plain"
    assert message in command("predict", tmp_path / "model", tmp_path / "new.parquet").stderr
    assert message not in command("predict", tmp_path / "model", tmp_path / "old.parquet").stderr
    with pytest.warns(UserWarning, match=message):
        mercer.load(tmp_path / "model").predict(new)


def test_periods_are_their_starts_in_any_wrapping(tmp_path):
    months = pd.DataFrame({"month": pd.period_range("2020-01", periods=6, freq="M")})
    months.to_parquet(tmp_path / "t.parquet")
    starts = months.assign(month=months["month"].dt.to_timestamp())
    model = mercer.SVR(prepare=True).fit(starts, range(6))
    in_arrow = pd.read_parquet(tmp_path / "t.parquet", dtype_backend="pyarrow")
    for rows in (months, months.astype(object), in_arrow):
        assert_array_equal(model.predict(rows), model.predict(starts))

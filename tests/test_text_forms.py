"""Dates whose order must be settled, fields between spaces, and the fields of a FASTA header."""

import json
import pickle
import warnings
from datetime import datetime

import mercer
import numpy as np
import pandas as pd
import pytest
from formats import refusal, similarities
from numpy.testing import assert_allclose, assert_array_equal
from shell import command, reported, succeeds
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


@pytest.mark.parametrize("flags", [[], ["--delimiter", "space"]])
def test_any_run_of_spaces_and_tabs(tmp_path, flags):
    rows = [(18.0, 8, 1, "two words"), (9.5, 4, 3, 'a\t""b""'), (30.0, 6, 2, "")] * 3
    spaced, commas = tmp_path / "cars.data", tmp_path / "cars.csv"
    spaced.write_text("".join(' {}   {}  {}\t"{}" \t\r\n'.format(*row) for row in rows))
    commas.write_text("".join('{},{},{},"{}"\n'.format(*row) for row in rows))
    options = ["--label", 0, "--task", "regression", "--no-header"]
    reported("train", commas, *options, "-o", tmp_path / "model")
    columns = reported("train", spaced, *options, *flags)["columns"]
    assert columns == reported("train", commas, *options)["columns"]
    found = reported("predict", tmp_path / "model", spaced, *flags)
    assert found["unseen"] == {}
    assert found["predictions"] == reported("predict", tmp_path / "model", commas)["predictions"]


def test_the_field_of_a_header(tmp_path):
    old, new, model = tmp_path / "old.fa", tmp_path / "new.fa", tmp_path / "model"
    records = [(0, "AAAAAAT"), (1, "CCCCCCG")] * 3
    text = "".join(f">s{at}|{label}|training\n{dna}\n" for at, (label, dna) in enumerate(records))
    old.write_text(text)
    new.write_text(text.replace("training", "testing"))
    assert "--label NUMBER" in command("train", old).stderr
    for field in ("1", "-2"):
        assert (
            reported("train", old, f"--label={field}", "--test", new, "-o", model)["accuracy"] == 1
        )
        assert reported("predict", model, new)["accuracy"] == 1
    new.write_text(">unknown\nCCCCCC\n")
    assert reported("predict", model, new)["predictions"] == [1]
    error = command("train", old, "--label", 3).stderr
    assert 'line 1: the header "s0|0|training" has no field 3' in error


@pytest.mark.parametrize("header", ["", "a b name y\n"])
@pytest.mark.parametrize("row", ['{0}.5   {1}\t"car {1}" {1}\n', "{0}.5 w{1} car{1} k{1}\n"])
def test_a_model_keeps_its_spaces(header, row, tmp_path):
    path, model = tmp_path / "rows.txt", tmp_path / "model"
    path.write_text(header + "".join(row.format(at, at % 2) for at in range(12)))
    succeeds("train", path, "--delimiter", "space", "--label", "-1", "-o", model)
    told = succeeds("predict", model, path, "--scores", "--delimiter", "space").stdout
    assert succeeds("predict", model, path, "--scores").stdout == told
    assert len(told.splitlines()) == 12


@pytest.mark.parametrize(("name", "mark"), [("space", " "), ("semicolon", ";"), ("tab", "\t")])
def test_a_second_file_may_have_another_delimiter(name, mark, tmp_path):
    frame = pd.DataFrame({"a": np.arange(20) / 4, "b": np.arange(20) % 3, "y": [0] * 10 + [1] * 10})
    frame.to_csv(spaced := tmp_path / "a.txt", sep=mark, index=False)
    frame.to_csv(csv := tmp_path / "a.csv", index=False)
    frame.to_parquet(parquet := tmp_path / "a.parquet")
    flags = ("--delimiter", name, "--json")
    reports = [succeeds("train", spaced, "--test", own, *flags) for own in (spaced, csv, parquet)]
    assert len({json.loads(report.stdout)["auc"] for report in reports}) == 1
    for pair in ((csv, spaced), (spaced, csv)):
        assert json.loads(succeeds("compare", *pair, *flags).stdout)["p_value"] > 0.9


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


def test_a_missing_code_counts_as_float32_has_rounded_it(tmp_path):
    frame = pd.DataFrame({"x": np.float32([1, -999.9, 2, 6])})
    frame.to_parquet(tmp_path / "t.parquet")
    np.save(tmp_path / "t.npy", frame.to_numpy())
    for name in ("t.parquet", "t.npy"):
        found = similarities(tmp_path / name, "--missing=-999.9", "--scale", "none")
        assert_array_equal(found[0], [1, 3, 2, 6])
    np.save(tmp_path / "series.npy", frame.to_numpy().reshape(2, 2, 1))
    assert "row 0" in refusal(tmp_path / "series.npy", "--missing=-999.9", "--kernel", "dtw")


def test_times_of_day_read_alike_as_text_and_typed(tmp_path):
    frame = pd.DataFrame({"at": [moment.time() for moment in MOMENTS], "label": list("aaabbbaaa")})
    frame.to_csv(text := tmp_path / "t.csv", index=False)
    frame.to_parquet(typed := tmp_path / "t.parquet")
    scores = set()
    for old in (text, typed):
        reported("train", old, "-o", tmp_path / "model")
        for new in (text, typed):
            scores.add(succeeds("predict", tmp_path / "model", new, "--scores").stdout)
    assert len(scores) == 1
    assert similarities(text, "--scale", "none")[0, 0] == (3 * 3600 + 5 * 60) ** 2


def test_a_matrix_does_not_lose_a_row_that_has_a_label(tmp_path):
    (tmp_path / "k.csv").write_text("0,1,2,kind\n1,0,0,cat\n0,1,0,dog\n0,0,1,cat\n")
    train = ("train", tmp_path / "k.csv", "--kernel", "precomputed", "--label", "-1")
    assert "each of the 4 training rows" in command(*train).stderr
    succeeds(*train, "--has-header")


def test_bytes_that_are_no_text_are_refused_in_an_array(tmp_path):
    np.save(tmp_path / "t.npy", np.array([b"caf\xe9", b"caf\xe8"]))
    assert "not UTF-8" in refusal(tmp_path / "t.npy")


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


def test_advice_does_not_repeat_the_sum_of_a_diagnosis(tmp_path):
    random = np.random.default_rng(0)
    codes = {f"code{at}": map("".join, random.choice(list("ACGT"), (60, 30))) for at in range(5)}
    frame = pd.DataFrame({"x": random.normal(size=60), **codes, "label": [0, 1] * 30})
    frame.to_csv(tmp_path / "a.csv", index=False)
    told = succeeds("diagnose", tmp_path / "a.csv").stderr
    assert 'add `+ normalize(spectrum)["code4"]` to a kernel' in told


def test_series_without_labels_ask_for_a_file_of_them(tmp_path):
    (tmp_path / "a.ts").write_text("@problemName a\n@classLabel false\n@data\n1,2\n3,4\n")
    assert "no labels; give --labels FILE" in command("train", tmp_path / "a.ts").stderr


def test_a_model_of_spaces_leaves_the_spaces_in_a_tabbed_files_cells(tmp_path):
    old, new, model = tmp_path / "old.txt", tmp_path / "new.tsv", tmp_path / "model"
    cities = {"New York": "a", "San Jose": "b", "Las Vegas": "c"}
    old.write_text("".join(f'0.5 "{city}" {label}\n' for city, label in cities.items()) * 9)
    new.write_text("".join(f"0.5\t{city}\n" for city in cities))
    reported("train", old, "--delimiter", "space", "--no-header", "--label", "-1", "-o", model)
    assert reported("predict", model, new)["predictions"] == list(cities.values())

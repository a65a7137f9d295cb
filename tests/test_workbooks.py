"""Excel workbooks, against the same cells as CSV."""

import datetime as dt
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from formats import cells, refusal, remarks, similarities
from numpy.testing import assert_array_equal
from shell import command, succeeds

FRAME = pd.DataFrame(
    {
        "x": [1.25, None, -3e-7, 1234.5, 0.1, 7.0],
        "town": ['a "b", c', "Zürich", None, "two\nlines", "Zürich", "<&>"],
        "day": pd.to_datetime(
            ["2024-01-31", "1999-12-31 23:59:59", None, "1950-03-01", "2024-02-29", "2001-01-01"],
            format="ISO8601",
        ),
        "member": [True, False, True, True, False, False],
        "label": list("ababab"),
    }
)


def saved(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    assert old in members[sheet]
    members[sheet] = members[sheet].replace(old, new)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
@pytest.mark.parametrize("layout", [{"index": False}, {"startrow": 3, "startcol": 28}])
def test_a_sheet_is_read_as_its_csv_is(engine, layout, tmp_path):
    FRAME.to_excel(tmp_path / "t.xlsx", engine=engine, **layout)
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    assert_array_equal(similarities(tmp_path / "t.xlsx"), similarities(tmp_path / "t.csv"))
    succeeds("train", tmp_path / "t.xlsx", "-o", tmp_path / "model")
    scores = [
        succeeds("predict", tmp_path / "model", tmp_path / name, "--scores").stdout
        for name in ("t.xlsx", "t.csv")
    ]
    assert scores[0] == scores[1]


def test_titles_blank_rows_and_totals(tmp_path):
    rows = [["a", 1, 10], ["b", 2, 30], [], ["a", 4, 20], ["b", 8, 50]]
    header = ["kind", "x", "mass"]
    above = [["Catch of the day"], [], header]
    path = saved(tmp_path / "t.xlsx", catch=[*above, *rows, ["Total", 15, 110]])
    plain = saved(tmp_path / "plain.xlsx", catch=[header, *filter(None, rows)])
    assert_array_equal(similarities(path), similarities(plain))
    assert_array_equal(similarities(path, "--skip", "2", "--has-header"), similarities(plain))
    assert "line 6 is blank" in remarks(path) and "line 9 holds totals" in remarks(path)
    assert cells(path, "x") == ["1", "2", "", "4", "8", "15"]


@pytest.mark.parametrize("is_1904", [False, True])
def test_dates_times_and_durations(is_1904, tmp_path):
    values = [
        (dt.datetime(2024, 1, 31, 12, 30, 5, 250_000), "dd/mm/yy hh:mm", "2024-01-31 12:30:05.250"),
        (dt.date(1960, 2, 29), "mmm-yy", "1960-02-29"),
        (dt.time(1, 1, 1), "hh:mm", "3661"),
        (dt.timedelta(hours=30), "[h]:mm", "108000"),
        (0.125, "0%", "0.125"),
        (1200, '#,##0 "days"', "1200"),
    ]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"date_1904": is_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "when"])
        for row, (value, form, _) in enumerate(values, 1):
            sheet.write(row, 0, row)
            sheet.write(row, 1, value, book.add_format({"num_format": form}))
    assert cells(tmp_path / "t.xlsx", "when") == [text for *_, text in values]


def test_errors_and_formulas_without_values_are_missing(tmp_path):
    column = ["x", 1, "#DIV/0!", "=1+1", "#N/A", 5]
    path = saved(tmp_path / "t.xlsx", one=zip(["z", 5, 3, 2, 7, 1], column, strict=True))
    (tmp_path / "t.csv").write_text("z,x\n5,1\n3,\n2,\n7,\n1,5\n")
    assert_array_equal(similarities(path), similarities(tmp_path / "t.csv"))
    assert '2, from "#DIV/0!" in B3' in remarks(path) and "1, from B4" in remarks(path)


def test_text_with_decimal_commas_does_not_change_numbers(tmp_path):
    numbers = [1.234, 2.125, 5.001]
    rows = [["x", "z"], *zip(numbers, ["1,5", "2,5", "7,25"], strict=True)]
    path = saved(tmp_path / "t.xlsx", one=rows)
    assert "--decimal" in refusal(path)
    X = np.column_stack([numbers, [1.5, 2.5, 7.25]])
    found = similarities(path, "--decimal", "comma", "--scale", "none")
    np.testing.assert_allclose(found, X @ X.T)


def test_choosing_a_sheet(tmp_path):
    sheets = {"hidden": [["x"], [9]], "empty": [], "train": [["x"], [1], [2]]}
    assert "--sheet" not in remarks(saved(tmp_path / "t.xlsx", **sheets))
    path = saved(tmp_path / "t.xlsx", cover=[["Results"]], **sheets, test=[["x"], [3]])
    assert 'the sheet "train" is read, and not "test", "cover"; give --sheet' in remarks(path)
    assert cells(path, "x", "--sheet", "Test") == ["3"]
    assert '"hidden", "empty", "train", "test"' in refusal(path, "--sheet", "other")
    assert "--sheet has no effect" in remarks(tmp_path / "x.csv", "--sheet", "test")


def test_labels_in_a_workbook(tmp_path):
    np.save(tmp_path / "rows.npy", [[0.0], [1], [8], [9]])
    labels = saved(tmp_path / "labels.xlsx", one=[["label"], ["a"], ["a"], ["b"], ["b"]])
    succeeds("train", tmp_path / "rows.npy", "--labels", labels, "-o", tmp_path / "model")
    printed = succeeds("predict", tmp_path / "model", tmp_path / "rows.npy").stdout
    assert printed.split() == list("aabb")


def test_sizes_are_not_believed(tmp_path):
    path = saved(tmp_path / "t.xlsx", one=[["x"], [1], [2]])

    assert cells(rewritten(path, b"A1:A3", b"A1:XFD1048576"), "x") == ["1", "2"]
    assert "A1 to XFD1048576" in refusal(rewritten(path, b'"A3"', b'"XFD1048576"'))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(257 << 20))
    assert "expands past the limit" in refusal(path)
    # The same, where the archive says that it is small.
    path.write_bytes(path.read_bytes().replace((257 << 20).to_bytes(4, "little"), b"\1\0\0\0"))
    assert "limit" in refusal(path) or "damaged" in refusal(path)


def test_other_spreadsheets_are_told_what_to_do(tmp_path):
    (tmp_path / "t.xls").write_bytes(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))
    for name, member in {"t.ods": "mimetype", "t.xlsb": "xl/workbook.bin", "t.zip": "a"}.items():
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(member, "")
    for name in ("t.xls", "t.ods", "t.xlsb"):
        assert "save it as .xlsx or CSV" in refusal(tmp_path / name)
    assert "unpack it" in refusal(tmp_path / "t.zip")
    whole = saved(tmp_path / "t.xlsx", one=[["x"], [1]]).read_bytes()
    (tmp_path / "t.xlsx").write_bytes(whole[:-100])
    assert "cut short or damaged" in refusal(tmp_path / "t.xlsx")


def test_a_sheet_for_training_and_another_for_testing(tmp_path):
    rows = [["x", "label"], [1, "a"], [2, "a"], [8, "b"], [9, "b"]]
    both = saved(tmp_path / "both.xlsx", early=rows, late=rows[:1] + [[1, "b"]])
    lone = saved(tmp_path / "lone.xlsx", Sheet1=rows[:3] + [[9, "a"], [8, "b"]])
    train = ("train", both, "--sheet", "early", "--json", "-o", tmp_path / "model")
    for test, accuracy in (([both], 1), ([both, "--test-sheet", "late"], 0), ([lone], 0.75)):
        assert json.loads(succeeds(*train, "--test", *test).stdout)["accuracy"] == accuracy
    assert 'no sheet "early"' in refusal(lone, "--sheet", "early")

    (csv := tmp_path / "new.csv").write_text("x,label\n1,a\n")
    assert "no effect" not in succeeds(*train, "--test", csv).stderr
    idle = succeeds(*train, "--test", csv, "--test-sheet", "late").stderr
    assert "--test-sheet has no effect" in idle
    absent = command(*train, "--test", lone, "--test-sheet", "late").stderr
    assert 'no sheet "late"; its sheets are "Sheet1"' in absent
    assert "no effect" in succeeds("predict", tmp_path / "model", csv, "--sheet", "late").stderr
    csv.write_text("x\n1\n2\n8\n9\n")
    labels = saved(tmp_path / "labels.xlsx", one=[["label"], ["a"]], two=[r[1:] for r in rows])
    assert "4" in succeeds("train", csv, "--labels", labels, "--sheet", "two").stdout


def test_a_header_of_two_rows_is_told_what_to_skip(tmp_path):
    rows = [["size", None, "mass"], ["x", "depth", "kg"], [1, 2, 5], [3, 4, 6]]
    path = saved(tmp_path / "t.xlsx", one=rows)
    assert "give --skip 1" in refusal(path)
    assert cells(path, "depth", "--skip", "1") == ["2", "4"]


def test_formulas_with_a_placeholder_get_a_warning(tmp_path):
    for results, is_warned in (([0, 0, 0], True), ([0, 2, 4], False)):
        with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["x", 0, 1, 2])
            sheet.write(0, 1, "twice")
            for row, result in enumerate(results, 1):
                sheet.write_formula(row, 1, f"=2*A{row + 1}", None, result)
        assert ("been computed: 3, from B2" in remarks(tmp_path / "t.xlsx")) == is_warned


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_cells_merged_down_a_column_are_filled(engine, tmp_path):
    frame = pd.DataFrame({"group": list("aaabcc"), "unit": list("uvwuuv"), "x": range(6)})
    frame.set_index(["group", "unit"]).to_excel(tmp_path / "t.xlsx", engine=engine)
    assert cells(tmp_path / "t.xlsx", "group") == list("aaabcc")

    book = openpyxl.load_workbook(saved(tmp_path / "t.xlsx", one=[["Title"], [], ["x", "group"]]))
    book.active.append([1, "a"])
    book.active.append([2])
    book.active.merge_cells("A1:B2")
    book.active.merge_cells("B4:B9")
    book.save(tmp_path / "t.xlsx")
    assert cells(tmp_path / "t.xlsx", "group") == ["a", "a"]

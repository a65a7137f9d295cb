"""Fields between spaces, and the fields of a FASTA header."""

import json

import numpy as np
import pandas as pd
import pytest
from formats import cells, remarks, similarities
from numpy.testing import assert_array_equal
from shell import command, reported, succeeds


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


def test_a_model_of_spaces_leaves_the_spaces_in_a_tabbed_files_cells(tmp_path):
    old, new, model = tmp_path / "old.txt", tmp_path / "new.tsv", tmp_path / "model"
    cities = {"New York": "a", "San Jose": "b", "Las Vegas": "c"}
    old.write_text("".join(f'0.5 "{city}" {label}\n' for city, label in cities.items()) * 9)
    new.write_text("".join(f"0.5\t{city}\n" for city in cities))
    reported("train", old, "--delimiter", "space", "--no-header", "--label", "-1", "-o", model)
    assert reported("predict", model, new)["predictions"] == list(cities.values())


def test_spaces_give_way_to_tabs_between_which_cells_are_blank(tmp_path):
    old, new = tmp_path / "old.txt", tmp_path / "new.tsv"
    old.write_text("a b label\n" + "1 0 p\n9 0 q\n2 1 p\n8 1 q\n")
    new.write_text("a\tb\tlabel\n" + "1\t\tp\n9\t0\tq\n2\t1\tp\n8\t1\tq\n")
    assert reported("train", old, "--delimiter", "space", "--test", new)["correct"] == 4
    assert reported("compare", old, new, "--delimiter", "space")["verdict"] != "differ"
    # These tabs only align.
    new.write_text(old.read_text().replace(" ", "\t\t"))
    assert reported("train", old, "--delimiter", "space", "--test", new)["correct"] == 4


def test_commas_and_spaces_in_every_row_do_not_hide_the_delimiter(tmp_path):
    names = ['Braund, Mr. "Owen"', "Allen, Miss. Elizabeth Walton", "Moran, J"] * 4
    frame = pd.DataFrame({"name": names, "x": np.arange(12) % 5, "y": np.arange(12) % 2})
    for name, sep in (("pipes.txt", "|"), ("spaces.txt", " "), ("commas.csv", ",")):
        frame.to_csv(tmp_path / name, sep=sep, index=False)
    assert cells(tmp_path / "pipes.txt", "name") == names
    pair = [tmp_path / "spaces.txt", tmp_path / "commas.csv"]
    for files in (pair, pair[::-1]):
        assert reported("compare", *files, "--delimiter", "space")["p_value"] > 0.9

    frame.assign(name="Action|Comedy").to_csv(tmp_path / "genres.txt", index=False)
    assert cells(tmp_path / "genres.txt", "name") == ["Action|Comedy"] * 12


def test_the_header_of_a_series_with_no_name(tmp_path):
    pd.Series([5, 0, 3, 1]).to_csv(path := tmp_path / "t.csv")
    assert_array_equal(similarities(path, "--scale", "none")[3], [5, 0, 3, 1])
    # Above any other index, it could be a row whose first value is missing.
    pd.Series([5, 0, 3, 1], range(1821, 1825)).to_csv(path)
    assert len(similarities(path)) == 5 and "--has-header" in remarks(path)

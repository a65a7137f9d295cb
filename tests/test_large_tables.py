"""A table that is read in pieces gives the model, the remarks and the errors that it does whole.

A small `--memory` makes a table of a few hundred kilobytes a large one.
"""

import gzip
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from shell import command, refused, reported, succeeds

ROWS = 6000
IN_PIECES = ["--memory", "1M"]


def train(data, *options, stdin=None):
    """Its exit status, its output without what varies, and the model; whole and then in pieces."""
    outcomes = []
    for memory in ([], IN_PIECES):
        model = data.parent / "model"
        model.unlink(missing_ok=True)
        arguments = ["-" if stdin else data, "--landmarks", 12, "-o", model, *options, *memory]
        result = command("train", *arguments, stdin=stdin)
        assert ("is read in pieces" in result.stderr) == bool(memory), result.stderr
        status, lines = result.returncode, (result.stdout + result.stderr).splitlines()
        said = sorted(line for line in lines if not re.search("in pieces|training time", line))
        outcomes.append((status, said, model.read_bytes() if status == 0 else None))
    return outcomes


def same_model(data, *options, stdin=None):
    whole, pieces = train(data, *options, stdin=stdin)
    assert whole[0] == 0, whole[1]
    assert pieces[1] == whole[1]
    assert pieces[2] == whole[2]
    return "\n".join(pieces[1])


def same_error(data, *options):
    errors = [
        [line for line in said if line.startswith("error")] for _, said, _ in train(data, *options)
    ]
    assert len(errors[0]) == 1 and errors[1] == errors[0]
    return errors[0][0]


def late(early, cells):
    """A column that changes only in its last rows."""
    return [*np.resize(np.array(early, object), ROWS - len(cells)), *cells]


def frame(seed=0):
    """Sorted by its label, whose last class is rare."""
    random = np.random.default_rng(seed)
    x = np.sort(random.normal(size=ROWS)).round(3)
    label = np.where(x > 0, "high", "low").astype(object)
    label[-3:], label[[5, 4000]] = "top", None
    return pd.DataFrame(
        {
            "row_id": random.permutation(ROWS),
            "x": x + random.normal(size=ROWS).round(1),
            "gaps": np.where(random.random(ROWS) < 0.2, np.nan, random.integers(0, 9, ROWS)),
            "town": late(["Cork", 'The "Hague",\nNL', None], ["Oslo", "oslo"]),
            "note": [f"seen on\nvisit {row}" for row in range(ROWS)],
            "added": late([None], ["red", "blue"] * 20),
            "code": late(["12", "13"], [f"C{row % 7}" for row in range(1000)]),
            "day": late(["1/2/2020", "3/4/2020"], ["1/25/2020"]),
            "flag": late([None], [True, False] * 5),
            "weight": random.integers(0, 3, ROWS) / 2,
            "label": label,
        }
    )


def plain(**columns):
    random = np.random.default_rng(0)
    x = random.normal(size=(ROWS, 3)).round(3)
    table = pd.DataFrame(x, columns=list("abc"))
    return table.assign(**{"label": (x[:, 0] > 0).astype(int), **columns})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


def test_a_sorted_table_whose_columns_change_late(path):
    frame().to_csv(path, index=False)
    test = path.with_name("test.csv")
    frame(1).replace("Oslo", "Rome").iloc[:, ::-1].to_csv(test, index=False)
    options = ["--weight-column", "weight", "--class-weight", "balanced", "--test", test]
    said = same_model(path, *options)
    assert "dates, as seconds since 1970, standardised: day" in said
    assert "code (9 values)" in said and "added (2 values and missing)" in said
    assert "top" in said and 'column "town" has a category unseen' in said


def test_compressed_standard_input_with_titles_and_a_file_of_weights(path):
    table = frame().drop(columns="label")
    text = "Visits of 2020\n\n" + table.to_csv(index=False, lineterminator="\r\n")
    weights = path.with_name("weights.txt")
    np.savetxt(weights, table["weight"])
    options = ["--label", "x", "--weights", weights, "--id", "row_id", "--scale", "range"]
    said = same_model(path, *options, stdin=gzip.compress(text.encode()))
    assert "the task is regression" in said and "follow the label's standard deviation" in said
    np.savetxt(weights, table["weight"][1:])
    path.write_text(text)
    assert f"{ROWS - 1} weights for the {ROWS} rows" in same_error(path, "--weights", weights)


@pytest.mark.parametrize("layout", ["one group", "parts"])
def test_parquet(tmp_path, layout):
    table = frame().assign(long=late([1, 2], [2**60 + 1, 2**60 + 2]))
    table["when"] = pd.to_datetime(table["day"])
    path = tmp_path / "table.parquet"
    if layout == "parts":
        for part, rows in enumerate([table[:2500].drop(columns="flag"), table[2500:]]):
            (path / f"year={part}").mkdir(parents=True)
            pq.write_table(pa.Table.from_pandas(rows), path / f"year={part}/0.parquet", 700)
    else:
        table.to_parquet(path, data_page_size=1000)
    assert "long (4 values)" in same_model(path, "--categorical", "long", "--test", path)
    table.loc[ROWS - 7, "x"] = np.inf
    table.to_parquet(path := tmp_path / "faulty.parquet")
    assert f"row {ROWS - 7}" in same_error(path)


def test_a_column_of_vectors_that_drift(tmp_path):
    vectors = np.random.default_rng(0).normal(np.arange(ROWS)[:, None] / ROWS, size=(ROWS, 4))
    plain(embedding=[None] * 900 + list(vectors[900:])).to_parquet(path := tmp_path / "a.parquet")
    assert "vectors" in same_model(path)
    same_model(path, "--kernel", "rbf[embedding]", "--scale", "standard")


def test_series_with_channels(tmp_path):
    walks = np.random.default_rng(0).normal(size=(ROWS, 6, 2)).cumsum(axis=1)
    table = pa.table({"walk": walks.tolist(), "label": walks[:, -1, 0] > 0})
    pq.write_table(table, tmp_path / "t.parquet")
    same_model(tmp_path / "t.parquet", "--kernel", "dtw")
    turned = [None] * (ROWS // 2) + walks[ROWS // 2 :].transpose(0, 2, 1).tolist()
    pq.write_table(table.set_column(0, "walk", [turned]), tmp_path / "t.parquet")
    assert "more channels than steps" in same_model(tmp_path / "t.parquet", "--kernel", "dtw")


def test_strings_for_a_kernel_on_them(path):
    words = late(["acgt", "ggta", "ttac"], ["cat"])
    plain(word=words).to_csv(path, index=False)
    same_model(path, "--kernel", "rbf + edit[word]")
    path.write_text("".join(f"{row % 2}\t{word * 4} \n" for row, word in enumerate(words)))
    same_model(path, "--kernel", "spectrum")


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"label": late([0, 1], [2.5, 3.25, *range(30)])}, {}, "regression"),
        ({"label": late([0, 1], ["007"])}, {}, "007"),
        ({"label": late([0.5, 1.5], [2.5])}, {"--task": "classification"}, "2.5"),
        ({"many": np.arange(ROWS), "same": late([1], [2])}, {}, "identifier: many"),
        ({"when": late([20141013], [20150102])}, {"--date-format": "%Y%m%d"}, "dates"),
    ],
)
def test_what_the_last_rows_settle(path, columns, options, expected):
    plain(**columns).to_csv(path, index=False)
    assert expected in same_model(path, *(word for pair in options.items() for word in pair))


def test_a_decimal_comma_or_a_stray_quote_that_comes_late(path):
    (plain() * 1000).astype(int).assign(d=late([1, 2], ["1,5"])).to_csv(path, sep=";", index=False)
    assert "decimal commas" in same_model(path)
    rows = zip(plain()["a"], late(['"a"', "b"], ['5" nail']), strict=True)
    path.write_text("a\tsize\tlabel\n" + "".join(f"{a}\t{b}\t{a > 0}\n" for a, b in rows))
    assert "size (3 values)" in same_model(path)


def test_a_footer_sums_up_the_whole_table(path):
    table = plain().abs()
    table.insert(0, "shop", late(["north", "south"], []))
    totals = ",".join(f"{total:.3f}" for total in table.iloc[:, 1:].sum())
    path.write_text(f"{table.to_csv(index=False)},,,,\nTotal,{totals}\n\nSource: the tills\n")
    said = same_model(path)
    assert f"line {ROWS + 3} holds totals" in said and f"line {ROWS + 2} is blank" in said


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"oops,a,1", "among numbers"),
        (b"1,a", "has 2 fields"),
        (b'1,"a,1', "text follows the one that closes it"),
        (b"1,\xff,1", "not UTF-8"),
        (b"1,a,0.5", "not a whole number"),
    ],
)
def test_an_error_has_its_true_line(path, row, cause):
    rows = [b'%d.5,"two\nlines",%d\n' % (number, number % 30) for number in range(ROWS)]
    rows[5000] = row + b"\n"
    path.write_bytes(b"x,text,label\n" + b"".join(rows))
    error = same_error(path, "--task", "classification")
    assert "line 10002:" in error and cause in error


def test_what_cannot_be_read_in_pieces_says_why(path):
    plain(label=late(["1.1", "2.1"], ["1.10"])).to_csv(path, index=False)
    assert '"1.1" and "1.10" are one number' in refused("train", path, "--landmarks", 5, *IN_PIECES)
    plain().to_csv(path, index=False)
    remarks = succeeds("train", path, "--landmarks", 5, "--cv", 2, *IN_PIECES).stderr
    assert "held in memory, as --cv needs that" in remarks


def test_predictions_in_pieces(path):
    model, output = path.with_name("model"), path.with_name("predictions.csv")
    frame().to_csv(path, index=False)
    succeeds("train", path, "--landmarks", 12, "--id", "row_id", "-o", model)
    frame(1).replace("Oslo", "Rome").to_csv(path, index=False)
    outcomes = []
    for memory in ("1G", "200k"):
        options = ["--id", "row_id", "--scores", "--memory", memory]
        report = reported("predict", model, path, "-o", output, *options)
        outcomes.append((report | {"reading_seconds": 0}, output.read_text()))
    assert outcomes[0] == outcomes[1]
    assert outcomes[1][0]["rows"] == ROWS and outcomes[1][0]["unseen"] == {"town": 1}


def test_a_small_budget_is_told_in_a_small_unit(tmp_path):
    (path := tmp_path / "a.svm").write_text("".join(f"{at % 2} 1:{at}\n" for at in range(9)))
    message = refused("train", path, "--landmarks", "5", "--memory", "1K")
    assert "KiB, and the memory budget is 0.5 KiB" in message

"""A model's page, as a browser shows it, beside scikit-learn's figures."""

import html
import pickle
import re

import mercer
import numpy as np
import pandas as pd
import pytest
from browser import MARKUP, needs_browser, shown
from problems import blobs, rbf
from shell import command, succeeds, write_libsvm
from sklearn import metrics
from sklearn.calibration import calibration_curve


def figure(found, heading):
    return next(one for one in found["figures"] if one["heading"].startswith(heading))


def number(text):
    return float(text.replace("−", "-"))


def distance(calibration):
    return float(re.search(r"is (\S+) from it", calibration["text"])[1])


def words(page):
    """The text of a page, without a browser."""
    return html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", "", page, flags=re.DOTALL))


def customers(rows=300):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.uniform(20, 70, rows), "noise": random.normal(size=rows)})
    frame["plan"] = random.choice(["gold", "free", "trial"], rows)
    risk = (frame["age"] - 45) / 8 + frame["plan"].map({"gold": -2, "free": 2, "trial": 0})
    frame.loc[:9, "age"] = np.nan
    return frame, np.where(risk + random.logistic(size=rows) > 0, "stays", "leaves")


@needs_browser
def test_a_classifiers_figures_are_right(tmp_path):
    X, y = customers()
    model = mercer.SVC(prepare=True, probability=True).fit(X, y)
    explanation = mercer.explain(model, X, X[10:30], y=y)
    page = explanation.to_html(tmp_path / "page.html", rows=[17, -1])
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == page
    found = shown(page, tmp_path)
    predicted, probability = model.predict(X), model.predict_proba(X)[:, 1]

    guess = max(np.mean(y == label) for label in model.classes_)
    for line in (
        f"accuracy\t{np.mean(predicted == y):.1%}\t{guess:.1%}",
        f"AUC\t{metrics.roc_auc_score(y, model.decision_function(X)):.3f}\t0.500",
        f"log loss\t{metrics.log_loss(y, probability):.3f}",
    ):
        assert line in found["visible"]
    counts = [list(map(int, row[1:])) for row in figure(found, "Confusion")["rows"][1:]]
    assert counts == metrics.confusion_matrix(y, predicted).tolist()

    curve = calibration_curve(y, probability, pos_label="stays", n_bins=10, strategy="quantile")
    calibration = figure(found, "Calibration")
    across, down = np.transpose(calibration["dots"])
    assert np.corrcoef(curve[1], across)[0, 1] > 0.9999 < np.corrcoef(curve[0], -down)[0, 1]
    assert distance(calibration) == pytest.approx(np.abs(curve[0] - curve[1]).mean(), abs=0.001)

    values = pd.DataFrame(explanation.values, columns=X.columns)
    sizes = values.abs().mean().sort_values(ascending=False)
    rows = figure(found, "How far")["rows"]
    assert [row[0].strip() for row in rows] == list(sizes.index)
    assert [number(row[2]) for row in rows] == pytest.approx(list(sizes), abs=0.005)
    means = {row[0].split()[0]: number(row[2]) for row in figure(found, "plan")["rows"]}
    assert means == pytest.approx(dict(values["plan"].groupby(X["plan"]).mean()), abs=0.005)
    across, down = np.transpose(figure(found, "age")["dots"])
    assert np.corrcoef(X["age"][10:], across)[0, 1] > 0.9999
    assert np.corrcoef(values["age"][10:], -down)[0, 1] > 0.9999
    assert "missing in 10 rows" in figure(found, "age")["text"]

    assert re.findall(r"Row (\d+): predicted (\w+)", found["visible"]) == [
        (str(row), predicted[row]) for row in (17, 299)
    ]
    own = {row[0].split()[0]: number(row[2]) for row in figure(found, "What its")["rows"]}
    assert own == pytest.approx(dict(values.loc[17]), abs=0.005)
    heaviest = explanation.rows_for(17, 0) + explanation.rows_against(17, 0)[::-1]
    listed = [int(row[0].split()[1]) for row in figure(found, "Training rows")["rows"]]
    assert listed[:: 1 if predicted[17] == "stays" else -1] == [row for row, _ in heaviest]


@needs_browser
def test_a_regression_in_the_dark(tmp_path):
    X = blobs(240)[0]
    y = 1e3 * (np.sin(X[:, 0]) + X[:, 1] + 0.3 * np.random.default_rng(0).normal(size=240))
    model = mercer.KernelRidge(kernel="rbf").fit(X[:120], y[:120])
    X, y = X[120:], y[120:]
    found = shown(mercer.explain(model, X, y=y).to_html(), tmp_path, dark=True)
    ink, ground = (sum(map(int, re.findall(r"\d+", colour))) for colour in found["colours"])
    assert ink > 600 and ground < 100

    residuals = y - model.predict(X)
    errors = np.abs(residuals).mean(), np.abs(y - np.median(y)).mean()
    assert "mean absolute error\t{:.0f}\t{:.0f}".format(*errors) in found["visible"]
    assert f"R²\t{model.score(X, y):.3f}\t0.000" in found["visible"]
    assert (
        np.corrcoef(residuals, np.transpose(figure(found, "Residuals")["dots"])[1])[0, 1] < -0.9999
    )
    gaps = []
    for level in (0.5, 0.8, 0.9, 0.95):
        lower, upper = model.predict_interval(X, level).T
        gaps.append(abs(np.mean((lower <= y) & (y <= upper)) - level))
    assert distance(figure(found, "Calibration")) == pytest.approx(np.mean(gaps), abs=0.001)
    assert re.search(rf"Row {np.abs(residuals).argmax()}: .* largest error", found["visible"])


@needs_browser
def test_the_shells_page_keeps_text_as_text_and_fits_a_phone(tmp_path):
    X, y = blobs(260, classes=12)
    names = np.array([f"{at}{MARKUP}" for at in range(12)])
    frame = pd.DataFrame({"id": MARKUP, MARKUP: X[:, 0], "W" * 90: names[y % 3], "y": names[y]})
    data, model, page = (tmp_path / name for name in ("<b>.csv", "model", "page.html"))
    frame.to_csv(data, index=False)
    succeeds("train", data, "--id", "id", "--one-against-rest", "-o", model)
    frame.loc[0, "y"], frame.loc[1, "y"] = "new", None
    frame.to_csv(data, index=False)
    flags = ["--rows", "250,3", "--id", "id", "--html", page]
    succeeds("explain", model, data, *flags)
    found = shown(page.read_text(encoding="utf-8"), tmp_path)

    assert "on <b>.csv" in found["visible"] and "of 259 rows" in found["visible"]
    assert re.findall(r"Row (\d+) \(<img src=x", found["visible"]) == ["250", "3"]
    assert figure(found, MARKUP[:20])["dots"] and len(figure(found, "WWW")["rows"]) == 3
    rows = figure(found, "Confusion")["rows"][1:]
    assert rows[-1][0] == "13. new"
    assert sum(int(cell) for row in rows for cell in row[1:]) == 259
    wrong = (mercer.load(model).predict(frame) != frame["y"])[frame["y"].notna()].sum()
    assert f"wrong on {wrong} rows" in figure(found, "The commonest")["text"]


@needs_browser
def test_a_notebook_keeps_its_own_styles(tmp_path):
    X, y = blobs(30)
    explanation = mercer.explain(mercer.SVC().fit(X, y), X)
    cell = explanation._repr_html_()
    found = shown(f"<p>Out:</p>{cell}", tmp_path)
    assert found["tags"] == ["html", "head", "body", "p", "iframe"]
    assert found["colours"] == ["rgb(0, 0, 0)", "rgba(0, 0, 0, 0)"]
    assert html.unescape(re.search('srcdoc="([^"]*)"', cell)[1]) == explanation.to_html()


def test_the_telling_rows():
    X, y = blobs(80, spread=0.5)
    model = mercer.SVC().fit(X, y)
    text, scores = words(mercer.explain(model, X, y=y).to_html()), model.decision_function(X)
    mistake = (np.abs(scores) * (model.predict(X) != y)).argmax()
    for row, reason in [
        (scores.argmax(), "surest of"),
        (scores.argmin(), "surest of"),
        (mistake, "surest mistake"),
        (np.abs(scores).argmin(), "closest call"),
    ]:
        assert re.search(rf"Row {row}: predicted \d, labelled {y[row]} {reason}", text)
    unlabelled = words(mercer.explain(model, X).to_html())
    assert f"1 for {np.sum(scores > 0)} rows" in unlabelled and "Confusion" not in unlabelled


def test_a_row_is_explained_by_the_output_of_its_own_class():
    X, y = blobs(60, classes=3, spread=4)
    model = mercer.SVC().fit(X, np.array(["ant", "bee", "cat"])[y])
    for row in range(3):
        one = X[y == row][:1]
        [predicted], [_, rival, _] = model.predict(one), model.decision_function(one)[0].argsort()
        assert f"away from {predicted}" in words(mercer.explain(model, one).to_html())
        pair = words(mercer.explain(model, one, raw=True).to_html())
        assert set(re.findall("towards (ant|bee|cat)", pair)) == {predicted, model.classes_[rival]}


@pytest.mark.filterwarnings("ignore::mercer.exceptions.IndefiniteKernelWarning")
def test_every_kind_of_row_and_model():
    X, y = blobs(40)
    texts = [f"{'spam' if label else 'ham'} <{row}>" for row, label in enumerate(y)]
    notes = pd.DataFrame({"x": X[:, 0], "note": [f"this is some {text} to read" for text in texts]})
    days = pd.DataFrame({"x": X[:, 0], "day": pd.date_range("2024-01-01", periods=40)})
    for model, rows, labels, expected in [
        (mercer.SVC(kernel="edit"), texts, y, r"row \d+ spam <\d+>"),
        (mercer.SVC(kernel="dtw"), [row[: 2 + at % 2] for at, row in enumerate(X)], y, "3 values"),
        (mercer.SVC(kernel="precomputed"), rbf(X, X), y, "Training rows"),
        (mercer.SVC(kernel=rbf), X, y > 0, "towards class true"),
        (mercer.SVC(kernel="rbf[x] + words[note]", prepare=True), notes, y, "The texts that add"),
        (mercer.SVR(prepare=True), days, X[:, 1], "days after 2024-01-01"),
        (mercer.LinearSVC(), pd.DataFrame(X).add_prefix("own"), y, "own1"),
        (mercer.OneClassSVM(), X, 2 * y - 1, "towards outlier"),
        (mercer.KernelRidge(), X, X[:, :2], "mean error in 1"),
        (mercer.SVR(), X * 0, np.ones(40), "no better than guessing"),
    ]:
        page = mercer.explain(model.fit(rows, labels), rows, y=labels).to_html()
        assert re.search(expected, words(page)) and not re.search(r"\b(NaN|nan|inf)\b", page)


def test_several_targets_have_shares_for_bars():
    X = np.random.default_rng(0).normal(size=(40, 3))
    model = mercer.KernelRidge().fit(X, X[:, :2] * [1, 1000])
    assert "mean share of each of the 2 targets" in words(mercer.explain(model, X).to_html())


def test_bad_requests_are_refused(tmp_path):
    X, y = blobs(20)
    model = mercer.SVC().fit(X, y)
    with pytest.raises(ValueError, match="19 labels for 20 rows"):
        mercer.explain(model, X, y=y[1:])
    with pytest.raises(ValueError, match="from -20 to 19"):
        mercer.explain(model, X).to_html(rows=[20])
    copy = pickle.loads(pickle.dumps(mercer.explain(model, X)))
    assert copy._repr_html_() is None
    with pytest.raises(ValueError, match="call explain again"):
        copy.to_html()
    model.save(tmp_path / "model")
    line, page = (
        ["explain", tmp_path / "model", write_libsvm(tmp_path / "data", X, y)],
        tmp_path / "page",
    )
    assert "same file" in command(*line, "--html", page, "-o", page).stderr
    assert "also an input" in command(*line, "--html", line[2]).stderr
    assert command(*line, "--html", page, "--rows", 21).returncode == 2 and not page.exists()
    assert command(*line, "--html", "-").stdout.endswith("</html>\n")

"""`diagnose`, on problems whose answers are known, and its page in a browser."""

import json
import pickle
import re
import shlex

import mercer
import numpy as np
import pandas as pd
import pytest
from browser import MARKUP, needs_browser, shown
from problems import blobs, rbf
from scipy.stats import norm
from shell import command, reported, succeeds, write_libsvm
from sklearn.metrics import balanced_accuracy_score, f1_score, log_loss, roc_auc_score


def rings(rows=600, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, 2))
    return X, (X**2).sum(axis=1) > 1.4


def test_reports_keep_their_order_and_rank_by_error():
    reports = mercer.diagnose(["linear", "rbf(gamma=1)"], *rings())
    assert [(one.kernel, one.rank) for one in reports] == [("linear", 2), ("rbf(gamma=1)", 1)]
    assert reports[0].estimated_error > 0.3 and reports[1].estimated_error < 0.05
    assert reports[0].negative_mass == reports[1].negative_mass == 0


def test_the_interval_holds_the_least_possible_error():
    random = np.random.default_rng(0)
    y = random.integers(2, size=6000)
    X = random.normal(size=(6000, 2)) + np.outer(2 * y - 1, [1, 0])
    low, high = mercer.diagnose("rbf", X, y)[0].interval
    assert low < norm.cdf(-1) < high < low + 0.05


@pytest.mark.parametrize("rows", [400, 3000])
def test_shuffled_labels_teach_nothing(rows):
    X, y = blobs(rows, features=10, spread=0)
    for report in mercer.diagnose(["linear", "rbf", "rbf(gamma=100)", "poly", "sigmoid"], X, y):
        assert report.estimated_error == pytest.approx(0.5, abs=0.07)
        assert report.classes[0].goodness.weighted.epsilon[1] > 0.35


def test_an_indefinite_matrix_has_numpys_spectrum_and_a_true_witness():
    X, y = blobs(120)
    K = np.tanh(X @ X.T - 1)
    report = mercer.diagnose("precomputed", K, y)[0]
    values = np.linalg.eigvalsh(K)
    assert report.negative_mass == pytest.approx(-values[values < 0].sum() / abs(values).sum())
    rows, vector = report.spectrum.witness.rows, np.array(report.spectrum.witness.vector)
    assert vector @ K[np.ix_(rows, rows)] @ vector < 0
    assert report.classes[0].margins is None
    assert any("landmark" in sentence for sentence in report.advice)


def test_a_callable_is_judged_as_the_kernel_that_it_computes():
    own, built_in = mercer.diagnose([rbf, "rbf(gamma=0.3)"], *blobs(200))
    assert own.kernel is rbf
    assert own.estimated_error == pytest.approx(built_in.estimated_error, abs=0.011)


@pytest.mark.parametrize(
    ("kernel", "scales", "words"),
    [("rbf(gamma=1e6)", 1, "identity"), ("rbf(gamma=1e-9)", 1, "constant"), ("rbf", 1e4, "scale")],
)
def test_advice(kernel, scales, words):
    X, y = blobs(200)
    X[:, 0] *= scales
    assert words in " ".join(mercer.diagnose(kernel, X, y)[0].advice)
    assert words not in " ".join(mercer.diagnose("rbf", *blobs(200))[0].advice)


def test_regression_and_default_candidates():
    X, _ = rings()
    reports = mercer.diagnose(None, X, np.sin(2 * X[:, 0]))
    assert len(reports) > 2 and min(one.estimated_error for one in reports) < 0.05


def test_an_unsuitable_kernel_is_recorded_and_changes_no_other_report():
    X, y = rings(2500)
    kernels = ["edit", "rbf", "chi2", "precomputed", "poly(degree=900, gamma=9)", "linear"]
    with pytest.warns(UserWarning, match="was not judged") as caught:
        reports = mercer.diagnose(kernels, X, y)
    assert [one.rank for one in reports] == [None, 1, None, None, None, 2] and len(caught) == 4
    assert np.isnan(reports[2].estimated_error) and "0 or more" in reports[2].failure
    assert reports[1].to_dict() == mercer.diagnose("rbf", X, y)[0].to_dict()
    assert "the kernel chi2 was not judged" in pickle.loads(pickle.dumps(reports)).to_html()
    with pytest.raises(ValueError, match="the kernel chi2 was not judged: row"):
        mercer.diagnose(["edit", "chi2"], X, y)


def test_a_callables_nan_is_recorded_and_its_exception_is_raised():
    def failing(A, B):
        raise KeyError("mine")

    with pytest.warns(UserWarning, match="NaN"):
        reports = mercer.diagnose([lambda A, B: np.nan * rbf(A, B), "rbf"], *blobs(100))
    assert [one.rank for one in reports] == [None, 1]
    with pytest.raises(KeyError, match="mine"):
        mercer.diagnose(["rbf", failing], *blobs(100))


def test_too_few_rows_are_refused():
    with pytest.raises(ValueError, match="too few rows"):
        mercer.diagnose("rbf", *blobs(10))


@needs_browser
@pytest.mark.parametrize("page", ["diagnose", "inspect", "tune"])
def test_pages_draw_and_keep_names_as_text(page, tmp_path):
    X, y = rings(200)
    data, model, html = tmp_path / "rings.csv", tmp_path / "model", tmp_path / "page.html"
    frame = {MARKUP: X[:, 0], "b": X[:, 1], "label": np.where(y, "z" + MARKUP, "in")}
    pd.DataFrame(frame).to_csv(data, index=False)
    trained = command("train", data, "-o", model, "--json")
    assert json.loads(trained.stdout)["features"] == 2
    succeeds(page, model if page == "inspect" else data, "--html", html)
    found = shown(html.read_text(encoding="utf-8"), tmp_path)
    if page == "tune":
        assert found["tags"].count("td") > 10
    else:
        assert found["tags"].count("circle") > 10 and MARKUP in found["opened"]
    if page == "diagnose":
        assert re.match(
            r"Which.*\s+\S.* suits these rows best.\s.*\s+mercer train",
            found["visible"].replace("\n\n", "\n"),
        )
        for words in ("(ε, γ)", "vacuous"):
            assert words in found["opened"] and words not in found["visible"]


def test_the_shell_leads_with_a_command_that_trains_what_was_judged(tmp_path):
    X, y = rings(300)
    line = ["diagnose", write_libsvm(tmp_path / "rings", X, y), "--kernel=linear", "--kernel=rbf"]
    brief, whole = command(*line).stdout, command(*line, "--details").stdout
    found = reported(*line)
    kernel = found["reports"][1]["kernel"]
    assert re.fullmatch(r"rbf\(gamma=0\.\d{1,3}\)", kernel)
    for text in (brief, whole):
        assert text.splitlines()[0].split(None, 1) == [
            "verdict",
            f"{kernel} suits these rows best.",
        ]
        assert text.splitlines()[2].split(None, 1) == ["next", found["next"]]
    for words in ("(ε, γ)", "vacuous"):
        assert words in whole and words not in brief
    trained = command(*shlex.split(found["next"])[1:], "-o", tmp_path / "model", "--json")
    assert json.loads(trained.stdout)["kernel"] == kernel


def test_an_omitted_gamma_is_rounded_before_it_is_judged_and_a_given_one_never():
    omitted, given = mercer.diagnose(["rbf", "rbf(gamma=0.123456789)"], *rings(200))
    again = mercer.diagnose([omitted.kernel, given.kernel], *rings(200))[0]
    assert again.to_dict() == omitted.to_dict() and len(omitted.kernel) <= len("rbf(gamma=0.123)")
    verdict, _, estimator = repr(mercer.diagnose(given.kernel, *rings(200))).splitlines()[:3]
    assert "(gamma=0.123)" in verdict and "(gamma=0.123456789)" in estimator


@pytest.mark.parametrize(
    ("kernel", "unit", "options"),
    [(rbf, 1, {}), ("rbf", 1e4, {"scale": "standard"}), ("rbf", 1e4, {"prepare": True})],
)
def test_the_repr_leads_with_an_estimator_that_does_as_well_as_was_said(kernel, unit, options):
    X, y = rings(400)
    X = pd.DataFrame(X * [unit, 1], columns=["a", "b"]) if options else X
    reports = mercer.diagnose(["linear", kernel], X, y, **options)
    verdict, _, estimator = repr(reports).splitlines()[:3]
    assert re.match(r"verdict +rbf.* suits these rows best", verdict)
    model = eval(estimator.removeprefix("next"), {"mercer": mercer, "rbf": rbf})
    assert callable(model.kernel) == callable(kernel)
    assert model.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.9
    assert "(ε, γ)" in reports.to_text(details=True) and "(ε, γ)" not in repr(reports)


def test_the_verdict_owns_up_to_ties_and_to_noise():
    X, y = rings(400)
    tied = mercer.diagnose(["rbf(gamma=1)", "rbf(gamma=1.01)", "linear"], X, y)
    assert re.search(r"cannot tell it from rbf\(gamma=1(.01)?\)\.", repr(tied))
    noise = mercer.diagnose(["rbf", "linear"], *blobs(400, features=10, spread=0))
    assert "None clearly beats a constant guess" in repr(noise).splitlines()[0]


def test_whole_numbers_can_be_a_quantity_and_reports_pickle():
    X, _ = rings(200)
    report = pickle.loads(pickle.dumps(mercer.diagnose("rbf", X, np.round(100 * X[:, 0]))))[0]
    assert report.classes == [] and report.estimated_error < 0.1


def test_a_column_of_series_gets_candidates_of_its_own():
    random, y = np.random.default_rng(0), np.arange(120) % 2
    waves = [np.sin(np.linspace(0, 3 + 9 * label, random.integers(20, 30))) for label in y]
    frame = pd.DataFrame({"noise": random.normal(size=len(y)), "wave": waves})
    reports = mercer.diagnose(None, frame, y)
    best = min(reports, key=lambda report: report.rank)
    assert "dtw" in best.kernel and best.estimated_error < 0.05
    assert any(report.kernel.startswith("rbf") for report in reports)


def rare_positives(rows=1500):
    """Positives are 8% of the rows, and nowhere the majority, though one feature tells on them."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, 3))
    return X, random.random(rows) < np.where(X[:, 0] > 0.7, 0.3, 0.01)


def test_a_rare_class_is_judged_by_balanced_accuracy():
    X, y = rare_positives()
    by_accuracy = mercer.diagnose("rbf", X, y, metric="accuracy")[0]
    assert by_accuracy.interval[1] > by_accuracy.guessing_error == pytest.approx(y.mean())
    report = mercer.diagnose("rbf", X, y)[0]
    best = 1 - balanced_accuracy_score(y, X[:, 0] > 0.7)
    assert (report.metric, report.guessing_error) == ("balanced-accuracy", 0.5)
    assert report.interval[0] < best < report.interval[1] < 0.25
    assert report.next.balanced
    weighted = mercer.diagnose("rbf", X, y, class_weight="balanced")[0]
    assert weighted.to_dict() == report.to_dict()
    unweighted = mercer.diagnose("rbf", X, y, class_weight={True: 1, False: 1})[0]
    assert unweighted.estimated_error > 0.4


def test_each_metric_is_near_that_of_the_true_model():
    random = np.random.default_rng(0)
    X = random.normal(size=(800, 2))
    chance = 1 / (1 + np.exp(-2 * X[:, 0]))
    y, values = random.random(800) < chance, 50 * (X[:, 0] + random.normal(size=800))
    errors = {
        "roc_auc": (y, lambda rows: 1 - roc_auc_score(y[rows], chance[rows])),
        "f1": (y, lambda rows: 1 - f1_score(y[rows], chance[rows] > 0.5)),
        "log-loss": (y, lambda rows: log_loss(y[rows], chance[rows])),
        "mae": (values, lambda rows: np.abs(values - 50 * X[:, 0])[rows].mean()),
        "rmse": (values, lambda rows: np.std((values - 50 * X[:, 0])[rows])),
    }
    for metric, (labels, error) in errors.items():
        report = mercer.diagnose("linear", X, labels, metric=metric)[0]
        lower, upper = report.interval
        assert lower < error(np.arange(800)) < upper < report.guessing_error, metric
        bootstrapped = np.std([error(random.integers(800, size=800)) for _ in range(60)])
        assert upper - lower == pytest.approx(2 * 1.96 * bootstrapped, rel=0.4), metric


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "r2"}, "for regression"),
        ({"metric": "best"}, "metric must be"),
        ({"class_weight": "balanced", "task": "regression"}, "class_weight must be"),
    ],
)
def test_a_metric_or_class_weight_that_does_not_suit_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        mercer.diagnose("rbf", *rare_positives(200), **options)


def test_bits_and_texts_get_their_own_kernels():
    random = np.random.default_rng(0)
    bits = random.random((60, 12)) < 0.3
    texts = [" ".join(f"word{at}" for at in np.flatnonzero(row)) + " the end" for row in bits]

    def tried(X):
        return [report.kernel for report in mercer.diagnose(None, X, bits[:, 0])]

    assert "tanimoto" in tried(bits) and "tanimoto" not in tried(2 * bits)
    assert "words" in tried(texts)
    assert "words[body]" in tried(pd.DataFrame({"size": random.normal(size=60), "body": texts}))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("columns", [["x", "title", "body"], ["title", "body"]])
def test_every_column_of_text_is_tried(columns):
    y = np.arange(80) % 2
    titles = [f"note number {row * 7 % 83}" for row in range(80)]
    bodies = [f"a {['dull', 'fine'][own]} film of {1900 + row}" for row, own in enumerate(y)]
    X = pd.DataFrame({"x": np.cos(np.arange(80)), "title": titles, "body": bodies})
    best = min(mercer.diagnose(None, X[columns], y, prepare=True), key=lambda report: report.rank)
    assert "words[body]" in best.kernel

    notes = pd.DataFrame(dict.fromkeys("abcd", titles)).join(X[columns])
    best = min(mercer.diagnose(None, notes, y, prepare=True), key=lambda report: report.rank)
    assert "words[title, body]" in best.kernel


def test_advice_does_not_repeat_the_sum_of_a_diagnosis(tmp_path):
    random = np.random.default_rng(0)
    codes = {f"code{at}": map("".join, random.choice(list("ACGT"), (60, 30))) for at in range(5)}
    frame = pd.DataFrame({"x": random.normal(size=60), **codes, "label": [0, 1] * 30})
    frame.to_csv(tmp_path / "a.csv", index=False)
    told = succeeds("diagnose", tmp_path / "a.csv").stderr
    assert 'add `+ normalize(spectrum)["code4"]` to a kernel' in told

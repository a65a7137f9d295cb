"""Several labels for a row, in the shell."""

import json
from pathlib import Path

import mercer
import numpy as np
import pandas as pd
import pytest
from shell import command, refused, succeeds
from sklearn import metrics
from sklearn.datasets import dump_svmlight_file
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from test_multilabel import peer, problem

X, Y = problem(200)
TRAIN, TEST = slice(140), slice(140, None)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in (("train", TRAIN), ("test", TEST)):
        dump_svmlight_file(X[rows], Y[rows], name, multilabel=True, zero_based=False)


def run(line):
    result = succeeds(*line.split(), "--json")
    return {**json.loads(result.stdout), "stderr": result.stderr}


def refusal(line):
    return refused(*line.split())


def lists(indicators):
    return [np.flatnonzero(row).tolist() for row in indicators]


def assert_scores(report, actual, predicted):
    assert report["exact_match"] == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert report["hamming_loss"] == pytest.approx(metrics.hamming_loss(actual, predicted))
    for mean in ("micro", "macro"):
        expected = metrics.f1_score(actual, predicted, average=mean, zero_division=np.nan)
        assert report[f"{mean}_f1"] == pytest.approx(expected)


def test_training_testing_and_predicting():
    theirs = peer(class_weight="balanced").fit(X[TRAIN], Y[TRAIN])
    expected = theirs.predict(X[TEST])
    report = run("train train --test test --class-weight balanced -o model")
    assert (report["task"], report["classes"]) == ("multilabel", [0, 1, 2, 3])
    assert_scores(report, Y[TEST], expected)
    guesses = [np.tile([at >> bit & 1 for bit in range(4)], (60, 1)) for at in range(16)]
    best = max(metrics.f1_score(Y[TEST], guess, average="micro") for guess in guesses)
    assert report["constant_guess_micro_f1"] == pytest.approx(best)

    predicted = run("predict model test --scores")
    assert predicted["predictions"] == lists(expected)
    assert np.allclose(predicted["scores"], theirs.decision_function(X[TEST]), atol=1e-4)
    assert_scores(predicted, Y[TEST], expected)
    plain = command("predict", "model", "test")
    assert plain.stdout.splitlines() == [",".join(map(str, own)) for own in lists(expected)]
    assert "micro-F1" in plain.stderr
    assert np.array_equal(mercer.load("model").predict(X[TEST]), expected)

    functions = run("inspect model")["functions"]
    biases = [one.intercept_[0] for one in theirs.estimators_]
    assert [one["bias"] for one in functions] == pytest.approx(biases, abs=1e-4)
    assert "predicted" in command("explain", "model", "test").stdout
    assert "several labels" in refusal("export model --format libsvm")
    assert "several labels" in refusal("svm-predict test model out")
    assert "no page" in refusal("explain model test --html page.html")


def test_a_labels_weight_is_for_the_rows_that_have_it():
    run("train train --class-weight 3=5 -o model")
    model = mercer.load("model")
    assert model.class_weight_.tolist() == [[1, 1], [1, 1], [1, 1], [1, 5]]
    theirs = peer(class_weight={1: 5}).fit(X[TRAIN], Y[TRAIN])
    values = [own.decision_function(X)[:, 3] for own in (model, theirs)]
    assert values[0] == pytest.approx(values[1], abs=1e-4)


def mean_over_labels(score):
    return lambda actual, given: np.mean(list(map(score, actual.T, given.T)))


@pytest.mark.parametrize(
    ("metric", "score", "method"),
    [
        ("micro-f1", lambda *both: metrics.f1_score(*both, average="micro"), "predict"),
        ("f1", lambda *both: metrics.f1_score(*both, average="macro"), "predict"),
        ("hamming-loss", metrics.hamming_loss, "predict"),
        ("accuracy", metrics.accuracy_score, "predict"),
        ("balanced-accuracy", mean_over_labels(metrics.balanced_accuracy_score), "predict"),
        ("auc", metrics.roc_auc_score, "decision_function"),
    ],
)
def test_folds_and_searches(metric, score, method):
    folds = np.arange(140) % 3
    np.savetxt("folds", folds, "%d")
    options = f"train --fold-file folds --kernel rbf(gamma=0.1) -c 3 --metric {metric}"
    held_out = {
        name: cross_val_predict(
            peer(C=3, gamma=0.1), X[TRAIN], Y[TRAIN], cv=PredefinedSplit(folds), method=name
        )
        for name in {method, "predict"}
    }
    scores = [score(Y[TRAIN][folds == at], held_out[method][folds == at]) for at in range(3)]
    validation = run(f"train {options}")["cv"]
    assert validation["scores"] == pytest.approx(scores)
    if metric == "accuracy":
        assert_scores(validation, Y[TRAIN], held_out["predict"])
    assert run(f"tune {options}")["best"]["scores"] == pytest.approx(scores)


def test_log_loss_is_the_mean_over_the_labels():
    folds = np.arange(140) % 2
    np.savetxt("folds", folds, "%d")
    options = "--fold-file folds --kernel rbf(gamma=0.1) --probability --metric log-loss --seed 0"
    apart = OneVsRestClassifier(mercer.SVC(gamma=0.1, probability=True, random_state=0))
    apart.fit(X[TRAIN][folds == 1], Y[TRAIN][folds == 1])
    held_out = Y[TRAIN][folds == 0], apart.predict_proba(X[TRAIN][folds == 0])
    expected = mean_over_labels(metrics.log_loss)(*held_out)
    # The rows are dealt to the calibration's own folds by their content.
    assert run(f"train train {options}")["cv"]["scores"][0] == pytest.approx(expected, abs=0.03)


def test_a_search_goes_by_micro_f1_and_allows_a_label_on_one_row():
    Path("train").write_text(Path("train").read_text() + "0,9 1:1\n")
    report = run("train train --tune --test test")
    assert report["cv"]["micro_f1"] > report["cv"]["constant_guess_micro_f1"]


def test_new_rows_are_read_as_the_training_rows_were():
    run("train train -o model")
    model = mercer.load("model")
    single = np.eye(6, dtype=int)[np.arange(60) % 6]
    dump_svmlight_file(X[TEST], single, "single", multilabel=True, zero_based=False)
    predicted = np.pad(model.predict(X[TEST]), [(0, 0), (0, 2)])
    for line in ("predict model single", "train train --test single"):
        report = run(line)
        assert_scores(report, single, predicted)
        assert "not trained on these labels, so they count as missed: 4, 5" in report["stderr"]

    rows = X[:4] * [[0], [1], [0], [0]]
    dump_svmlight_file(rows, 0 * Y[:4], "bare.svm", multilabel=True, zero_based=False)
    report = run("predict model bare.svm")
    assert report["predictions"] == lists(model.predict(rows))
    assert "micro_f1" not in report


def test_the_forms_of_a_line():
    text = "7,3,11\n1:1\n# a comment\n\n \n3.0,3 qid:4 2:1 # another\n-2\t3:1\r\n"
    Path("rows.txt").write_text(text)
    assert run("train rows.txt -c 100 -o model")["classes"] == [-2, 3, 7, 11]
    Path("rows.txt").write_text(text.replace("\n \n", "\n"))
    run("train rows.txt -c 100 -o model")
    assert run("predict model rows.txt")["predictions"] == [[3, 7, 11], [], [3], [-2]]


def test_lines_are_counted_across_blocks():
    Path("long.svm").write_text("1,2,3 1:1\n \n 2:1\n" * 40_000 + "1,2.5 1:1\n")
    assert "line 120001" in refusal("train long.svm")


@pytest.mark.parametrize(
    ("labels", "flags", "message"),
    [
        ("1,5 2,25 3", "--task regression", "has a comma"),
        ("1,5 2,25 3", "--learner svr", "has a comma"),
        ("1,5 2,05 3", "", 'line 2: the label "2,05" looks like one number'),
        ("1,5 3 7,2", "", 'line 3: the label "7,2" looks like one number'),
        ("-1,5 3 4", "", "looks like one number"),
        ("1,250,000 3 4", "", "looks like one number"),
        ("1,5 2.5 3", "", "line 2: where rows have lists of labels, each is a whole number"),
        ("1,a 2 3", "", "such as 1,3,7"),
        ("1, 2 3", "", "such as 1,3,7"),
        ("1  2", "", "line 2: this row has no label"),
        (" 1 2", "", "line 2: this row has a label"),
        ("1,2,3 1 2", "--learner linear", "svc and nu-svc"),
        ("1,2,3 1 2", "--learner landmark", "svc or nu-svc"),
        ("1 1 2", "--learner landmark --task multilabel", "svc or nu-svc"),
        ("1,2,3 1 2", "--auto", "svc and nu-svc"),
    ],
)
def test_misreads_are_refused(labels, flags, message):
    lines = (f"{label} 1:{at}\n" for at, label in enumerate(labels.split(" ")))
    Path("rows.svm").write_text("".join(lines))
    assert message in refusal(f"train rows.svm {flags}")


def test_the_flag_settles_what_is_in_doubt():
    Path("rows.svm").write_text("1,5 1:1\n2 1:2\n2,5 1:3\n")
    assert '"1,5" is read as two labels' in run("train rows.svm")["stderr"]
    assert "two labels" not in run("train rows.svm --task multilabel")["stderr"]
    Path("rows.svm").write_text("5,1 1:1\n2 1:2\n")
    assert run("train rows.svm --task multilabel")["classes"] == [1, 2, 5]
    Path("rows.svm").write_text("1 1:1\n 1:2\n2 1:3\n")
    assert run("train rows.svm --task multilabel")["task"] == "multilabel"


def test_one_label_stays_one_label():
    Path("plain.svm").write_text("1 1:1\n \n2 1:2\n")
    assert run("train plain.svm -o model")["task"] == "classification"
    assert len(run("predict model plain.svm")["predictions"]) == 2
    Path("lists.svm").write_text("1,2,3 1:1\n2 1:2\n")
    for line in ("predict model lists.svm", "svm-train lists.svm", "svm-scale lists.svm"):
        assert "has a comma" in refusal(line)
    assert "one at a time" in refusal("diagnose train")


def test_a_table_of_indicator_columns():
    names = ["red", "round", "ripe", "raw"]
    table = pd.concat([pd.DataFrame(X).add_prefix("x"), pd.DataFrame(Y, columns=names)], axis=1)
    table[TRAIN].to_csv("train.csv", index=False)
    table[TEST].iloc[:, ::-1].to_csv("test.csv", index=False)
    options = "--label red,round,ripe,raw --scale none"
    expected = peer().fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
    report = run(f"train train.csv {options} --task multilabel --test test.csv -o model")
    assert_scores(report, Y[TEST], expected)
    assert_scores(run("predict model test.csv -o out.csv"), Y[TEST], expected)
    written = pd.read_csv("out.csv", keep_default_na=False)["prediction"]
    assert list(written) == [",".join(names[at] for at in own) for own in lists(expected)]

    assert "--task multilabel" in refusal(f"train train.csv {options} --task classification")
    assert "--label a,b,c" in refusal("train train.csv --task multilabel")
    assert "only 0 and 1" in refusal("train train.csv --task multilabel --label red,x0")


def test_a_file_of_indicators():
    names, ids = ["red", "round", "ripe", "raw"], [f"row{at}" for at in range(len(X))]
    expected = peer().fit(X[TRAIN], Y[TRAIN]).predict(X[TEST])
    for name, rows in (("train", TRAIN), ("test", TEST)):
        np.save(f"{name}.npy", X[rows])
        np.save(f"{name}-labels.npy", Y[rows])
        pd.DataFrame(X).add_prefix("x").assign(id=ids)[rows].to_csv(f"{name}.csv", index=False)
        labels = pd.DataFrame(Y, columns=names).assign(id=ids)[rows]
        labels[::-1].to_csv(f"{name}-labels.csv", index=False)
    line = "train train.{0} --labels train-labels.{0} --scale none --task multilabel -o model {1}"
    for kind, flags in (("npy", ""), ("csv", "--id id")):
        run(line.format(kind, flags))
        report = run(f"predict model test.{kind} --labels test-labels.{kind} {flags}")
        assert_scores(report, Y[TEST], expected)
    report = run(line.format("npy", "--test test.npy --test-labels test-labels.npy"))
    assert_scores(report, Y[TEST], expected)
    assert "--task multilabel" in refusal("train train.npy --labels train-labels.npy")


@pytest.mark.parametrize("count", [4, -4])
def test_meka_counts_the_labels_in_its_relation(count):
    parts = [pd.DataFrame(Y).add_prefix("l"), pd.DataFrame(X).add_prefix("x")]
    table = pd.concat(parts if count > 0 else parts[::-1], axis=1)
    kinds = [f"@attribute {name} {'{0,1}' if name[0] == 'l' else 'real'}\n" for name in table]
    for name, rows in (("train", TRAIN), ("test", TEST)):
        text = table[rows].to_csv(index=False, header=False)
        Path(f"{name}.arff").write_text(f"@relation 'e: -C {count}'\n{''.join(kinds)}@data\n{text}")
    report = run("train train.arff --scale none --test test.arff")
    assert_scores(report, Y[TEST], peer().fit(X[TRAIN], Y[TRAIN]).predict(X[TEST]))
    assert run("train train.arff --label x0")["task"] == "regression"


def test_commands_that_need_no_label_leave_the_lists_out():
    dump_svmlight_file(X[TRAIN], np.zeros(140), "plain", zero_based=False)
    matrix = run("gram train test --kernel linear")["matrix"]
    np.testing.assert_allclose(matrix, X[TRAIN] @ X[TEST].T, atol=1e-5)
    for name in ("train", "plain"):
        run(f"embed {name} --landmarks 10 -o {name}.npy")
    np.testing.assert_allclose(np.load("train.npy"), np.load("plain.npy"), atol=1e-5)
    assert run("compare train test")["p_value"] == run("compare plain test")["p_value"]


def test_targets_of_0_and_1_suggest_the_task():
    pd.DataFrame({"x": X[:, 0], "a": Y[:, 0], "b": Y[:, 1]}).to_csv("table.csv", index=False)
    note, *_, error = command("train", "table.csv", "--label", "a,b").stderr.splitlines()
    assert "--task multilabel" in note and "--task multilabel" in error

"""Choosing a model for texts, sequences, series, fingerprints and wide rows."""

import mercer
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from shell import reported
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, balanced_accuracy_score, log_loss
from test_words import reviews


def motifs(count, seed):
    """DNA whose class shows only in the order of six letters, somewhere."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    flanks = ["".join(random.choice(list("ACGT"), random.integers(3, 9))) for _ in range(2 * count)]
    cores = np.where(labels, "ACGTAC", "CATGCA")
    return [flanks.pop() + core + flanks.pop() for core in cores], labels


def bumps(count, seed):
    """Series of any length with one bump or two, anywhere."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2

    def flat():
        return np.zeros(random.integers(3, 15))

    def series(label):
        return np.r_[flat(), 1, 2, 1, flat(), label * np.array([1, 2, 1]), flat()]

    return [series(label) for label in labels], labels


def fingerprints(count, seed):
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    bits = random.random((count, 1024)) < 0.015
    bits[:, :20] |= (random.random((count, 20)) < 0.6) & (labels[:, None] == 1)
    return bits.astype(float), labels


def embeddings(count, seed):
    """The classes differ by the sign of a product, which no hyperplane follows."""
    random = np.random.default_rng(seed)
    signs = random.choice([-1, 1], (count, 2))
    rows = signs @ np.random.default_rng(9).normal(size=(2, 80)) + random.normal(size=(count, 80))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), signs.prod(axis=1)


@pytest.mark.parametrize(
    ("problem", "kernels"),
    [
        (motifs, ["spectrum", "smith_waterman"]),
        (bumps, ["dtw"]),
        (fingerprints, ["tanimoto"]),
        (embeddings, ["rbf", "cosine"]),
    ],
)
def test_each_form_of_rows_gets_a_kernel_that_finds_its_signal(problem, kernels, tmp_path):
    (X, y), (new, truth) = problem(60, 0), problem(200, 1)
    model = mercer.AutoClassifier(random_state=0).fit(X, y)
    assert any(kernel in model.kernel_ for kernel in kernels)
    assert model.score(new, truth) > 0.95
    model.save(tmp_path / "model")
    assert_array_equal(mercer.load(tmp_path / "model").predict_proba(new), model.predict_proba(new))


def test_the_estimate_is_near_the_score_on_new_rows_and_the_probabilities_are_true(tmp_path):
    (texts, labels), (new, truth) = reviews(400), reviews(3000, seed=1)
    pd.DataFrame({"body": texts, "label": labels}).to_csv(tmp_path / "rows.csv", index=False)
    report = reported("train", tmp_path / "rows.csv", "--auto", "-o", tmp_path / "model")
    model, new = mercer.load(tmp_path / "model"), pd.DataFrame({"body": new})
    assert "words" in report["kernel"]
    # Three standard errors of an accuracy near 0.9.
    assert report["held_out"]["score"] == pytest.approx(model.score(new, truth), abs=0.045)
    chances = model.predict_proba(new)[:, 1]
    for rows in chances < 0.3, chances > 0.7:
        assert truth[rows].mean() == pytest.approx(chances[rows].mean(), abs=0.05)


@pytest.mark.parametrize("options", [{"class_weight": "balanced"}, {"metric": "balanced-accuracy"}])
def test_with_class_weights_the_estimate_is_of_the_decisions_that_are_made(options):
    def texts(count, seed):
        """One in ten is rare, and somewhat likelier to use the first words."""
        random, labels = np.random.default_rng(seed), np.arange(count) % 10 == 0
        spans = np.where(labels[:, None] & (random.random((count, 12)) < 0.3), 30, 400)
        return [" ".join(f"w{word}" for word in row) for row in random.integers(0, spans)], labels

    model = mercer.AutoClassifier(random_state=0, **options).fit(*texts(600, 0))
    score = balanced_accuracy_score if "metric" in options else accuracy_score
    X, y = texts(3000, 1)
    assert model.criterion_ == "balanced-accuracy"
    assert abs(model.estimate_ - score(y, model.predict(X))) < 0.05


def test_a_weighted_class_of_very_few_rows_is_warned_of():
    X = embeddings(60, 0)[0]
    with pytest.warns(UserWarning, match="the class rare has only 4 of the rows"):
        mercer.AutoClassifier(class_weight="balanced").fit(X, ["rare"] * 4 + ["usual"] * 56)


def test_the_estimate_does_not_flatter_the_winner_on_noise():
    estimates = []
    for seed in range(6):
        sequences, labels = motifs(40, seed)
        labels = np.random.default_rng(seed).permutation(labels)
        estimates.append(mercer.AutoClassifier(random_state=0).fit(sequences, labels).estimate_)
    # Two standard errors of 240 tosses of a coin.
    assert np.mean(estimates) < 0.5 + 0.065


def test_intervals_cover_their_share():
    def problem(count, seed):
        texts, labels = reviews(count, seed)
        return texts, 100 * labels + 20 * np.random.default_rng(seed).normal(size=count)

    new, truth = problem(2000, 1)
    lower, upper = (
        mercer.AutoRegressor(random_state=0).fit(*problem(350, 0)).predict_interval(new, 0.8).T
    )
    assert np.mean((lower <= truth) & (truth <= upper)) == pytest.approx(0.8, abs=0.07)


def test_threads_and_rows_of_no_weight_change_nothing():
    texts, labels = reviews(80)
    plain = mercer.AutoClassifier(n_jobs=1, random_state=0).fit(texts[:60], labels[:60])
    weighted = mercer.AutoClassifier(n_jobs=2, random_state=0)
    weighted.fit(texts, labels, sample_weight=np.arange(80) < 60)
    assert_array_equal(weighted.predict_proba(texts), plain.predict_proba(texts))


@pytest.mark.parametrize("metric", [None, "auc", "f1", "log-loss"])
def test_a_class_of_one_row_keeps_its_column(metric):
    texts, labels = reviews(30)
    model = mercer.AutoClassifier(metric=metric, random_state=0).fit(
        texts, np.r_[labels[:27], 2, 3, 3]
    )
    assert model.predict_proba(texts).shape == (30, 4)


def test_the_shortest_time_limit_still_gives_a_model_with_probabilities():
    (X, y), (new, truth) = fingerprints(1000, 0), fingerprints(200, 1)
    with pytest.warns(ConvergenceWarning, match="fitted to 180 of the 1000 rows"):
        model = mercer.AutoClassifier(time_limit=1e-6, random_state=0).fit(X, y)
    assert model.score(new, truth) > 0.95
    assert log_loss(truth, model.predict_proba(new)) < np.log(2) / 2


@pytest.mark.parametrize("absent", [0, 1, 2])
def test_a_class_of_no_weight_has_no_probability_when_time_is_short(absent):
    X, y = motifs(60, 0)[0], np.arange(60) % 3
    model = mercer.AutoClassifier(time_limit=1e-6, random_state=0)
    with pytest.warns(ConvergenceWarning, match="the time limit"):
        model.fit(X, y, sample_weight=(y != absent).astype(float))
    assert_array_equal(model.predict_proba(X)[:, absent], 0)


def test_stray_labels_do_not_spoil_a_regression_on_texts():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(["good", "bad", "film", "a", "the"], 9)) for _ in range(300)]
    y = np.array([text.count("good") for text in texts], float)
    with pytest.warns(UserWarning, match="but for 4 far outside, such as 9999; those were clipped"):
        model = mercer.AutoRegressor().fit(texts[:200], np.r_[[9999] * 4, y[4:200]])
    assert model.score(texts[200:], y[200:]) > 0.5


def test_far_labels_that_differ_are_learned():
    texts = [f"{'a jackpot' if row % 25 == 0 else 'no luck'} on day {row}" for row in range(200)]
    y = np.array([500 + row / 10 if row % 25 == 0 else row % 3 for row in range(200)])
    with pytest.warns(UserWarning, match="but for 8 far outside"):
        model = mercer.AutoRegressor().fit(texts, y)
    assert model.predict(["a jackpot on day 300"])[0] > 300

"""The `words` kernel, against scikit-learn's tf-idf vectors."""

import pickle

import mercer
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from shell import reported, succeeds
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC as LibsvmSVC

AWKWARD = [
    "",
    "a",
    "?!",
    "Don't STOP, don't stop",
    "naïve NAÏVE Straße",
    "x_1 42 a 42",
    "ΟΔΟΣ οδος",
]


def reviews(count, seed=0):
    """Texts with a long tail of rare words, and whether each leans to the odd ones."""
    random = np.random.default_rng(seed)
    labels = random.integers(2, size=count)
    texts = []
    for label in labels:
        size = random.integers(3, 25)
        words = 2 * random.zipf(1.4, size) + (random.random(size) < 0.25 + 0.5 * label)
        texts.append(" ".join(f"w{word}" for word in words) + ".")
    return texts, labels


def tf_idf():
    return TfidfVectorizer(ngram_range=(1, 2))


def cosines(training, rows, columns):
    vectors = tf_idf().fit(training)
    return (vectors.transform(rows) @ vectors.transform(columns).T).toarray()


@pytest.mark.parametrize("count", [0, 300])
def test_values_are_cosines_of_tf_idf_vectors(count):
    texts, others = reviews(count)[0] + AWKWARD, reviews(70, seed=1)[0] + AWKWARD
    assert_allclose(mercer.gram("words", texts), cosines(texts, texts, texts), atol=1e-12)
    assert_allclose(mercer.gram("words", texts, others), cosines(texts, texts, others), atol=1e-12)


def test_texts_without_words_are_like_nothing():
    assert not mercer.gram("words", ["", "a ?"], ["", "some words"]).any()


def test_each_column_has_its_own_frequencies():
    title, body = reviews(40)[0], reviews(40, seed=1)[0]
    frame = pd.DataFrame({"title": title, "size": np.arange(40.0), "body": body})
    expected = 2 * cosines(title, title, title)
    expected += cosines(body, body, body) * np.outer(frame["size"], frame["size"])
    found = mercer.gram("2 * words[title] + words[body] * linear[size]", frame)
    assert_allclose(found, expected, atol=1e-9)


def test_a_model_keeps_the_frequencies_of_all_its_training_rows(tmp_path):
    (texts, labels), new = reviews(200), reviews(50, seed=1)[0] + AWKWARD
    model = mercer.SVC(kernel="words", C=3, tol=1e-8).fit(texts, labels)
    peer = make_pipeline(tf_idf(), LibsvmSVC(kernel="linear", C=3, tol=1e-8)).fit(texts, labels)
    scores = model.decision_function(new)
    assert len(model.support_) < len(texts)
    assert_allclose(scores, peer.decision_function(new), atol=1e-5)
    assert_array_equal(scores, [model.decision_function([text])[0] for text in new])
    model.save(tmp_path / "model")
    for copy in mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.decision_function(new), scores)


def test_a_weight_is_a_repeated_row():
    (texts, labels), new = reviews(60), reviews(20, seed=1)[0]
    weights = np.arange(60) % 3
    svc = mercer.SVC(kernel="words", tol=1e-9)
    weighted = svc.fit(texts, labels, weights).decision_function(new)
    svc.fit(np.repeat(texts, weights).tolist(), np.repeat(labels, weights))
    assert_allclose(weighted, svc.decision_function(new), atol=1e-6)


def test_a_feature_map_learns_from_more_than_its_landmarks():
    texts = reviews(80)[0]
    found = mercer.Nystroem(kernel="words", n_components=10, random_state=0).fit(texts)
    landmarks = [texts[row] for row in found.component_indices_]
    features = found.transform(landmarks)
    assert_allclose(features @ features.T, cosines(texts, landmarks, landmarks), atol=1e-6)


def test_a_search_learns_in_each_fold():
    texts, labels = reviews(150)
    search = mercer.GridSearchCV(
        mercer.SVC(kernel="words", tol=1e-8), {"C": [1]}, cv=KFold(3), scoring="roc_auc"
    )
    peer = make_pipeline(tf_idf(), LibsvmSVC(kernel="linear", tol=1e-8))
    expected = cross_val_score(peer, texts, labels, cv=KFold(3), scoring="roc_auc").mean()
    assert search.fit(texts, labels).best_score_ == pytest.approx(expected, abs=1e-9)


def test_the_shell_advises_it_and_gives_the_same_model(tmp_path):
    texts, labels = reviews(120)
    frame = pd.DataFrame({"size": np.arange(120) % 7, "body": texts, "label": labels})
    data, model = tmp_path / "rows.csv", tmp_path / "model"
    frame.to_csv(data, index=False)
    advice = succeeds("train", data).stderr
    assert 'words["body"]' in advice and "--auto" in advice
    report = reported("train", data, "--kernel", "words[body]", "--tol", "1e-8", "-o", model)
    assert report["kernel"] == "words[body]"
    alone = mercer.SVC(kernel="words", tol=1e-8).fit(texts, labels).decision_function(texts)
    scores = mercer.load(model).decision_function(frame[["size", "body"]])
    assert_allclose(scores, alone, atol=1e-6)


def test_several_columns_are_read_as_one_text():
    frame = pd.DataFrame(
        {"title": ["Great fit", "", "Too small"], "body": ["so", "great", "a fit"]}
    )
    joined = list(frame.title + " " + frame.body)
    assert_allclose(mercer.gram("words[title, body]", frame), cosines(joined, joined, joined))

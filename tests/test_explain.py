"""`explain`, against an enumeration of every coalition through the model's own predictions."""

import itertools
import math
import pickle
import subprocess
import sys

import mercer
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from mercer import SVC, SVR, AutoClassifier, AutoRegressor, KernelRidge, explain
from scipy.special import expit, logit


def score_of(model):
    return getattr(model, "decision_function", model.predict)


def enumerated(score, X, background):
    """Shapley values by their definition, for a matrix or a frame."""
    width, others = X.shape[1], len(background)
    sets = np.array(list(itertools.product([False, True], repeat=width)))
    masks, repeated = sets.repeat(others, axis=0), np.tile(np.arange(others), len(sets))
    sizes, values = sets.sum(axis=1), []
    for row in range(len(X)):
        if isinstance(X, pd.DataFrame):
            own = X.iloc[[row] * len(masks)].reset_index(drop=True)
            hybrids = own.where(masks, background.iloc[repeated].reset_index(drop=True))
        else:
            hybrids = np.where(masks, X[row], background[repeated])
        worth = score(hybrids)
        worth = worth.reshape(len(sets), others, *worth.shape[1:]).mean(axis=1)
        chance = [1 / (width * math.comb(width - 1, size)) for size in range(width)] + [0]
        weights = np.where(sets.T, np.take(chance, sizes - 1), -np.take(chance, sizes))
        values.append(weights @ worth)
    return np.array(values)


def assert_adds_up(found, scores):
    np.testing.assert_allclose(found.scores, scores, rtol=1e-9, atol=1e-9)
    total = found.base_values + found.values.sum(axis=1)
    np.testing.assert_allclose(total, scores, rtol=1e-9, atol=1e-8)


def assert_exact(model, X, background, **options):
    found = explain(model, X, background, **options)
    assert found.exact and not found.standard_errors.any()
    expected = enumerated(score_of(model), X, background)
    np.testing.assert_allclose(found.values, expected, rtol=0, atol=1e-8)
    assert_adds_up(found, score_of(model)(X))
    return found


def numbers(rows=90, width=6, seed=0):
    X = np.random.default_rng(seed).uniform(0, 2, (rows, width))
    X[X < 0.4] = 0
    return X, np.sin(X[:, 0] * X[:, 1]) + X[:, 2] * X[:, 3] * X[:, 4] / 2 - X[:, -1]


def classes_of(y, count):
    return np.searchsorted(np.quantile(y, np.arange(1, count) / count), y)


def shop(rows=240):
    random = np.random.default_rng(1)
    words = np.array(["good", "bad", "fine", "cheap", "late", "broken", "new", "old", "red", "big"])
    frame = pd.DataFrame(
        {
            "id": [f"r{row}" for row in range(rows)],
            "size": random.normal(size=rows),
            "age": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
            "town": random.choice(["Ayr", "Bath", "Cork", "Derry"], rows),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(400, size=rows), "D"),
            "note": [" ".join(random.choice(words, 9)) for _ in range(rows)],
        }
    )
    y = np.sin(frame["size"] + frame["age"].fillna(0)) + (frame["town"] == "Bath") * 0.5
    return frame, (y + 0.3 * frame["note"].str.count("good")).to_numpy()


@pytest.mark.parametrize(
    "kernel",
    [
        "linear",
        "rbf(gamma=0.2)",
        "rbf(gamma=40)",
        "laplacian(gamma=3)",
        "chi2(gamma=0.5)",
        "rbf(lengths=[1, 2, 3, 0.5, 9, 1])",
        "laplacian(lengths=[0.5, 4])[5, 1]",
        "2 * rbf[0, 1, 2] * laplacian[2, 3] + linear[4, 5] - chi2 / 3 + 1",
        "(rbf[0, 1] + laplacian[2, 3, 4] + 1)^2",
        "rbf[0, 1] * poly(degree=3)[2] * linear[3]",
        "(rbf[2, 0] + linear[1])[3, 4, 5]",
        "matern",
        "poly(degree=3, coef0=1) + cosine[0, 1] + rbf",
        "exp(rbf[0, 1] + rbf[2])",
    ],
)
@pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")
def test_kernels_match_the_enumeration(kernel):
    X, y = numbers()
    assert_exact(SVR(kernel=kernel, C=3).fit(X, y), X[:3], X[2:9])


@pytest.mark.parametrize(
    "kernel", ["rbf(gamma=0.02)", "rbf(gamma=3)", "laplacian", "chi2 + linear"]
)
def test_a_product_of_many_columns_is_exact(kernel):
    """The rows differ from the background in ten of the 40 columns, and those can be enumerated."""
    X, y = numbers(60, 40)
    model, rows = KernelRidge(kernel=kernel, alpha=0.1).fit(X, y), X[:1].copy()
    background = rows.repeat(3, axis=0)
    background[:, :10] = X[1:4, :10]

    def score(first):
        return model.predict(np.hstack([first, rows[:, 10:].repeat(len(first), axis=0)]))

    expected = enumerated(score, rows[:, :10], background[:, :10])
    found = explain(model, rows, background)
    np.testing.assert_allclose(found.values, np.pad(expected, [(0, 0), (0, 30)]), atol=1e-10)
    everything = explain(model, X, X[::-1].repeat(2, axis=0)[:70])
    assert everything.exact
    assert_adds_up(everything, model.predict(X))


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        SVC(decision_function_shape="ovo"),
        SVC(kernel="linear", prepare=True),
        mercer.NuSVC(nu=0.3, prepare=mercer.Preparation(scale="learned"), kernel="laplacian"),
        mercer.LinearSVC(),
        mercer.LandmarkClassifier(n_landmarks=20, loss="logistic"),
        mercer.AveragingClassifier(),
        mercer.KernelPerceptron(),
        mercer.KernelPerceptron(variant="voted"),
    ],
    ids=repr,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_classifiers_match_the_enumeration(model, count):
    X, y = numbers()
    assert_exact(model.fit(X, classes_of(y, count)), X[:2], X[2:7])


@pytest.mark.parametrize(
    "model",
    [
        mercer.LinearSVR(),
        mercer.LandmarkRegressor(n_landmarks=20),
        mercer.GaussianProcessRegressor(kernel="rbf + linear"),
        mercer.GridSearchCV(SVR(), {"C": [1, 3]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_regressors_match_the_enumeration(model):
    X, y = numbers()
    assert_exact(model.fit(X, y), X[:2], X[2:7])


def test_several_targets_and_novelty():
    X, y = numbers()
    found = assert_exact(KernelRidge(kernel="rbf").fit(X, np.c_[y, y**2]), X[:2], X[2:7])
    assert found.values.shape == (2, 6, 2) and found.base_values.shape == (2, 2)
    novelty = mercer.OneClassSVM(nu=0.3).fit(X)
    assert (novelty.decision_function(X) == 0).any()
    assert_adds_up(explain(novelty, X), novelty.decision_function(X))


def test_raw_values_are_those_of_the_pairs():
    X, y = numbers(width=30)
    model = SVC().fit(X, np.array(["a", "b", "c"])[classes_of(y, 3)])
    votes, pairs = explain(model, X[:2]), explain(model, X[:2], raw=True)
    assert not votes.exact and votes.output_names == ["a", "b", "c"]
    assert_adds_up(votes, model.decision_function(X[:2]))
    assert pairs.exact and pairs.output_names == ["a vs b", "a vs c", "b vs c"]
    assert_adds_up(pairs, model.set_params(decision_function_shape="ovo").decision_function(X[:2]))


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_sparse_rows_are_as_dense_ones(kernel):
    X, y = numbers(width=8)
    X[X < 1.5] = 0
    sparse = scipy.sparse.csr_matrix(X)
    found = explain(SVR(kernel=kernel).fit(sparse, y), sparse[:2], sparse[2:4])
    expected = assert_exact(SVR(kernel=kernel).fit(X, y), X[:2], X[2:4])
    np.testing.assert_allclose(found.values, expected.values, atol=1e-9)
    np.testing.assert_array_equal(found.data, X[:2])


@pytest.mark.parametrize(
    "kernel",
    [
        "linear",
        "rbf",
        "matern",
        "rbf[size, town] * words[note] + linear[age, town] + spectrum[note] / 100",
        "words[town] + matern[size, age] * words[note]",
    ],
)
@pytest.mark.filterwarnings("ignore:.*is left out")
def test_a_table_is_explained_in_its_own_columns(kernel):
    frame, y = shop(80)
    model = KernelRidge(kernel=kernel, prepare=True).fit(frame, y)
    found = assert_exact(model, frame[:2], frame[2:8])
    assert found.feature_names == list(frame) and not found.values[:, 0].any()
    assert found.data[1, 3] == frame["town"][1]
    backwards = explain(model, frame.iloc[:2, ::-1], frame[2:8])
    np.testing.assert_array_equal(backwards.values, found.values[:, ::-1])


@pytest.fixture(scope="module")
def automatic():
    frame, y = shop()
    frame = frame.drop(columns="id")
    model = AutoRegressor().fit(frame, np.exp(2 * y))
    assert "matern" in model.kernel_ and "words" in model.kernel_
    return model, frame


def test_an_automatic_model_matches_the_enumeration(automatic):
    model, frame = automatic
    found = assert_exact(model, frame[:2], frame[2:12])
    raw = explain(model, frame[:2], frame[2:12], raw=True)
    np.testing.assert_allclose(np.exp(raw.scores), found.scores)
    expected = enumerated(lambda rows: np.log(model.predict(rows)), frame[:2], frame[2:12])
    np.testing.assert_allclose(raw.values, expected, atol=1e-8)


@pytest.mark.parametrize("count", [2, 3])
def test_an_automatic_classifier_has_its_log_odds_explained(count):
    X, y = numbers(150)
    model = AutoClassifier().fit(X, classes_of(y + np.sin(np.arange(150)), count))
    found = explain(model, X[:3], X[3:9])
    assert_adds_up(found, found.scores)
    if count == 2:
        expected = enumerated(lambda rows: logit(model.predict_proba(rows)[:, 1]), X[:3], X[3:9])
        np.testing.assert_allclose(found.values, expected, atol=1e-8)
    else:
        odds = expit(found.scores)
        np.testing.assert_allclose(odds / odds.sum(axis=1)[:, None], model.predict_proba(X[:3]))


def test_stored_rows_stand_for_the_training_rows():
    frame, y = shop(48)
    frame = frame.drop(columns=["id", "note"])
    frame["extra"] = np.random.default_rng(0).normal(size=48)
    model = AutoClassifier().fit(frame, frame["size"] + frame["extra"] > 0)
    assert "matern" in model.kernel_
    default, given = explain(model, frame[:4]), explain(model, frame[:4], frame)
    assert default.background == "the 48 training rows"
    np.testing.assert_allclose(default.values, given.values, atol=1e-9)


def test_the_default_background_is_stated():
    X, y = numbers(200)
    model = SVC().fit(X, y > 0)
    count = len(model.support_)
    assert explain(model, X[:1]).background == f"50 of the {count} support vectors, drawn at random"
    linear = mercer.LinearSVR().fit(X, y)
    found = explain(linear, X)
    assert found.background == "a row of zeros"
    np.testing.assert_allclose(found.values, X * linear.coef_)
    prepared = mercer.LinearSVR(prepare=True).fit(X, y)
    found = explain(prepared, X)
    assert found.background == "the training means"
    np.testing.assert_allclose(found.values, explain(prepared, X, X).values, atol=1e-12)


def test_sampled_values_lie_within_their_stated_errors():
    """The sum of two products is exact, and `normalize` hides that it is one."""
    X, y = numbers(60, 24)
    kernel = "rbf(gamma=0.2) + laplacian(gamma=0.2)"
    plain = KernelRidge(kernel=f"({kernel}) / 2", alpha=0.1).fit(X, y)
    hidden = KernelRidge(kernel=f"normalize({kernel})", alpha=0.1).fit(X, y)
    exact, errors = explain(plain, X[:20], X[20:]), []
    for permutations in (200, 3200):
        found = explain(hidden, X[:20], X[20:], permutations=permutations)
        assert exact.exact and not found.exact
        assert_adds_up(found, hidden.predict(X[:20]))
        assert 0.85 < np.std((found.values - exact.values) / found.standard_errors) < 1.2
        errors.append(found.standard_errors.mean())
    assert 3 < errors[0] / errors[1] < 4.5


@pytest.mark.parametrize("kernel", ["rbf", "matern"])
def test_threads_and_neighbours_change_nothing(kernel):
    X, y = numbers(150, 20)
    model = SVR(kernel=kernel).fit(X, y)
    one, three = (explain(model, X[:5], n_jobs=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one.values, three.values)
    np.testing.assert_allclose(explain(model, X[3:4]).values, one.values[3:4], atol=1e-12)
    assert not np.array_equal(explain(model, X[:5], random_state=1).values, one.values)


def sequences(kind):
    random = np.random.default_rng(0)
    if kind == "edit":
        return ["".join(random.choice(list("ACGT"), 12)) for _ in range(40)]
    if kind == "ragged":
        return [random.normal(size=5 + row % 4) for row in range(40)]
    return random.normal(size=(40, 9)) if kind == "dtw" else list(range(40))


@pytest.mark.parametrize("kind", ["edit", "dtw", "ragged", "precomputed", "callable"])
@pytest.mark.filterwarnings("ignore::mercer.IndefiniteKernelWarning")
def test_the_heaviest_training_rows(kind):
    X, y, kernel = sequences(kind), np.arange(40) % 2, f"{kind}(gamma=0.3)".replace("ragged", "dtw")
    if kind in ("edit", "dtw", "ragged"):
        matrix = mercer.gram(kernel, X)
    else:
        matrix = np.exp(-np.abs(np.subtract.outer(X, X)) / 3)
        X, kernel = (matrix, kind) if kind == "precomputed" else (X, mercer.Pairwise(near))
    model = SVC(kernel=kernel).fit(X, y)
    found = explain(model, X[:6], influences=3)
    assert found.values.shape == found.data.shape == (6, 1)
    assert_adds_up(found, model.decision_function(X[:6]))
    assert_adds_up(explain(model, X[:6], X[6:9]), found.scores)
    weights = np.zeros(40)
    weights[model.support_] = model.dual_coef_[0] * matrix[5, model.support_]
    for listed, sign in ((found.rows_for(5, 0), 1), (found.rows_against(5, 0), -1)):
        rows, sizes = zip(*listed, strict=True)
        np.testing.assert_allclose(sizes, sign * np.sort(sign * weights)[:-4:-1])
        np.testing.assert_allclose(sizes, weights[list(rows)])


def near(a, b):
    return math.exp(-abs(a - b) / 3)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_rows_for_a_prediction_have_its_class(classes):
    X, y = numbers()
    labels = classes_of(y, classes)
    model = SVC().fit(X, labels)
    found, predicted = explain(model, X[:12], raw=True), model.predict(X[:12])
    assert len(set(predicted)) == classes
    for at, own in enumerate(predicted):
        assert {labels[row] for row, _ in found.rows_for(at)} == {own}
        assert len({labels[row] for row, _ in found.rows_against(at)} - {own}) == 1


def test_in_ridge_a_row_weighs_by_more_than_its_usual_similarity():
    X, y = numbers()
    model = mercer.KernelRidge(kernel="rbf", gamma=0.01, alpha=1e-3).fit(X, y)
    found = explain(model, X[:10], X[10:30])
    matrix = np.exp(-0.01 * ((X[:, None] - X) ** 2).sum(axis=2))
    weights = model.dual_coef_ * np.maximum(matrix[:10] - matrix[10:30].mean(axis=0), 0)
    rows, sizes = zip(*(found.rows_for(at)[0] for at in range(10)), strict=True)
    assert list(rows) == list(weights.argmax(axis=1)) and len(set(rows)) > 3
    np.testing.assert_allclose(sizes, weights.max(axis=1))


def test_the_rows_for_a_class_are_its_own():
    X, y = numbers()
    labels = classes_of(y, 3)
    model = SVC().fit(X, labels)
    votes, pairs = explain(model, X[:1]), explain(model, X[:1], raw=True)
    for output in range(3):
        assert {labels[row] for row, _ in votes.rows_for(0, output)} == {output}
        assert output not in {labels[row] for row, _ in votes.rows_against(0, output)}
    assert votes.rows_for(0) == votes.rows_for(0, model.predict(X[:1])[0])
    assert {labels[row] for row, weight in pairs.rows_for(0, 1) if weight > 0} == {0}


def test_bad_input_is_named():
    X, y = numbers()
    model, bad = SVR(kernel="chi2").fit(X, y), X[:3] - 5 * np.eye(3, 6, -2)
    with pytest.raises(ValueError, match="the background: row 2: it holds -"):
        explain(model, X, bad)
    with pytest.raises(ValueError, match="^row 2: it holds -"):
        explain(model, bad)
    with pytest.raises(ValueError, match="the background: X has 5 features"):
        explain(model, X, X[:, :5])
    with pytest.raises(ValueError, match="permutations must be"):
        explain(model, X, permutations=0)
    with pytest.raises(ValueError, match="not fitted"):
        explain(SVR(), X)
    with pytest.raises(TypeError, match="not str"):
        explain("model", X)
    wide = scipy.sparse.random(400, 10**6, 1e-5, "csr", random_state=np.random.default_rng(0))
    with pytest.raises(MemoryError, match="explain fewer rows"):
        explain(mercer.LinearSVC().fit(wide, np.arange(400) % 2), wide)


def test_shaps_plots_accept_the_result(automatic):
    import matplotlib

    matplotlib.use("agg")
    model, frame = automatic
    X, y = numbers()
    tables, classes = (
        explain(model, frame[:12], frame[:5]),
        explain(SVC().fit(X, classes_of(y, 3)), X[:6]),
    )
    import shap

    def labels(plot, explanation):
        plot(explanation, show=False)
        axes = matplotlib.pyplot.gcf().axes
        texts = [
            text.get_text() for one in axes for text in (*one.get_yticklabels(), one.xaxis.label)
        ]
        matplotlib.pyplot.close("all")
        return " ".join(texts)

    assert "town" in labels(shap.plots.bar, tables)
    assert "town" in labels(shap.plots.beeswarm, tables)
    assert frame["town"][0] in labels(shap.plots.waterfall, tables[0])
    assert "size" in labels(shap.plots.scatter, tables[:, "size"])
    assert "column2" in labels(shap.plots.waterfall, classes[0, :, 1])
    assert "column2" in labels(shap.plots.beeswarm, classes[:, :, 1])
    copy = pickle.loads(pickle.dumps(tables))
    assert type(copy) is mercer.Explanation and copy.rows_for(0) == tables.rows_for(0)


def test_shap_is_not_imported():
    code = (
        "import mercer, sys; X = [[0, 1], [1, 0]];"
        "print(mercer.explain(mercer.SVC().fit(X, [0, 1]), X), 'shap' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed == "Explanation(shape=(2, 2), exact, against the 2 support vectors) False\n"


def test_a_callable_kernel_on_a_matrix_has_columns():
    X, y = numbers()
    X = (3 * X).astype(int)

    def shared_bits(A, B):
        return np.exp(-((A[:, None] ^ B[None]) > 0).mean(axis=2))

    model = SVC(kernel=shared_bits).fit(X, classes_of(y, 3))
    found = assert_exact(model, X[:2], X[2:7])
    assert found.feature_names[5] == "column5" and found.rows_for(0)
    assert "support vectors" in explain(model, X[:1]).background
    with pytest.raises(ValueError, match="the background: X has 5 features"):
        explain(model, X, X[:, :5])

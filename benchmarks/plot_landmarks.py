"""Draws docs/landmarks.png: accuracy and time against the number of landmarks. Needs matplotlib."""

import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import mercer
from cases import Case
from data import Data
from sklearn.pipeline import make_pipeline
from timing import timed

CASES = {
    "ijcnn1": Case("ijcnn1", 32, 2),
    "Fashion-MNIST": Case("fashion-mnist", 10, 0.01, rows=10_000),
}
COUNTS = [30, 100, 300, 1000]


def contenders(case: Case, count: int) -> dict[str, Any]:
    kernel = f"rbf(gamma={case.gamma})"
    random = mercer.RandomFeatures(kernel, count)
    return {
        # The exact SVM's C has no meaning for raw similarities, so they get the default.
        "F0, raw": mercer.LandmarkClassifier(kernel, count, mapping="raw"),
        "F1, span": mercer.LandmarkClassifier(kernel, count, case.C, "span"),
        "F2, projected to half": mercer.LandmarkClassifier(kernel, count, case.C, "projected"),
        "Random features": make_pipeline(random, mercer.LinearSVC(C=case.C)),
    }


def measure(name: str, model: Any, data: Data) -> tuple[float, float]:
    seconds, _ = timed(model.fit, data.train, data.train_labels)
    accuracy = model.score(data.test, data.test_labels)
    print(f"{name}: {accuracy:.4f} in {seconds:.2f} s", file=sys.stderr)
    return accuracy, seconds


def main() -> None:
    figure, axes = plt.subplots(2, len(CASES), figsize=(9, 6), sharex=True, layout="constrained")
    for (title, case), panels in zip(CASES.items(), axes.T, strict=True):
        data = case.load()
        curves: dict[str, list[tuple[float, float]]] = {}
        for count in COUNTS:
            for name, model in contenders(case, count).items():
                curves.setdefault(name, []).append(
                    measure(f"{title}, {count}, {name}", model, data)
                )
        exact = measure(f"{title}, exact", mercer.SVC(C=case.C, gamma=case.gamma), data)
        for part, panel in enumerate(panels):
            for (name, points), marker in zip(curves.items(), "os^x", strict=True):
                panel.plot(COUNTS, [point[part] for point in points], marker=marker, label=name)
            panel.axhline(exact[part], color="black", linestyle="--", label="Exact SVM")
            panel.set(xscale="log", ylabel=["Test accuracy", "Seconds to fit"][part])
            panel.set_xticks(COUNTS, map(str, COUNTS))
            panel.grid(alpha=0.3)
        panels[0].set(title=f"{title}, {len(data.train):,} rows")
        panels[1].set(yscale="log", xlabel="Landmarks, or random features")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    figure.savefig(Path(__file__).parent.parent / "docs" / "landmarks.png", dpi=90)


if __name__ == "__main__":
    main()

"""`LandmarkClassifier` on many rows: beside `Nystroem` with `LinearSVC`, and as the rows grow.

Each fit runs in a process of its own, whose whole peak memory is reported. That needs Linux.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import data
import mercer
import numpy as np
import pandas as pd
from footprint import in_fresh_process, peak_mb
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from table import Ratio, Row
from timing import timed


@dataclass(frozen=True)
class Case:
    name: str
    landmarks: int
    rows: int
    C: float = 10
    gamma: float = 2

    def learner(self) -> Any:
        return mercer.LandmarkClassifier(f"rbf(gamma={self.gamma})", self.landmarks, self.C)


PEER = [Case("flights", 1000, 250_000)]
GROWTH = [Case("flights", 1000, 2_500_000)]
FILE = [Case("generated", 300, 10_000_000, gamma=0.5), Case("csv", 30, 20_000_000, gamma=0.02)]


def measure_peer(case: Case, repeats: int, with_peers: bool) -> Row:
    """The peer takes minutes, and runs once."""
    seconds, accuracy, peak = in_fresh_process(_fit, case.learner(), case, case.rows, repeats)
    row: Row = {"Set": case.name, "Fit (s)": f"{seconds:.2f}", "Accuracy": f"{accuracy:.4f}"}
    row["Peak (MB)"] = f"{peak:.0f}"
    if with_peers:
        features = Nystroem(gamma=case.gamma, n_components=case.landmarks, random_state=0)
        theirs = in_fresh_process(
            _fit, make_pipeline(features, LinearSVC(C=case.C)), case, case.rows, 1
        )
        row["Peer's fit (s)"], row["Peer's accuracy"] = f"{theirs[0]:.1f}", f"{theirs[1]:.4f}"
        row["Peer's peak (MB)"], row["Fit ratio"] = f"{theirs[2]:.0f}", Ratio(theirs[0] / seconds)
    return row


def measure_growth(case: Case, repeats: int, with_peers: bool) -> Row:
    row: Row = {"Set": case.name}
    times = []
    for rows in (case.rows // 10, case.rows):
        seconds, accuracy, peak = in_fresh_process(_fit, case.learner(), case, rows, repeats)
        row[f"{rows:,} rows"] = f"{seconds:.2f} s, {accuracy:.4f}, {peak:.0f} MB"
        times.append(seconds)
    row["Time, as a multiple"] = f"{times[1] / times[0]:.1f}"
    return row


def measure_file(case: Case, repeats: int, with_peers: bool) -> Row:
    """One run of the command, on a file that is written for it and then removed."""
    with tempfile.TemporaryDirectory() as directory:
        suffix, generate = ("csv", _generate_table) if case.name == "csv" else ("svm", _generate)
        train, test = Path(directory, f"train.{suffix}"), Path(directory, f"test.{suffix}")
        generate(train, case.rows, seed=0)
        generate(test, 100_000, seed=1)
        options = f"--landmarks {case.landmarks} -c {case.C} --kernel rbf(gamma={case.gamma})"
        arguments = ["train", str(train), "--test", str(test), *options.split()]
        # A table has the default budget.
        arguments += ["--weight-column", "weight"] if suffix == "csv" else ["--memory", "1G"]
        command = [sys.executable, "-c", _COMMAND, *arguments, "--json"]
        seconds, output = timed(subprocess.check_output, command)
        size = train.stat().st_size
    printed, status = output.decode().split("\n", 1)
    report = json.loads(printed)
    return {
        "File": case.name,
        "Rows": f"{report['rows']:,}",
        "Landmarks": str(case.landmarks),
        "File (MB)": f"{size / 2**20:.0f}",
        "Command (s)": f"{seconds:.1f}",
        "Passes": str(report["iterations"]),
        "Peak (MB)": f"{peak_mb(status):.0f}",
        "Accuracy, of 0.9": f"{report['accuracy']:.4f}",
    }


_COMMAND = """
import sys, mercer._native
failed = mercer._native.run_command(["mercer", *sys.argv[1:]])
print(open("/proc/self/status").read())
sys.exit(failed)
"""


def _generate(path: Path, rows: int, seed: int) -> None:
    """Twelve features, of which three decide the class. A tenth of the labels are flipped."""
    random, batch = np.random.default_rng(seed), 100_000
    line = "+1" + "".join(f" {index}:0.000000" for index in range(1, 13)) + "\n"
    starts = [at + 1 for at, letter in enumerate(line) if letter == "."]
    with path.open("wb") as file:
        for _ in range(rows // batch):
            digits = random.integers(0, 10, (batch, 12, 6), np.uint8)
            x = digits[:, :3] @ 0.1 ** np.arange(1, 7)
            is_negative = (np.sin(3 * x[:, 0]) * x[:, 1] > x[:, 2]) ^ (random.random(batch) < 0.1)
            text = np.tile(np.frombuffer(line.encode(), np.uint8), (batch, 1))
            text[is_negative, 0] = ord("-")
            for feature, start in enumerate(starts):
                text[:, start : start + 6] += digits[:, feature]
            file.write(text.tobytes())


def _generate_table(path: Path, rows: int, seed: int) -> None:
    """Such labels on numbers with gaps, categories, dates and quoted text, in a repeated block."""
    random, block = np.random.default_rng(seed), 100_000
    x = random.random((block, 8))
    is_negative = (np.sin(3 * x[:, 0]) * x[:, 1] > x[:, 2]) ^ (random.random(block) < 0.1)
    x[random.random(block) < 0.1, 7] = np.nan
    table = pd.DataFrame(x).add_prefix("x")
    table["town"] = random.choice(["Cork", "The Hague, NL", "Oslo", ""], block)
    table["day"] = random.choice(["8/25/2004", "1/2/2005", "12/3/2005"], block)
    table["note"] = random.choice(["seen\ntwice", 'a "new" case'], block)
    table["weight"] = random.integers(1, 4, block)
    table["label"] = np.where(is_negative, "no", "yes")
    header, text = table.to_csv(index=False, float_format="%.5f").encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.writelines([header + b"\n", *[text] * (rows // block)])


def _fit(model: Any, case: Case, rows: int, repeats: int) -> tuple[float, float, float]:
    """The best time, the accuracy and the peak."""
    loaded = data.load(case.name)
    best, _ = timed(model.fit, *jittered(loaded, rows), repeats=repeats)
    peak = peak_mb()
    return best, model.score(loaded.test, loaded.test_labels), peak


def jittered(loaded: data.Data, rows: int) -> tuple[Any, Any]:
    """Training rows and labels. Those past the set's own are jittered copies."""
    X, y = np.resize(loaded.train, (rows, loaded.train.shape[1])), loaded.train_labels
    random = np.random.default_rng(0)
    for first in range(len(y), rows, len(y)):
        copy = X[first : first + len(y)]
        copy += random.normal(0, 0.01, copy.shape)
    return X, np.resize(y, rows)

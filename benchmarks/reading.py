"""Times the installed command's readers beside scikit-learn's and pandas'.

Reading is the time that `mercer predict` reports for getting from the file to typed columns or
sparse rows, as a peer does. The whole command also starts, scales, predicts and writes.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_svmlight_file
from table import Ratio, Row
from timing import timed

BATCH_ROWS = 5000


@dataclass(frozen=True)
class Case:
    name: str
    suffix: str
    rows: int
    numbers: int
    categories: int = 0
    quote: str = ""
    line_ending: str = "\n"


READING = [
    Case("libsvm", "svm", 200_000, 50),
    Case("libsvm-double", "svm", 400_000, 50),
    Case("csv", "csv", 200_000, 50),
    Case("csv-double", "csv", 400_000, 50),
    Case("csv-wide", "csv", 10_000, 1000),
    Case("csv-mixed", "csv", 1_000_000, 8, categories=3),
    Case("csv-quoted", "csv", 1_000_000, 8, categories=3, quote='"'),
    Case("csv-crlf", "csv", 1_000_000, 8, categories=3, line_ending="\r\n"),
]


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    with tempfile.TemporaryDirectory() as directory:
        small, large = (Path(directory, f"{name}.{case.suffix}") for name in ("small", "large"))
        model = Path(directory, "model")
        _generate(small, case, 200)
        _generate(large, case, case.rows)
        _mercer("train", small, "--learner", "linear", "-o", model)
        predict: list[str | Path] = ["predict", model, large, "-o", Path(directory, "predictions")]
        reports = []
        whole, _ = timed(lambda: reports.append(_mercer(*predict)), repeats=repeats)
        ours = min(report["reading_seconds"] for report in reports)
        row: Row = {
            "File": case.name,
            "Rows": f"{case.rows:,}",
            "MB": f"{large.stat().st_size / 1e6:.0f}",
            "Whole command (s)": f"{whole:.3f}",
            "Reading (s)": f"{ours:.3f}",
        }
        if with_peers:
            read = load_svmlight_file if case.suffix == "svm" else import_module("pandas").read_csv
            theirs, _ = timed(read, str(large), repeats=repeats)
            row |= {
                "Peer": read.__name__,
                "Peer (s)": f"{theirs:.3f}",
                "Speed-up": Ratio(theirs / ours),
            }
    return row


def _generate(path: Path, case: Case, rows: int) -> None:
    """Normal values to six digits, of which the first decides the class."""
    random = np.random.default_rng(0)
    if case.suffix == "svm":
        header = ""
        line = "%d" + "".join(f" {index + 1}:%.6g" for index in range(case.numbers))
    else:
        names = (f"x{column}" for column in range(case.numbers + case.categories))
        header = ",".join(["label", *names]) + "\n"
        category = f",{case.quote}kind %d{case.quote}"
        line = "%d" + ",%.6g" * case.numbers + category * case.categories
    with path.open("w", newline=case.line_ending) as file:
        file.write(header)
        for start in range(0, rows, BATCH_ROWS):
            numbers = random.normal(size=(min(BATCH_ROWS, rows - start), case.numbers))
            categories = random.integers(0, 5, (len(numbers), case.categories))
            values = np.column_stack([numbers[:, 0] > 0, numbers, categories])
            file.writelines(line % tuple(row) + "\n" for row in values.tolist())


def _mercer(*arguments: str | Path) -> Any:
    command = ["mercer", *map(str, arguments), "--json", "--quiet"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

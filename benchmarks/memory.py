"""Peak memory of a fit, against the bound of three times the data, plus the cache, plus 100 MB.

The fit runs in a fresh process that loads ready arrays, so that parsing leaves no mark on the peak.
The figure is above the interpreter's with its imports, and includes the data. It needs Linux.
"""

import tempfile
from pathlib import Path

import mercer
import numpy as np
from cases import Case
from footprint import in_fresh_process, peak_mb, resident_mb
from table import Row
from timing import timed

MB = 2**20


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    """One fit of Mercer's is enough here, whatever `repeats` and `with_peers` say."""
    data = case.load()
    with tempfile.TemporaryDirectory() as directory:
        arrays = Path(directory, "arrays.npz")
        np.savez(arrays, rows=data.train, labels=data.train_labels)
        model, seconds, peak = in_fresh_process(_fit, case, arrays)
    bound = 3 * data.train.nbytes / MB + case.cache_mb + 100
    return {
        "Set": case.name,
        "Data (MB)": f"{data.train.nbytes / MB:.0f}",
        "Cache (MB)": str(case.cache_mb),
        "Peak (MB)": f"{peak:.0f}",
        "Bound (MB)": f"{bound:.0f}",
        "Within bound": "yes" if peak <= bound else "NO",
        "Fit (s)": f"{seconds:.1f}",
        "Accuracy": f"{np.mean(model.predict(data.test) == data.test_labels):.5f}",
        "`kkt_gap_`": f"{np.max(model.kkt_gap_):.5f}",
    }


def _fit(case: Case, arrays: Path) -> tuple["mercer.SVC", float, float]:
    model = mercer.SVC(**case.parameters())
    interpreter = resident_mb()
    with np.load(arrays) as loaded:
        rows, labels = loaded["rows"], loaded["labels"]
    seconds, _ = timed(model.fit, rows, labels)
    return model, seconds, peak_mb() - interpreter

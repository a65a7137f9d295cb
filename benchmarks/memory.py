"""Peak memory of a fit, against the bound of three times the data, plus the cache, plus 100 MB.

The fit runs in a fresh process that loads ready arrays, so that parsing leaves no mark on the peak.
The figure is above the interpreter's with its imports, and includes the data. It needs Linux.
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import mercer
import numpy as np
from cases import Case
from table import Row

MB = 2**20


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    """One fit of Mercer's is enough here, whatever `repeats` and `with_peers` say."""
    data = case.load()
    with tempfile.TemporaryDirectory() as directory:
        arrays = Path(directory, "arrays.npz")
        np.savez(arrays, rows=data.train, labels=data.train_labels)
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
            model, seconds, peak = pool.submit(_fit, case, arrays).result()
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
    interpreter = resident_mb("VmRSS")
    with np.load(arrays) as loaded:
        rows, labels = loaded["rows"], loaded["labels"]
    start = time.perf_counter()
    model.fit(rows, labels)
    return model, time.perf_counter() - start, resident_mb("VmHWM") - interpreter


def resident_mb(field: str) -> float:
    # getrusage would not do: its peak is inherited from the parent process.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024

"""A landmark fit on two one-thread Dask workers, beside the local fit on two threads.

The rows go through Parquet files, and the client is a process of its own, so that
its peak memory shows what it holds. Bytes are all that cross the loopback. That needs Linux.
"""

import math
import tempfile
from pathlib import Path
from typing import Any

import data
import numpy as np
from footprint import in_fresh_process, peak_mb
from landmark_learners import Case, jittered
from table import Row
from timing import timed

FITS = [Case("flights-100k", 1000, 100_000), Case("flights-1m", 1000, 1_000_000)]
PARTITIONS = 8


def measure(case: Case, repeats: int, with_peers: bool) -> Row:
    import pandas

    X, y = jittered(data.load("flights"), case.rows)
    frame = pandas.DataFrame(X).add_prefix("x")
    local_seconds, local = timed(case.learner().set_params(n_jobs=2).fit, X, y, repeats=repeats)
    with tempfile.TemporaryDirectory() as directory:
        for number, rows in enumerate(np.array_split(np.arange(case.rows), PARTITIONS)):
            frame.iloc[rows].assign(y=y[rows]).to_parquet(Path(directory, f"{number}.parquet"))
        model, seconds, figures = in_fresh_process(_fit, local.get_params(), directory, repeats)
    return {
        "Rows": f"{case.rows:,}",
        "Local (s)": f"{local_seconds:.2f}",
        "Dask (s)": f"{seconds:.2f}",
        "Time, as a multiple": f"{seconds / local_seconds:.2f}",
        "Equal predictions": f"{np.mean(model.predict(frame) == local.predict(X)):.4%}",
        "Passes": str(model.n_iter_),
        **figures,
    }


def _fit(parameters: dict[str, Any], directory: str, repeats: int) -> tuple[Any, float, Row]:
    import dask.dataframe
    import distributed
    import mercer.dask
    import psutil

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        # As for the local fit, the rows are in memory and Mercer is imported beforehand.
        client.run(_import_mercer)
        frame = dask.dataframe.read_parquet(directory).persist()
        distributed.wait(frame)
        model, best = mercer.dask.LandmarkClassifier(**parameters), math.inf
        before = peak_mb()
        for _ in range(repeats):
            sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent
            with distributed.get_task_stream(client) as stream:
                best = min(best, timed(model.fit, frame.drop(columns="y"), frame["y"])[0])
            sent = psutil.net_io_counters(pernic=True)["lo"].bytes_sent - sent
    answers = [task["nbytes"] for task in stream.data if str(task["key"]).startswith("answer")]
    return (
        model,
        best,
        {
            "Usual answer (kB)": f"{np.median(answers) / 1e3:.1f}",
            "Largest answer (kB)": f"{max(answers) / 1e3:.0f}",
            "Moved in all (MB)": f"{sent / 1e6:.0f}",
            "Client's growth (MB)": f"{peak_mb() - before:.0f}",
        },
    )


def _import_mercer() -> None:
    import mercer.dask  # noqa: F401

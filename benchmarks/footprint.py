"""A process's memory, as Linux reports it, and running work where only that work counts."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_mb(status: str | None = None) -> float:
    """Of this process, or of the one whose /proc/PID/status is given."""
    # getrusage would not do: its peak is inherited from the parent process.
    return _field_mb("VmHWM", status)


def resident_mb() -> float:
    return _field_mb("VmRSS", None)


def _field_mb(field: str, status: str | None) -> float:
    status = status or Path("/proc/self/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) / 1024

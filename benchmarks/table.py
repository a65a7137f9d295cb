"""Results as Markdown."""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import geometric_mean


class Ratio(float):
    """A peer's time over Mercer's. A column of these ends with its geometric mean."""

    def __str__(self) -> str:
        return f"{self:.2f}×"


class Share(Ratio):
    """Mercer's error over a peer's."""

    def __str__(self) -> str:
        return f"{self:.3f}"


class Seconds(float):
    """A column of these ends with its total."""

    def __str__(self) -> str:
        return f"{self:.1f}"


Row = dict[str, str | Ratio | Seconds]


def markdown(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    last: Row = {}
    for column in columns:
        cells = [row[column] for row in rows if column in row]
        if isinstance(cells[0], Ratio):
            last[column] = type(cells[0])(geometric_mean(map(float, cells)))
        elif isinstance(cells[0], Seconds):
            last[column] = Seconds(sum(map(float, cells)))
    if last and len(rows) > 1:
        has_total = any(isinstance(cell, Seconds) for cell in last.values())
        rows = [*rows, {columns[0]: "Geometric mean" + ", or total" * has_total, **last}]
    lines = [columns, *([str(row.get(column, "")) for column in columns] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)


def machine() -> str:
    """One line on the hardware and the versions."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    software = [_mercer_version(), f"Python {platform.python_version()}"]
    for package in ("numpy", "scikit-learn", "scikit-learn-intelex"):
        try:
            software.append(f"{package} {version(package)}")
        except PackageNotFoundError:
            software.append(f"no {package}")
    processor = model[1] if model else platform.machine()
    return f"{processor}, {cores} cores, {platform.system()}; {', '.join(software)}."


def _mercer_version() -> str:
    """The command's own words, which include the vector instructions in use."""
    command = [sys.executable, "-m", "mercer", "--version"]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return " ".join(printed.split()) or "mercer of unknown version"

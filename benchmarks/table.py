"""Results as Markdown."""

import os
import platform
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from .harness import MEBIBYTE, OURS, Result

HEADINGS = ["job", OURS, "fastest peer", "ratio", "goal", "memory", "peer's memory", "others"]
PACKAGES = ["numpy", "pandas", "polars", "duckdb", "chdb", "pyarrow", "scikit-learn", "river", "dask"]


def describe_machine() -> str:
    cpu = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        cpu = Path("/proc/cpuinfo").read_text().split("model name\t: ")[1].splitlines()[0]
    versions = [f"Python {platform.python_version()}"]
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return f"{cpu}, {os.cpu_count()} cores, {platform.system()}. {', '.join(versions)}."


def heading(title: str) -> str:
    return "\n".join(["", f"## {title}", "", _line(HEADINGS), _line(["---"] * len(HEADINGS))])


def row(result: Result, memory: dict[str, int]) -> str:
    job, seconds, peers = result.job, result.seconds, result.peers()
    timed = {name: f"{name} {_duration(took)}" for name, took in seconds.items()}
    cells = dict.fromkeys(HEADINGS, "")
    goals = []
    if OURS in seconds:
        cells[OURS] = _duration(seconds[OURS])
    if peers and OURS in seconds:
        ratio = seconds[peers[0]] / seconds[OURS]
        cells["fastest peer"], cells["ratio"] = timed[peers[0]], f"{ratio:.2f}x"
        goals.append(_goal(f"{job.goal:.3g}x", ratio >= job.goal))
    if job.most_memory and OURS in memory:
        goals.append(_goal(_size(job.most_memory), memory[OURS] <= job.most_memory))
    for name, added in memory.items():
        cells["memory" if name == OURS else "peer's memory"] = _size(added)
    cells["job"] = job.name + (" **(fault)**" if result.faults else "")
    cells["goal"] = ", ".join(goals)
    cells["others"] = ", ".join(timed[name] for name in [*peers[1:], *job.floors] if name in timed)
    return _line(list(cells.values()))


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _goal(text: str, met: bool) -> str:
    return text if met else f"**{text} missed**"


def _size(count: int) -> str:
    return f"{count / MEBIBYTE:,.0f} MiB"


def _duration(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 0.9995e-3 else f"{seconds * 1e6:.3g} µs"

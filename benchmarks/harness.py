"""What the benchmarks share: a stopwatch, Markdown tables, and a description of the machine."""

import os
import platform
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import psutil

from edgecount.work import available_cores

THREADS = min(2, available_cores())
"""The threads that both sides of every comparison get."""

PACKAGES = "edgecount numpy scipy numba hnswlib faiss-cpu quitefastmst pynndescent hyppo"


def best_time(run: Callable[[], object], repeats: int = 5, budget: float = 2.0) -> float:
    """The shortest of up to `repeats` runs, stopping once `budget` seconds are spent.

    The caller compiles first, by a run on a small input.
    """
    times: list[float] = []
    while len(times) < repeats and sum(times) < budget:
        begin = time.perf_counter()
        run()
        times.append(time.perf_counter() - begin)
    return min(times)


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def print_header(*columns: str) -> None:
    print()
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def describe_machine() -> str:
    versions = [f"Python {platform.python_version()}"]
    for package in PACKAGES.split():
        with suppress(PackageNotFoundError):
            versions.append(f"{package} {version(package)}")
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{_processor()}, {available_cores()} cores, {memory:.0f} GiB, {platform.system()}; "
        f"{THREADS} threads; OPENBLAS_CORETYPE {os.environ.get('OPENBLAS_CORETYPE', 'unset')}\n"
        + ", ".join(versions)
    )


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()

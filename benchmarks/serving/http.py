"""What the service adds to the library. Name parts to run only those: `http overhead scaling`."""

import http.client
import io
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import numpy as np

from benchmarks.harness import THREADS, duration, print_header, print_row
from benchmarks.speed.graph_data import make
from edgecount import two_sample_test
from edgecount.warm_up import warm_up
from tests.support.deployment import MODES, Deployment

SIMULATION = {
    "model": {"family": "normal_location", "dimension": 5, "theta1": [0], "theta2": [0.1]},
    "n1": 600,
    "n2": 400,
    "tests": [{"graph": {"kind": "knn", "k": 5}}],
}


@contextmanager
def running(mode: str, **settings: Any) -> Iterator[Deployment]:
    settings = {"threads": THREADS} | settings
    with TemporaryDirectory() as folder, Deployment(mode, Path(folder), **settings) as service:
        yield service


class Stopwatch:
    """Times requests with the leanest client, whose own time would flatter every ratio."""

    def __init__(self, service: Deployment, headers: dict[str, str] | None = None) -> None:
        self._headers = headers or {}
        self._connection = http.client.HTTPConnection("127.0.0.1", service.client.base_url.port)

    def __call__(self, path: str, body: bytes | None = None) -> float:
        begin = time.perf_counter()
        self._connection.request("POST" if body else "GET", path, body, self._headers)
        reply = self._connection.getresponse()
        text = reply.read()
        seconds = time.perf_counter() - begin
        if reply.status != 200 or (body and json.loads(text)["status"] != "succeeded"):
            raise RuntimeError(text)
        return seconds


def timed(run: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    begin = time.perf_counter()
    run(*arguments, **keywords)
    return time.perf_counter() - begin


def inline(x: np.ndarray, y: np.ndarray, **options: Any) -> bytes:
    return msgspec.json.encode({"x": x.tolist(), "y": y.tolist(), **options})


def by_dataset(service: Deployment, x: np.ndarray, y: np.ndarray) -> bytes:
    body = {}
    for name, sample in (("x_dataset", x), ("y_dataset", y)):
        file = io.BytesIO()
        np.save(file, sample)
        reply = service.client.post("/v1/datasets", files={"file": file.getvalue()})
        body[name] = reply.json()["id"]
    return msgspec.json.encode(body)


def compare(cases: list[tuple[int, int, str, int]]) -> None:
    """Medians over fresh data, so that nothing is cached."""
    warm_up()
    rng = np.random.default_rng(0)
    with running("embedded") as embedded, running("distributed") as distributed:
        print_header("default test", "library", *MODES)
        for rows, columns, how, repeats in cases:
            times: list[list[float]] = []
            for _ in range(repeats):
                x, y = rng.normal(size=(2, rows // 2, columns))
                times.append([timed(two_sample_test, x, y, threads=THREADS)])
                for service in (embedded, distributed):
                    body = inline(x, y) if how == "inline" else by_dataset(service, x, y)
                    times[-1].append(Stopwatch(service)("/v1/tests?wait=600", body))
                    time.sleep(rows * 1e-6)  # Its graph is cached after the answer is sent.
            library, *served = np.median(times, axis=0)
            figures = map(duration, (library, *served))
            print_row(f"{rows:,} x {columns}, {how}", *figures)


def overhead() -> None:
    sizes = [(100, 10, 31), (1000, 10, 15), (2000, 200, 7), (10_000, 10, 9)]
    cases = [(rows, columns, "inline", repeats) for rows, columns, repeats in sizes]
    compare([*cases, (100_000, 4, "data sets", 7)])


def million() -> None:
    compare([(1_000_000, 4, "data sets", 1)])


def shapes() -> None:
    """Other data and options through every interface. The command is timed once."""
    warm_up()
    cases = [
        ("clustered", 30_000, 12, {}),
        ("cauchy", 200_000, 3, {"scale": "robust"}),
        ("surface", 10_000, 100, {"metric": "manhattan"}),
        ("topics", 10_000, 100, {"metric": "cosine"}),
        ("copies", 200_000, 3, {}),
        ("sorted", 200_000, 3, {}),
        ("lognormal", 30_000, 12, {"graph": {"k": 1}}),
        ("lognormal", 30_000, 12, {"graph": {"k": 100}}),
        ("clustered", 200_000, 3, {"graph": {"kind": "mst", "k": 5}}),
    ]
    with running("embedded") as embedded, running("distributed") as distributed:
        print_header("test", "library", *MODES, "command")
        for shape, rows, columns, options in cases:
            points, times = make(shape, rows, columns), []
            for dropped in range(5):  # other rows each time, so that nothing is cached
                x, y = np.array_split(points[dropped:], 2)
                times.append([timed(two_sample_test, x, y, threads=THREADS, **options)])
                for service in (embedded, distributed):
                    body = json.dumps(json.loads(by_dataset(service, x, y)) | options).encode()
                    times[-1].append(Stopwatch(service)("/v1/tests?wait=600", body))
                    time.sleep(0.3)
            library, *served = np.median(times, axis=0)
            figures = library, *served, command_time(x, y, options)
            named = ", ".join(f"{k} {v}" for k, v in options.get("graph", options).items())
            print_row(f"{shape}, {rows:,} x {columns} {named}".strip(), *map(duration, figures))


def command_time(x: np.ndarray, y: np.ndarray, options: dict[str, Any]) -> float:
    flags = [
        f"--{name.replace('kind', 'graph')}={value}"
        for name, value in options.get("graph", options).items()
    ]
    with TemporaryDirectory() as folder:
        files = [f"{folder}/{name}.npy" for name in "xy"]
        for file, sample in zip(files, (x, y), strict=True):
            np.save(file, sample)
        command = [sys.executable, "-m", "edgecount_service", "test", *files, *flags]
        return timed(subprocess.run, command, check=True, capture_output=True)


def responsiveness() -> None:
    wine = (Path(__file__).parents[2] / "examples/wine.json").read_bytes()
    # The whole body is decoded, and then refused for its k, so that nothing is computed.
    large = inline(*np.random.default_rng(0).normal(size=(2, 260, 10_000)), graph={"k": 999})
    columns = ("ready after", "health check", "cached answer", "ratio")
    print_header("", *columns, f"slowest health check beside a {len(large) / 1e6:.0f} MB body")
    for mode in MODES:
        begin = time.perf_counter()
        with running(mode) as service, ThreadPoolExecutor(1) as pool:
            ready, watch = time.perf_counter() - begin, Stopwatch(service)
            pairs = [(watch("/healthz"), watch("/v1/tests", wine)) for _ in range(300)]
            health, cached = np.median(pairs, axis=0)
            posting, slowest = pool.submit(Stopwatch(service), "/v1/tests", large), 0.0
            while not posting.done():
                slowest = max(slowest, watch("/healthz"))
                time.sleep(0.005)
            assert "pooled rows" in str(posting.exception())
            figures = map(duration, (ready, health, cached))
            print_row(mode, *figures, f"{cached / health:.1f}", duration(slowest))


def scaling() -> None:
    body = msgspec.json.encode(SIMULATION | {"replications": 10_000})
    print_header("single-threaded workers", "simulation", "speed-up")
    times = []
    for workers in (1, 2):
        with running("distributed", workers=workers, threads=1) as service:
            service.client.post("/v1/simulations?wait=60", json=SIMULATION | {"replications": 2})
            times.append(Stopwatch(service)("/v1/simulations?wait=600", body))
        print_row(workers, duration(times[-1]), f"{times[0] / times[-1]:.2f}")


def fairness() -> None:
    rng = np.random.default_rng(0)

    def p95(watch: Stopwatch) -> float:
        bodies = [inline(*rng.normal(size=(2, 100, 5))) for _ in range(120)]
        return statistics.quantiles([watch("/v1/tests", body) for body in bodies], n=20)[-1]

    print_header("p95 of a 200 x 5 test", "idle", "beside a long simulation", "ratio")
    for mode in MODES:
        with running(mode) as service:
            watch = Stopwatch(service)
            idle = p95(watch)
            long = SIMULATION | {"replications": 100_000}
            job = service.client.post("/v1/simulations?wait=1", json=long).headers["location"]
            busy = p95(watch)
            assert service.client.get(job).json()["status"] == "running"
            print_row(mode, duration(idle), duration(busy), f"{busy / idle:.1f}")


def main() -> None:
    every = overhead, million, shapes, responsiveness, scaling, fairness
    parts = {part.__name__: part for part in every}
    for name in sys.argv[1:] or parts:
        parts[name]()

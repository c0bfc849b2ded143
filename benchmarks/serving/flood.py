"""One key floods the service with a costly input, while another key sends small tests.

`python -m benchmarks flood [embedded | distributed] [NAME ...]`. It stays on loopback, and each
flood ends by itself.
"""

import gzip
import io
import itertools
import json
import multiprocessing
import socket
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import polars as pl

from benchmarks.harness import duration, print_header, print_row
from benchmarks.serving.http import SIMULATION, Stopwatch, inline, running
from tests.support.deployment import MODES, Deployment, eventually

CARELESS, CAREFUL = ({"Authorization": f"Bearer {key}"} for key in ("careless", "careful"))
CLIENTS, MAX_REQUESTS, FLOOD_SECONDS, LEAD_SECONDS = 8, 2000, 6.0, 2.0
"""Small tests are timed from `LEAD_SECONDS` into the flood until its end."""


@dataclass(frozen=True)
class Flood:
    body: Callable[[], bytes]
    path: str = "/v1/tests?wait=0"
    sockets: int = 0
    """If set, the body is a raw request, which is sent on so many connections and left there."""


def encoded(**fields: Any) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode()


def records() -> bytes:
    return encoded(x=[{f"k{n}": 1} for n in range(12_000)], y=[{"k0": 1}] * 2)


def grid() -> bytes:
    model = SIMULATION["model"] | {"dimension": 10_000, "theta2": [1] * 10_000}
    return encoded(**SIMULATION | {"model": model, "grid": {"effect": list(range(2000))}})


def long_label() -> bytes:
    file, labels = io.BytesIO(), pl.Series(["x" * 10_000], dtype=pl.Categorical)
    pl.DataFrame({"label": labels.gather([0] * 100_000)}).write_parquet(file)
    return file.getvalue()


def long_name() -> bytes:
    return b"a," + b"b" * 10_000_000 + b"\n1,2\n3,4\n5,6\n"


def groups() -> bytes:
    rows = [{"group": f"g{n % 30}", "size": n * 37 % 1001} for n in range(3000)]
    return encoded(data=rows, group_column="group")


def identity() -> bytes:
    rows = np.eye(3000, dtype=int).tolist()
    return encoded(x=rows[:1500], y=rows[1500:])


def tests() -> bytes:
    return inline(*np.random.default_rng(0).normal(size=(2, 1500, 4)), permutations=20_000)


def waiting() -> bytes:
    body = encoded(**SIMULATION | {"replications": 100_000})
    return raw_head("/v1/simulations?wait=600", len(body)) + body


def raw_head(path: str, length: int) -> bytes:
    headers = f"Authorization: {CARELESS['Authorization']}\r\nContent-Length: {length}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode()


FLOODS = {
    "records": Flood(records),
    "grid": Flood(grid, "/v1/simulations"),
    "label": Flood(long_label, "/v1/datasets"),
    "name": Flood(long_name, "/v1/datasets"),
    "groups": Flood(groups),
    "identity": Flood(identity),
    "tests": Flood(tests),
    "gzip": Flood(lambda: gzip.compress(b" " * (64 << 20)) * 40),
    "waits": Flood(waiting, sockets=500),
    "bodies": Flood(lambda: raw_head("/v1/tests", 10**6) + b" " * 200_000, sockets=200),
    "headers": Flood(lambda: b"GET /healthz HTTP/1.1\r\nHo", sockets=1050),
}


def send_flood(name: str, port: int, body: bytes) -> Counter[str]:
    """In a process of its own, so that the careful caller's stopwatch does not wait for it."""
    flood, deadline, seeds = FLOODS[name], time.monotonic() + FLOOD_SECONDS, itertools.count()
    if flood.sockets:
        with ExitStack() as held:
            for _ in range(flood.sockets):
                held.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(body)
            time.sleep(max(deadline - time.monotonic(), 0))
        return Counter({"left open": flood.sockets})
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=CARELESS, trust_env=False)
    answers: Counter[str] = Counter()

    def post_until_deadline(_: int) -> None:
        while (seed := next(seeds)) < MAX_REQUESTS and (left := deadline - time.monotonic()) > 0:
            if flood.path == "/v1/datasets":
                sent: dict[str, Any] = {"files": {"file": body}}
            elif body.startswith(b"{"):  # Another seed, so that no answer is cached.
                sent = {"content": b'{"seed":%d,%b' % (seed, body[1:])}
            else:
                sent = {"content": body, "headers": {"Content-Encoding": "gzip"}}
            try:
                answer = str(client.post(flood.path, timeout=left + 1, **sent).status_code)
            except httpx.TransportError:
                answer = "hung up"
            answers[answer] += 1

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(post_until_deadline, range(CLIENTS)))
    return answers


def small_tests(service: Deployment, seconds: float) -> float:
    """Their 95th percentile. One that is refused or fails stops the benchmark."""
    watch, rng, times = Stopwatch(service, CAREFUL), np.random.default_rng(), []
    deadline = time.monotonic() + seconds
    while len(times) < 2 or time.monotonic() < deadline:
        times.append(watch("/v1/tests", inline(*rng.normal(size=(2, 100, 5)))))
        time.sleep(0.01)
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def peak_megabytes(service: Deployment) -> float:
    """The most that the server process has held since it started, as the kernel recorded it."""
    status = Path(f"/proc/{service.server.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def clear(service: Deployment) -> None:
    def is_clear() -> bool:
        path = "/v1/jobs?status=queued&status=running&limit=1000"
        jobs = service.client.get(path, headers=CARELESS).json()["jobs"]
        for job in reversed(jobs):
            service.client.delete(f"/v1/jobs/{job['id']}", headers=CARELESS)
        time.sleep(1)
        return not jobs

    eventually(is_clear, 60)


def measure(mode: str, names: list[str]) -> None:
    spawn = multiprocessing.get_context("spawn")
    with (
        running(mode, api_keys="careless,careful") as service,
        ProcessPoolExecutor(1, spawn) as pool,
    ):
        pool.submit(encoded).result()
        small_tests(service, 0.5)
        idle = small_tests(service, FLOOD_SECONDS - LEAD_SECONDS)
        print_header(mode, "its answers", "p95 of a 200 x 5 test", "ratio", "server's peak MB")
        print_row("idle", "", duration(idle), "", f"{peak_megabytes(service):.0f}")
        for name in names:
            port, body = service.client.base_url.port, FLOODS[name].body()
            flood = pool.submit(send_flood, name, port, body)
            time.sleep(LEAD_SECONDS)
            busy = small_tests(service, FLOOD_SECONDS - LEAD_SECONDS)
            answers = ", ".join(f"{n} x {what}" for what, n in sorted(flood.result().items()))
            peak = f"{peak_megabytes(service):.0f}"
            print_row(name, answers, duration(busy), f"{busy / idle:.1f}", peak)
            clear(service)


def main() -> None:
    modes = [word for word in sys.argv[1:] if word in MODES]
    names = [word for word in sys.argv[1:] if word not in MODES]
    for mode in modes or MODES:
        measure(mode, names or list(FLOODS))

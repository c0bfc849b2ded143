"""A data set far larger than Redis' memory is uploaded, tested and deleted.

`python -m benchmarks objects [ROWS]`, of 500 columns. It needs `minio`.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from redis import Redis as RedisClient

from benchmarks.harness import THREADS, duration, print_header, print_row
from tests.support.bodies import ended, start
from tests.support.deployment import Deployment, Redis
from tests.support.objects import Minio

COLUMNS, REDIS_MEMORY = 500, "256mb"
OPTIONS = {"graph": {"k": 5}, "explain": False}


def write_rows(path: Path, rows: int) -> None:
    """Near a surface of 10 dimensions, as embeddings are. Column 0 is the group."""
    rng = np.random.default_rng(0)
    table = np.lib.format.open_memmap(path, "w+", np.float64, (rows, COLUMNS))
    basis = rng.normal(size=(10, COLUMNS))
    for part in np.array_split(table, 100):
        group = rng.integers(2, size=(len(part), 1))
        part[:] = (rng.normal(size=(len(part), 10)) + 0.02 * group) @ basis
        part[:, :1] = group
    table.flush()


def measure(service: Deployment, minio: Minio, redis: RedisClient, path: Path) -> None:
    client, began = service.client, time.perf_counter()

    def step(name: str) -> None:
        nonlocal began
        seconds, peak = time.perf_counter() - began, redis.info()["used_memory_peak"]
        print_row(
            name, duration(seconds), f"{sum(minio.sizes('b')) / 1e6:,.0f}", f"{peak / 1e6:.0f}"
        )
        began = time.perf_counter()

    print_header("step", "time", "MB in the bucket", "Redis' peak MB")
    with path.open("rb") as file:
        reply = client.post("/v1/datasets", files={"file": file}, timeout=None)
    dataset = reply.raise_for_status().json()
    step(f"upload {path.stat().st_size / 1e6:,.0f} MB")
    body = {"dataset": dataset["id"], "group_column": dataset["columns"][0]["name"]}
    job = ended(client, start(client, "/v1/tests", body | OPTIONS), seconds=3600)
    step(f"test: {job['result']['verdict'] if job['result'] else job['error']}")
    client.delete(f"/v1/datasets/{dataset['id']}").raise_for_status()
    step("delete")


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_rows(folder / "rows.npy", int(sys.argv[1]) if sys.argv[1:] else 500_000)
        redis, minio = Redis(folder, "--maxmemory", REDIS_MEMORY), Minio(folder)
        stores = {"redis_url": redis.url, "blob_url": minio.url("b")}
        try:
            with Deployment("distributed", folder, threads=THREADS, **stores) as service:
                measure(service, minio, RedisClient.from_url(redis.url), folder / "rows.npy")
        finally:
            redis.stop()
            minio.stop()

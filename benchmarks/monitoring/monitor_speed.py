"""The time of one batch. With the argument evidently=PYTHON, also that of Evidently's preset."""

import copy
import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.harness import THREADS, best_time, duration, print_header, print_row
from benchmarks.monitoring.monitor_peers import ask_peer
from benchmarks.monitoring.streams import HISTORY, flights
from benchmarks.serving.http import running
from edgecount import Monitor

ROWS, BATCH, WIDTH = 50_000, 500, 384


def seconds(run: Callable[[], object]) -> float:
    begin = time.perf_counter()
    run()
    return time.perf_counter() - begin


def show(work: str, own: float, peer: str = "", theirs: float = 0.0) -> None:
    print_row(
        work,
        duration(own),
        f"{peer}: {duration(theirs)}" * bool(theirs),
        f"{own / theirs:.2f}" if theirs else "",
    )


def of_flights() -> None:
    stream = flights()
    days, monitor = (
        stream.batches[HISTORY : HISTORY + 7],
        Monitor(stream.history, batch_column="batch"),
    )
    peer = min(ask_peer(sys.argv[1], stream.history, days)["seconds"]) if sys.argv[1:] else 0.0
    show(
        "a day of flights, from a frame",
        min(seconds(lambda day=day: monitor.check(day)) for day in days),
        "Evidently",
        peer,
    )
    show(
        "preparing 56 days of flights",
        seconds(lambda: Monitor(stream.history, batch_column="batch")),
    )
    with running("embedded") as service:
        client = service.client
        dataset = client.post("/v1/datasets", files={"file": stream.history.to_parquet()}).json()[
            "id"
        ]
        path = client.post(
            "/v1/monitors", json={"dataset": dataset, "batch_column": "batch"}
        ).headers["Location"]
        bodies = (f'{{"y": {day.to_json(orient="records")}}}' for day in days)
        times = [
            seconds(
                lambda body=body: client.post(f"{path}/batches", content=body).json()["result"][
                    "alarm"
                ]
            )
            for body in bodies
        ]
    show("a day of flights, as records over HTTP", min(times), "Evidently", peer)


def of_embeddings() -> None:
    random = np.random.default_rng(0)
    mix = random.normal(size=(32, WIDTH)).astype(np.float32)

    def draw(rows: int) -> np.ndarray:
        return random.standard_normal((rows, 32), np.float32) @ mix + random.standard_normal(
            (rows, WIDTH), np.float32
        )

    reference, batch, monitors = draw(ROWS), draw(BATCH), []
    with threadpool_limits(THREADS):
        product = best_time(lambda: batch @ reference.T)
    history = pd.DataFrame(reference).assign(batch=np.arange(ROWS) // BATCH)
    show(
        "preparing 50,000 x 384",
        seconds(lambda: monitors.append(Monitor(history, batch_column="batch"))),
    )
    for number in range(1, 1001):
        if number in (10, 1000):
            own = best_time(lambda: copy.copy(monitors[0]).check(batch))
            show(f"500 embeddings, batch {number:,}", own, "numpy's product", product)
        monitors[0].check(draw(BATCH))
    plain = Monitor(reference)
    show(
        "500 embeddings, no history",
        best_time(lambda: copy.copy(plain).check(batch)),
        "numpy's product",
        product,
    )


def main() -> None:
    print_header("work", "time", "peer", "ratio")
    of_flights()
    of_embeddings()

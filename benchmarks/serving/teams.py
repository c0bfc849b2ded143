"""One exact test on one single-threaded worker, and then on two.

`python -m benchmarks teams [ROWS [COLUMNS]]`. The phases are read from the workers' logs.
"""

import json
import sys
from datetime import datetime

import numpy as np

from benchmarks.harness import duration, print_header, print_row
from benchmarks.serving.http import by_dataset, running, timed
from tests.support.bodies import numbers
from tests.support.deployment import Deployment


def phases(service: Deployment) -> list[str]:
    """The last job's pieces, and its time before, in and after the loops that were shared."""
    lines = sorted((x for one in service.workers for x in one.lines()), key=lambda x: x["time"])
    job_id = next(x["job_id"] for x in reversed(lines) if x["message"] == "job succeeded")
    own = [x for x in lines if x.get("job_id") == job_id]
    pieces = [x for x in own if x["message"] == "shared piece done"]
    searching = [x for x in pieces if x["loop"] == pieces[0]["loop"]]
    ending = next(x for x in own if x["message"] == "job succeeded")
    marks = [own[0], searching[0], searching[-1], ending]
    seconds = np.diff([datetime.fromisoformat(x["time"]).timestamp() for x in marks])
    loads = sum(x["message"] == "piece started" for x in own)
    return [str(loads), str(len(pieces)), *map(duration, seconds)]


def measure(workers: int, x: np.ndarray, y: np.ndarray) -> tuple[float, object, list[str]]:
    with running("distributed", workers=workers, threads=1, log_level="debug") as service:
        body, replies = json.loads(by_dataset(service, x, y)) | {"graph": {"engine": "exact"}}, []
        seconds = timed(
            lambda: replies.append(
                service.client.post("/v1/tests?wait=600", json=body, timeout=None)
            )
        )
        return seconds, numbers(replies[0].json()["result"]), phases(service)


def main() -> None:
    given = list(map(int, sys.argv[1:]))
    rows, columns = given + [200_000, 100][len(given) :]
    x, y = np.random.default_rng(0).normal(size=(2, rows // 2, columns))
    parts = ("loads", "pieces", "to the first piece", "the rest of the search", "after it")
    print_header("workers", f"{rows:,} x {columns}", "speed-up", "same result", *parts)
    alone = None
    for workers in (1, 2):
        seconds, result, details = measure(workers, x, y)
        alone = alone or (seconds, result)
        same = "yes" if result == alone[1] else "NO"
        print_row(workers, duration(seconds), f"{alone[0] / seconds:.2f}", same, *details)

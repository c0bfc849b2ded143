"""One exact test on one single-threaded worker, and on two, by turns. The best runs count.

`python -m benchmarks teams [ROWS [COLUMNS]]`. The phases are read from the workers' logs.
"""

import json
import sys
import time
from datetime import datetime

import numpy as np
import redis

from benchmarks.harness import duration, print_header, print_row
from benchmarks.serving.http import by_dataset, running, timed
from tests.support.bodies import numbers
from tests.support.deployment import Deployment, eventually

ROUNDS = 3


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


def is_at_rest(service: Deployment) -> bool:
    """After an upload Redis rewrites its log, which on two cores would slow two workers only."""
    time.sleep(0.5)
    with redis.Redis.from_url(service.redis.url) as client:
        return not client.info("persistence")["aof_rewrite_in_progress"]


def measure(workers: int, x: np.ndarray, y: np.ndarray) -> tuple[float, object, list[str]]:
    with running("distributed", workers=workers, threads=1, log_level="debug") as service:
        body, replies = json.loads(by_dataset(service, x, y)) | {"graph": {"engine": "exact"}}, []
        eventually(lambda: is_at_rest(service), 60)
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
    runs = [measure(workers, x, y) for _ in range(ROUNDS) for workers in (1, 2)]
    alone = min(seconds for seconds, _, _ in runs[::2])
    for workers, own in ((1, runs[::2]), (2, runs[1::2])):
        seconds, _, details = min(own, key=lambda run: run[0])
        same = "yes" if all(result == runs[0][1] for _, result, _ in own) else "NO"
        each = ", ".join(duration(run[0]) for run in own)
        print_row(workers, each, f"{alone / seconds:.2f}", same, *details)

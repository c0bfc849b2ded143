"""Mixed requests from several keys while processes are killed and Redis fails over.

Every answer is checked. `python -m benchmarks soak [embedded | distributed]` stays on loopback and
ends by itself.
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.harness import duration, print_header, print_row
from benchmarks.serving.http import running
from edgecount import Monitor, predict_power, simulate, two_sample_test
from edgecount.tables.table import Table
from edgecount_worker.jobs.results import encode_result
from tests.support.batches import history, orders, records, start_monitor, table
from tests.support.deployment import MODES, Deployment, Program
from tests.support.network import RedisPair

REQUESTS, CLIENTS, MAX_SECONDS = 2000, 32, 600
KEYS = ("ann", "bob", "cat")
MODEL = {"family": "normal_location", "dimension": 3, "theta1": [0], "theta2": [0.3]}
PAST = history(20, rows=60)
TEST = {"graph": {"kind": "knn", "k": 3}}


@dataclass(frozen=True)
class Case:
    path: str
    body: dict[str, Any]
    expected: dict[str, Any] | None
    """The library's result, or None for a request that must be refused."""
    batch: int | None = None
    """For a batch of a monitor, its seed. Its result depends on the order of arrival."""


def make_case(number: int) -> Case:
    """Of 100 requests: 2 simulations, 2 predictions, 15 batches, 6 bad, 30 repeated, 45 new."""
    share = number % 100
    if share < 2:
        grid = {"effect": [0, 1, 2, 3]}
        body = {"model": MODEL, "n1": 40, "n2": 40, "tests": [TEST], "grid": grid, "seed": number}
        body["replications"] = 10
        return Case("/v1/simulations", body, _numbers(json.loads(encode_result(simulate(body)))))
    if share < 4:
        body = {
            "model": MODEL,
            "n1": 300,
            "n2": 300,
            "test": TEST,
            "precision": 0.1,
            "seed": number,
        }
        return Case("/v1/power", body, _numbers(json.loads(encode_result(predict_power(body)))))
    if share >= 85:
        return Case("", {"y": records(batch_of(number)), "name": str(number)}, {}, number)
    x, y = np.random.default_rng(share if share < 40 else number).normal(size=(2, 40, 3)).tolist()
    if share < 10:
        return Case("/v1/tests", {"x": x, "y": [*y, [0]]}, None)
    body = {"x": x, "y": y} | (TEST if number % 2 else {})
    return Case("/v1/tests", body, _numbers(json.loads(encode_result(two_sample_test(**body)))))


def batch_of(number: int) -> Table:
    """One in seven has a fault."""
    return table(orders(number, 60) * [1, 1, 1, 1 if number % 7 else 1.6])


def _numbers(result: dict[str, Any]) -> dict[str, Any]:
    return result | {"cached": None}


def key_of(number: int) -> str:
    return KEYS[number % len(KEYS)]


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def call(
    client: httpx.Client, number: int, case: Case, deadline: float, answers: dict[int, Any]
) -> str:
    """Act as a careful caller would: retry with one Idempotency-Key, then follow the job."""
    job_id = None
    headers = {"Idempotency-Key": str(number)} | bearer(key_of(number))
    while time.monotonic() < deadline:
        try:
            if job_id:
                reply = client.get(f"{case.path}/{job_id}?wait=5", headers=headers)
            else:
                reply = client.post(case.path, json=case.body, headers=headers)
        except httpx.TransportError:
            reply = None
        if reply is None or reply.status_code == 503:
            time.sleep(0.25)
        elif not reply.is_success:
            refused = reply.status_code == 422 and case.expected is None
            if refused:
                return "rightly refused"
            print(f"request {number}: {reply.text}", file=sys.stderr)
            return "lost" if job_id else "wrong"
        elif (job := reply.json())["status"] in ("queued", "running"):
            job_id = job["id"]
        elif case.batch is not None and job["result"]:
            answers[number] = job["result"]
            return "answered"
        else:
            if job["status"] == "succeeded" and _numbers(job["result"]) == case.expected:
                return "right"
            print(f"request {number}: {job}, not {case.expected}", file=sys.stderr)
            return "wrong"
    return "lost"


def check_monitor(client: httpx.Client, key: str, path: str, answers: dict[int, Any]) -> list[str]:
    """The log must hold each batch once, and the library must agree when it follows that order."""
    log = client.get(f"{path}/batches?limit=1000", headers=bearer(key)).json()["batches"]
    local, expected = Monitor(PAST, batch_column="day"), {}
    for number in (int(line["name"]) for line in reversed(log)):
        result = json.loads(encode_result(local.check(batch_of(number), str(number))))
        expected[number] = None if number in expected else result
    own = {number: answer for number, answer in answers.items() if key_of(number) == key}
    for number in (number for number in own if own[number] != expected.get(number)):
        print(f"request {number}: {own[number]}, not {expected.get(number)}", file=sys.stderr)
    return [
        "lost" if number not in expected else "right" if answer == expected[number] else "wrong"
        for number, answer in own.items()
    ]


def faults(service: Deployment, pair: RedisPair | None) -> list[Callable[[], None]]:
    def kill_consumers() -> None:
        for consumer in service.computing.consumers():
            with suppress(psutil.NoSuchProcess):
                consumer.kill()

    def restart(program: Program) -> Callable[[], None]:
        def kill_and_start() -> None:
            program.stop()
            time.sleep(1)
            program.start()

        return kill_and_start

    steps = [kill_consumers, restart(service.computing)]
    if pair:
        steps += [partial(pair.fail_over, kill=kill) for kill in (False, True)]
        steps.append(restart(pair.primary))  # After two failovers it is the primary again.
    return [*steps, kill_consumers]


def megabytes(service: Deployment) -> float:
    """Of the server, the workers and all their processes, with shared pages counted once."""
    programs = (service.server, *service.workers)
    processes = [psutil.Process(program.process.pid) for program in programs]
    processes += [child for program in programs for child in program.descendants()]
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def soak(mode: str, cases: list[Case]) -> None:
    with ExitStack() as stack:
        pair, settings = None, {"workers": 2, "api_keys": ",".join(KEYS)}
        if mode == "distributed":
            pair = stack.enter_context(RedisPair(Path(stack.enter_context(TemporaryDirectory()))))
            settings["redis_url"] = pair.url
        service = stack.enter_context(running(mode, **settings))
        pool = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        monitors = {key: start_monitor(service.client, PAST, bearer(key)) for key in KEYS}
        cases = [
            case
            if case.batch is None
            else replace(case, path=f"{monitors[key_of(case.batch)]}/batches")
            for case in cases
        ]
        begin, answers = time.monotonic(), {}
        calls: list[Future[str]] = [
            pool.submit(call, service.client, number, case, begin + MAX_SECONDS, answers)
            for number, case in enumerate(cases)
        ]
        # The faults come from 10% to 50%, so that a leak has the rest of the run to show.
        calls[REQUESTS // 10].result()
        memory = [megabytes(service)]
        for step, fault in enumerate(faults(service, pair)):
            calls[(10 + 8 * step) * REQUESTS // 100].result()
            fault()
        for share in (0.6, 0.8, 1):
            calls[int(share * REQUESTS) - 1].result()
            memory.append(megabytes(service))
        outcomes = Counter(one.result() for one in calls)
        for key, path in monitors.items():
            outcomes.update(check_monitor(service.client, key, path, answers))
        counts = [outcomes[name] for name in ("right", "rightly refused", "wrong", "lost")]
        retries = int(service.metric("edgecount_job_retries_total"))
        sizes = ", ".join(f"{size:.0f}" for size in memory)
        print_row(mode, *counts, retries, duration(time.monotonic() - begin), sizes)
    if outcomes["wrong"] or outcomes["lost"]:
        sys.exit("jobs were lost or wrong")


def main() -> None:
    cases = [make_case(number) for number in range(REQUESTS)]
    memory = "MB at 10, 60, 80, 100%"
    print_header("", "right", "rightly refused", "wrong", "lost", "retries", "time", memory)
    for mode in sys.argv[1:] or MODES:
        soak(mode, cases)

"""Redis fails over to its replica under load. Every job that was accepted must then succeed.

`python -m benchmarks failover`. It stays on loopback and ends by itself.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from benchmarks.harness import duration, print_header, print_row
from benchmarks.serving.http import running
from tests.support.bodies import samples
from tests.support.network import RedisPair

CLIENTS, MAX_REQUESTS, BEFORE_SECONDS, AFTER_SECONDS = 4, 2000, 3.0, 15.0


@dataclass(frozen=True)
class Attempt:
    sent_at: float
    answered_at: float
    job_id: str | None
    succeeded: bool


def keep_posting(client: httpx.Client, first_seed: int, deadline: float) -> list[Attempt]:
    """With no Idempotency-Key and no retry, which would hide a loss."""
    attempts = []
    for seed in range(first_seed, first_seed + MAX_REQUESTS):
        if (sent_at := time.monotonic()) > deadline:
            break
        reply = client.post(f"/v1/tests?wait={seed % 2}", json=samples(seed))
        if reply.status_code not in (200, 202, 404, 503):
            sys.exit(reply.text)
        succeeded = reply.json()["status"] == "succeeded"
        attempts.append(Attempt(sent_at, time.monotonic(), reply.json().get("id"), succeeded))
        time.sleep(0.02)
    return attempts


def measure(*, kill: bool) -> int:
    with (
        TemporaryDirectory() as folder,
        RedisPair(Path(folder)) as pair,
        running("distributed", redis_url=pair.url) as service,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        client, deadline = service.client, time.monotonic() + BEFORE_SECONDS + AFTER_SECONDS
        posting = [
            pool.submit(keep_posting, client, n * MAX_REQUESTS, deadline) for n in range(CLIENTS)
        ]
        time.sleep(BEFORE_SECONDS)
        began = time.monotonic()
        pair.fail_over(kill=kill)
        attempts = [attempt for one in posting for attempt in one.result()]
        accepted = [attempt.job_id for attempt in attempts if attempt.job_id]
        jobs = [client.get(f"/v1/jobs/{job_id}?wait=30").json() for job_id in accepted]
    lost = sum(job["status"] != "succeeded" for job in jobs)
    refused = [attempt.answered_at for attempt in attempts if not attempt.job_id]
    since = max([began, *refused])
    served = [one.answered_at for one in attempts if one.succeeded and one.sent_at > since]
    back = duration(min(served) - began) if served else "never"
    event = "killed" if kill else "turned read-only"
    print_row(event, len(accepted), len(refused), lost, back)
    return lost + (not served)


def main() -> None:
    print_header(
        "old primary", "accepted", "refused", "lost", "first result after the last refusal"
    )
    if sum(measure(kill=kill) for kill in (False, True)):
        sys.exit("jobs were lost, or the service did not come back")

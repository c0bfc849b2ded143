"""The list of ready workers in the store, and what it says of a deployment."""

import socket

from edgecount.kernels.fingerprint import code_version
from edgecount_worker.stores.base import Store
from edgecount_worker.stores.ids import new_id

WORKERS = "workers"
"""The index of ready workers, by when each is presumed dead. Its total is their number."""

MAX_WORKERS = 100_000


def new_worker_name() -> str:
    return f"{socket.gethostname()}/{new_id()}/{code_version()}"


def ready_workers(store: Store) -> list[str]:
    listed, now = store.scores(WORKERS, below=float("inf"), limit=MAX_WORKERS), store.now()
    return [name for name, dead_at in listed.items() if dead_at >= now]


def version_risks(store: Store) -> list[str]:
    others = sum(not name.endswith(f"/{code_version()}") for name in ready_workers(store))
    if not others:
        return []
    return [
        f"{others} of the workers run another version of edgecount, so jobs may fail or give "
        "other results; finish the upgrade"
    ]

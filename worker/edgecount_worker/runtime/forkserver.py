"""How worker processes come and go.

They are forked from a fork server that has preloaded every kernel. So the kernels are compiled
or loaded once however many workers there are, and replacing a worker takes milliseconds.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import forkserver
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")

FORKSERVER_PARENT = "EDGECOUNT_FORKSERVER_PARENT"
"""Tells the fork server who started it, since that process may be gone before it looks."""
EXIT_OVER_LIMIT = 75
WATCH_SECONDS = 0.1
WATCH_LIMIT_SECONDS = 0.02


def start_forkserver(*modules: str) -> None:
    """Begin loading these modules and the kernels. This returns at once, and forks wait for it."""
    CONTEXT.set_forkserver_preload([*modules, "edgecount_worker.runtime.preload"])
    os.environ[FORKSERVER_PARENT] = str(os.getpid())
    forkserver.ensure_running()


def follow_parent(over_limit: Callable[[], bool] | None = None) -> None:
    """Leave no orphan: ignore signals sent to the whole group, and exit when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    starter = multiprocessing.parent_process()
    parent_pid = os.getppid() if starter else int(os.environ[FORKSERVER_PARENT])

    with suppress(OSError):  # When a container runs out of memory, the parent must survive.
        Path("/proc/self/oom_score_adj").write_text("1000")

    def watch() -> None:
        while os.getppid() == parent_pid and (starter is None or starter.is_alive()):
            if over_limit and over_limit():
                os._exit(EXIT_OVER_LIMIT)
            time.sleep(WATCH_LIMIT_SECONDS if over_limit else WATCH_SECONDS)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()

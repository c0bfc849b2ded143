"""The service as real processes on loopback, in either way to run. Benchmarks use this too."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import psutil

Value = TypeVar("Value")

MODES = ("embedded", "distributed")
EDGECOUNT = (sys.executable, "-m", "edgecount_service")
START_SECONDS = 300
"""Enough to compile every kernel."""


def eventually(check: Callable[[], Value | None], seconds: float = 30, step: float = 0.05) -> Value:
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if value := check():
                return value
        time.sleep(step)
    raise TimeoutError(f"still not so after {seconds} s")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Program:
    """One command, which can be stopped and started again. Its output goes to a file."""

    def __init__(self, command: Sequence[str], log: Path, environment: dict[str, str]) -> None:
        self.command, self.log, self.environment = command, log, environment
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=self.environment,
                cwd=self.log.parent,
            )

    def stop(self, number: int = signal.SIGKILL) -> int:
        self.process.send_signal(number)
        return self.process.wait(60)

    def descendants(self) -> list[psutil.Process]:
        return psutil.Process(self.process.pid).children(recursive=True)

    def consumers(self) -> list[psutil.Process]:
        """The processes that compute. Their parent is the fork server."""
        children = psutil.Process(self.process.pid).children()
        return [
            consumer for child in children for consumer in child.children() if is_running(consumer)
        ]

    def lines(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.log.read_text().splitlines() if line[:1] == "{"]


class Redis(Program):
    """With the persistence and eviction settings of docker-compose.yml."""

    def __init__(self, folder: Path, *more: str) -> None:
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        options = f"--bind 127.0.0.1 --port {self.port} --appendonly yes"
        command = ["redis-server", *options.split(), "--maxmemory-policy", "volatile-lru"]
        super().__init__([*command, "--save", "", *more], folder / "redis.log", dict(os.environ))

    def start(self) -> None:
        super().start()
        eventually(self._answers, step=0.01)

    def _answers(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith((b"+PONG", b"-NOAUTH"))
        return False


class Deployment:
    """A server and, if distributed, Redis and workers. Keywords become EDGECOUNT_* settings.

    Given a `redis_url`, it starts no Redis of its own.
    """

    def __init__(
        self,
        mode: str,
        folder: Path,
        workers: int = 1,
        command: Sequence[str] = EDGECOUNT,
        variables: dict[str, str] | None = None,
        **settings: object,
    ) -> None:
        self.mode, self.folder, self._command = mode, folder, command
        self.redis = (
            Redis(folder) if mode == "distributed" and "redis_url" not in settings else None
        )
        where = {"redis_url": self.redis.url} if self.redis else {"data_dir": folder / "data"}
        self._environment = {
            name: value for name, value in os.environ.items() if not name.startswith("EDGECOUNT_")
        } | {f"EDGECOUNT_{name.upper()}": str(value) for name, value in (where | settings).items()}
        self._environment |= variables or {}
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)
        self.server = self._launch("server", "serve", "--port", str(port))
        self.workers: list[Program] = []
        for _ in range(workers if mode == "distributed" else 0):
            self.add_worker()

    def __enter__(self) -> Self:
        try:
            self.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()
        for program in (self.server, *self.workers, *filter(None, [self.redis])):
            program.stop()

    @property
    def computing(self) -> Program:
        """A program that runs jobs."""
        return self.workers[0] if self.workers else self.server

    def add_worker(self) -> None:
        self.workers.append(self._launch(f"worker{len(self.workers)}", "worker"))

    def wait_until_ready(self) -> None:
        def ready() -> bool:
            for program in (self.server, *self.workers):
                if program.process.poll() is not None:
                    raise RuntimeError(program.log.read_text())
            reply = self.client.get("/readyz")
            return reply.is_success and reply.json()["workers"] >= len(self.workers)

        eventually(ready, START_SECONDS)

    def metric(self, name: str) -> float:
        """One sample of /metrics, named with its labels."""
        lines = self.client.get("/metrics").text.splitlines()
        return float(next(line for line in lines if line.startswith(f"{name} ")).split()[-1])

    def _launch(self, name: str, *arguments: str) -> Program:
        return Program([*self._command, *arguments], self.folder / f"{name}.log", self._environment)

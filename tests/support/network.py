"""What stands between the service and others, on loopback: a link, two Redis servers, a proxy."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Self

from redis import Redis as RedisClient

from tests.support.deployment import Program, Redis, eventually, free_port

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:%d; %s }
}
"""


class Relay:
    """A fixed address for a server. Moving it, like a change of DNS, spares open connections."""

    def __init__(self, target: int, bytes_per_second: float = float("inf")) -> None:
        command = [sys.executable, "-I", str(Path(__file__).with_name("relay.py"))]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self._rate = bytes_per_second
        self.port = self.move_to(target)

    def move_to(self, target: int) -> int:
        print(target, self._rate, file=self._process.stdin, flush=True)
        return int(self._process.stdout.readline())

    def close(self) -> None:
        self._process.communicate()


class RedisPair:
    """A primary and its replica behind one address, as a managed Redis has them."""

    def __init__(self, folder: Path, *options: str) -> None:
        for name in "ab":
            (folder / name).mkdir()
        self.primary, self.replica = (
            Redis(folder / name, "--repl-diskless-sync-delay", "0", *options) for name in "ab"
        )
        self.relay = Relay(self.primary.port)
        self.url = f"redis://127.0.0.1:{self.relay.port}/0"
        self.replicate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.relay.close()
        self.primary.stop()
        self.replica.stop()

    def replicate(self) -> None:
        RedisClient("127.0.0.1", self.replica.port).replicaof("127.0.0.1", self.primary.port)
        primary = RedisClient("127.0.0.1", self.primary.port, single_connection_client=True)
        eventually(lambda: primary.publish("replicated", "") >= 0 and primary.wait(1, 100))

    def fail_over(self, *, kill: bool) -> None:
        """The old primary is killed, or goes on for a moment and then answers READONLY."""
        if kill:
            self.primary.stop()
        RedisClient("127.0.0.1", self.replica.port).replicaof("NO", "ONE")
        time.sleep(0.3)
        self.relay.move_to(self.replica.port)
        self.primary, self.replica = self.replica, self.primary
        if kill:
            self.replica.start()
        self.replicate()


class Nginx(Program):
    def __init__(self, program: str, folder: Path, locations: str) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        (folder / "nginx.conf").write_text(NGINX % (port, locations))
        command = [program, "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        super().__init__(command, folder / "nginx.log", dict(os.environ))

"""What stands between the service and others, on loopback: a link, two Redis servers, a proxy."""

import os
import socket
import threading
import time
from contextlib import suppress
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

    def __init__(self, target: int) -> None:
        self.target, self.bytes_per_second = target, float("inf")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                try:
                    far = socket.create_connection(("127.0.0.1", self.target))
                except OSError:
                    near.close()
                    continue
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while piece := source.recv(1 << 16):
                time.sleep(len(piece) / self.bytes_per_second)
                sink.sendall(piece)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        source.close()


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
        self.relay.target = self.replica.port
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

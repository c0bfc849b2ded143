"""A TCP relay on loopback, as a program. It answers each line of input with its own port.

Each line is a target port and a rate in bytes a second. Open connections keep their target.
"""

import socket
import sys
import threading
import time
from contextlib import suppress

target, bytes_per_second = 0, float("inf")


def copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while piece := source.recv(1 << 16):
            if delay := len(piece) / bytes_per_second:
                time.sleep(delay)
            sink.sendall(piece)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
    source.close()


def accept(listener: socket.socket) -> None:
    while True:
        near, _ = listener.accept()
        try:
            far = socket.create_connection(("127.0.0.1", target))
        except OSError:
            near.close()
            continue
        for ends in ((near, far), (far, near)):
            ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=copy, args=ends, daemon=True).start()


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=accept, args=[listener], daemon=True).start()
    for line in sys.stdin:
        target, bytes_per_second = int(line.split()[0]), float(line.split()[1])
        print(listener.getsockname()[1], flush=True)

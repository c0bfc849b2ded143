"""Connections to Redis, as the store and the queue both make them."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from edgecount_worker.errors import StoreFull, StoreRefuses, StoreUnavailable
from edgecount_worker.redis_url import parse_redis_url
from edgecount_worker.stores.base import SLOWEST_BYTES_PER_SECOND

TIMEOUT_SECONDS = 2
DEMOTION_CODES = ("UNBLOCKED", "MASTERDOWN", "-READONLY")
"""What a former primary answers a blocked consumer, a reader and, before Redis 7, a script."""

DEFAULTS = {
    "host": "localhost",
    "port": 6379,
    "db": 0,
    "socket_timeout": TIMEOUT_SECONDS,
    "socket_connect_timeout": TIMEOUT_SECONDS,
    # Else a consumer would wait for ever on a Redis host that vanished without a word.
    "socket_keepalive": True,
    "socket_keepalive_options": {
        getattr(socket, name): value
        for name, value in (("TCP_KEEPIDLE", 2), ("TCP_KEEPINTVL", 1), ("TCP_KEEPCNT", 4))
        if hasattr(socket, name)
    },
}


class Demoted(redis.ConnectionError):
    """The server is a replica. As a lost connection, this makes every client dial again."""


class _Connection(redis.Connection):
    """It follows a failover, and gives a command time in proportion to its bytes."""

    failovers = 0
    """Seen by this process. A connection that only reads would never notice one itself."""
    _failovers_before = 0

    def send_packed_command(self, command: Any, check_health: bool = True) -> None:
        if self._failovers_before != _Connection.failovers:
            self._failovers_before = _Connection.failovers
            self.disconnect()  # type: ignore[no-untyped-call]
        self.connect()  # type: ignore[no-untyped-call]
        # The reply gets as long, since the bytes may still lie in buffers along the way.
        sending = sum(map(len, command)) // SLOWEST_BYTES_PER_SECOND
        link: Any = self._sock
        link.settimeout((self.socket_timeout or TIMEOUT_SECONDS) + sending)
        super().send_packed_command(command, check_health)  # type: ignore[no-untyped-call]

    def read_response(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().read_response(*arguments, **keywords)
        except redis.ResponseError as error:
            demoted = isinstance(error, redis.ReadOnlyError | redis.exceptions.MasterDownError)
            if not (demoted or any(code in str(error) for code in DEMOTION_CODES)):
                raise
            _Connection.failovers += 1
            self.disconnect()  # type: ignore[no-untyped-call]
            raise Demoted from error


class _SecureConnection(_Connection, redis.SSLConnection):
    pass


def connection_keywords(url: str) -> dict[str, Any]:
    given = parse_redis_url(url)
    kind = _SecureConnection if "connection_class" in given else _Connection
    return DEFAULTS | given | {"connection_class": kind}


def connect(url: str) -> Any:
    """A client that fails fast, and retries once because a restart leaves stale connections."""
    retry = Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,))
    pool = redis.ConnectionPool(**connection_keywords(url), retry=retry)
    return redis.Redis(connection_pool=pool)


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except redis.OutOfMemoryError as error:
        raise StoreFull from error
    except Demoted as error:
        raise StoreUnavailable("Redis is a read-only replica") from error
    except redis.RedisError as error:
        if cause := _lasting_cause(error):
            raise StoreRefuses(cause) from error
        raise StoreUnavailable(f"Redis is not available ({type(error).__name__})") from error


def _lasting_cause(error: redis.RedisError) -> str | None:
    """In words of our own, because Redis quotes the arguments of a command."""
    kinds, text = redis.exceptions, str(error)
    if isinstance(error, redis.AuthenticationError):
        return "Redis refuses the user name or password in EDGECOUNT_REDIS_URL"
    if isinstance(error, kinds.NoPermissionError) or "executing the script" in text:
        return "Redis denies a command or key that is needed; allow `+@all -@dangerous ~* &*`"
    if isinstance(error, kinds.ClusterCrossSlotError | kinds.ClusterDownError | kinds.AskError) or (
        "cluster mode" in text
    ):
        return "Redis Cluster is not supported; use one primary, with or without replicas"
    if "DB index" in text:
        return "Redis has no database of the number in EDGECOUNT_REDIS_URL"
    if "certificate verify failed" in text:
        return "the certificate of Redis is not trusted; add ssl_ca_certs to EDGECOUNT_REDIS_URL"
    return None


def info(client: Any, *sections: str) -> dict[str, Any] | None:
    """None where INFO is denied or hidden, as on some managed servers."""
    with translated_errors():
        try:
            return dict(client.info(*sections))
        except redis.ResponseError:
            return None

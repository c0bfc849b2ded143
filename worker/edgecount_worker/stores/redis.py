"""The distributed store: everything in one Redis, with blobs cut into pieces."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from edgecount_worker.errors import StoreFull, StoreUnavailable
from edgecount_worker.stores.base import FORMAT, Batch, Buffer

PREFIX = f"edgecount:{FORMAT}:"
TIMEOUT_SECONDS = 2
PIECE_BYTES = 4 << 20
"""Redis serves one command at a time, so a short piece keeps other callers' waits short."""
MEMORY_SHARE = 0.85
"""New work may fill this much of `maxmemory`. The rest is for the queue and for results."""

COMMIT = """
local prefix, plan = ARGV[1], cjson.decode(ARGV[2])
local totals = prefix .. 'totals'
for _, item in ipairs(plan.expect) do
    local expected = item[3] ~= cjson.null and ARGV[item[3]]
    if redis.call('HGET', prefix .. item[1], item[2]) ~= expected then return 0 end
end
local function resize(index, member, size)
    local sizes = prefix .. 'sizes:' .. index
    local before = tonumber(redis.call('HGET', sizes, member)) or 0
    if size == before then return end
    if size == 0 then redis.call('HDEL', sizes, member)
    else redis.call('HSET', sizes, member, size) end
    redis.call('HINCRBY', totals, index, size - before)
end
for _, record in ipairs(plan.erase) do redis.call('UNLINK', prefix .. record) end
for _, item in ipairs(plan.unindex) do
    redis.call('ZREM', prefix .. 'index:' .. item[1], item[2])
    resize(item[1], item[2], 0)
end
for _, item in ipairs(plan.put) do redis.call('HSET', prefix .. item[1], item[2], ARGV[item[3]]) end
local time = redis.call('TIME')
for _, item in ipairs(plan.index) do
    local score = item[3] ~= cjson.null and item[3] or time[1] + time[2] / 1e6
    redis.call('ZADD', prefix .. 'index:' .. item[1], score, item[2])
    resize(item[1], item[2], item[4])
end
for _, name in ipairs(plan.count) do redis.call('HINCRBY', totals, name, 1) end
return 1
"""


def connect(url: str) -> Any:
    """A client that fails fast, and retries once because a restart leaves stale connections."""
    return redis.Redis.from_url(
        url,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
    )


@contextmanager
def translated_errors() -> Iterator[None]:
    try:
        yield
    except redis.OutOfMemoryError as error:
        raise StoreFull from error
    except redis.RedisError as error:
        raise StoreUnavailable(f"Redis is not available ({type(error).__name__})") from error


class RedisStore:
    def __init__(self, url: str) -> None:
        self._redis = connect(url)
        self._commit = self._redis.register_script(COMMIT)
        self._clock_offset = 0.0

    def _call(self, *command: object) -> Any:
        with translated_errors():
            return self._redis.execute_command(*command)

    def ping(self) -> None:
        self._call("PING")
        before = time.time()
        seconds, microseconds = self._call("TIME")
        stored = seconds + microseconds / 1e6
        # Move only as far as the reading proves, so that a slow reply does not shift the clock.
        self._clock_offset = min(max(self._clock_offset, stored - time.time()), stored - before)

    def now(self) -> float:
        return time.time() + self._clock_offset

    def commit(self, batch: Batch) -> bool:
        values: list[bytes] = []

        def argument(value: bytes | None) -> int | None:
            """Bytes cannot travel in the JSON plan, which holds their place in ARGV instead."""
            if value is None:
                return None
            values.append(value)
            return len(values) + 2

        plan = vars(batch) | {
            "expect": [(*place, argument(value)) for place, value in batch.expect.items()],
            "put": [(*place, argument(value)) for place, value in batch.put.items()],
        }
        with translated_errors():
            return bool(self._commit(args=[PREFIX, msgspec.json.encode(plan), *values]))

    def read(self, record: str, fields: Sequence[str]) -> list[bytes | None]:
        return list(self._call("HMGET", PREFIX + record, *fields))

    def members(
        self, index: str, *, below: float, limit: int, descending: bool = False
    ) -> list[str]:
        top = f"({below!r}"
        span = (top, "-inf", "REV") if descending else ("-inf", top)
        found = self._call("ZRANGE", f"{PREFIX}index:{index}", *span, "BYSCORE", "LIMIT", 0, limit)
        return [member.decode() for member in found]

    def total(self, name: str) -> int:
        return int(self.read("totals", [name])[0] or 0)

    def write_blob(self, name: str, parts: Sequence[Buffer], ttl: float | None = None) -> None:
        key, size = f"{PREFIX}blob:{name}", sum(map(len, parts))
        pieces = [b"".join(parts)] if size <= PIECE_BYTES else list(_pieces(parts))
        # Readers start with piece 0 and the size, so those go last, and together.
        for number, piece in reversed(list(enumerate(pieces))):
            fields: dict[Any, Any] = {number: piece} if number else {0: piece, "size": size}
            writes = self._redis.pipeline(transaction=False).hset(key, mapping=fields)
            if ttl is not None:
                writes.pexpire(key, math.ceil(ttl * 1000))
            with translated_errors():
                writes.execute()

    def read_blob(self, name: str) -> Buffer | None:
        size, piece = self.read(f"blob:{name}", ["size", "0"])
        if size is None or piece is None or not size.isdigit():
            return None
        if len(piece) >= int(size):
            return piece
        blob, number = bytearray(piece), 0
        while len(blob) < int(size):
            number += 1
            [piece] = self.read(f"blob:{name}", [str(number)])
            if piece is None:
                return None
            blob += piece
        return blob

    def erase_blob(self, name: str) -> None:
        self._call("UNLINK", f"{PREFIX}blob:{name}")

    def scrub(self) -> None:
        """Redis rewrites its append-only file on a schedule of its own."""

    def room(self) -> float:
        memory = self._call("INFO", "memory")
        return float((memory["maxmemory"] or math.inf) * MEMORY_SHARE - memory["used_memory"])

    def risks(self) -> list[str]:
        info = self._call("INFO")
        risks = []
        if not info["aof_enabled"]:
            risks.append("a Redis restart can lose jobs; run it with `appendonly yes`")
        if info["maxmemory"] and info["maxmemory_policy"].startswith("allkeys"):
            risks.append("Redis can evict jobs; run it with `maxmemory-policy volatile-lru`")
        return risks


def _pieces(parts: Sequence[Buffer]) -> Iterator[memoryview]:
    for part in parts:
        for begin in range(0, len(part), PIECE_BYTES):
            yield memoryview(part)[begin : begin + PIECE_BYTES]

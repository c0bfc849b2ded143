"""The distributed store: everything in one Redis, with blobs cut into pieces."""

import itertools
import math
import time
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from edgecount_worker.errors import StoreUnavailable
from edgecount_worker.stores.base import BLOB_LOST, FORMAT, Batch, Buffer, Store
from edgecount_worker.stores.redis_link import connect, info, translated_errors
from edgecount_worker.stores.redis_pieces import PIECE_BYTES, cut, packed, unpacked
from edgecount_worker.stores.redis_replicas import Replicas

PREFIX = f"edgecount:{FORMAT}:"
MEMORY_SHARE = 0.85
"""New work may fill this much of `maxmemory`. The rest is for the queue and for results."""
CLOCK_SECONDS = 0.5
PROBES = (f"{PREFIX}probe:a", f"{PREFIX}probe:b")
"""Keys that are never set. They lie in two slots, so that a Redis Cluster refuses them."""

COMMIT = """
local prefix, plan = ARGV[1], cjson.decode(ARGV[2])
local totals = prefix .. 'totals'
for _, item in ipairs(plan.expect) do
    local expected = item[3] ~= cjson.null and ARGV[item[3]]
    if redis.call('HGET', prefix .. item[1], item[2]) ~= expected then return 0 end
end
for _, name in ipairs(plan.blobs) do
    local key = prefix .. 'blob:' .. name
    local pieces = tonumber(redis.call('HGET', key, 'pieces'))
    if not pieces or redis.call('HLEN', key) ~= pieces + 2 then return -1 end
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
for _, item in ipairs(plan.enrol) do
    redis.call('ZADD', prefix .. 'index:' .. item[1], 'NX', 0, item[2])
end
for _, name in ipairs(plan.count) do redis.call('HINCRBY', totals, name, 1) end
return 1
"""


class RedisStore(Store):
    def __init__(self, url: str) -> None:
        self._redis = connect(url)
        self._commit = self._redis.register_script(COMMIT)
        self._replicas = Replicas(self._redis, f"{PREFIX}totals")
        # From the monotonic clock, which a correction of this machine's time leaves alone.
        self._clock_offset = time.time() - time.monotonic()
        self._clock_set_at = -math.inf

    def _call(self, *command: object) -> Any:
        with translated_errors():
            return self._redis.execute_command(*command)

    def ping(self) -> None:
        self._call("UNLINK", *PROBES)  # A write that a full Redis allows, and a replica does not.
        self._read_clock()
        self._replicas.watch()

    def set_clock(self) -> None:
        if time.monotonic() > self._clock_set_at + CLOCK_SECONDS:
            self._read_clock()

    def _read_clock(self) -> None:
        before = time.monotonic()
        seconds, microseconds = self._call("TIME")
        stored, after = seconds + microseconds / 1e6, time.monotonic()
        # Move only as far as the reading proves, so that a slow reply does not shift the clock.
        self._clock_offset = min(max(self._clock_offset, stored - after), stored - before)
        self._clock_set_at = after

    def now(self) -> float:
        return time.monotonic() + self._clock_offset

    def confirm(self, record: str, *, erased: bool = False) -> None:
        self._replicas.confirm(PREFIX + record, exists=not erased)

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
            outcome = self._commit(PROBES, [PREFIX, msgspec.json.encode(plan), *values])
        if outcome < 0:
            raise StoreUnavailable(BLOB_LOST)
        return bool(outcome)

    def read(self, record: str, fields: Sequence[str]) -> list[bytes | None]:
        values = self._call("HMGET", PREFIX + record, *fields)
        if self._replicas.ever_seen and not any(values):
            # A former primary may not have it yet. A write on the same connection shows one up.
            reads = self._redis.pipeline(transaction=False).unlink(*PROBES)
            with translated_errors():
                values = reads.hmget(PREFIX + record, fields).execute()[1]
        return list(values)

    def read_each(self, records: Sequence[str], field: str) -> list[bytes | None]:
        reads = self._redis.pipeline(transaction=False)
        for record in records:
            reads.hget(PREFIX + record, field)
        with translated_errors():
            return list(reads.execute())

    def scores(
        self, index: str, *, below: float, limit: int, descending: bool = False
    ) -> dict[str, float]:
        top = f"({below!r}"
        span = (top, "-inf") if descending else ("-inf", top)
        read = self._redis.zrevrangebyscore if descending else self._redis.zrangebyscore
        with translated_errors():
            found = read(f"{PREFIX}index:{index}", *span, 0, limit, withscores=True)
        return {member.decode(): score for member, score in found}

    def totals(self, names: Sequence[str]) -> list[int]:
        return [int(total or 0) for total in self.read("totals", names)]

    def write_blob(self, name: str, parts: Sequence[Buffer], ttl: float | None = None) -> None:
        key, size = f"{PREFIX}blob:{name}", sum(map(len, parts))
        pieces: Sequence[Buffer] = [b"".join(parts)] if size <= PIECE_BYTES else list(cut(parts))
        extent: dict[Any, Any] = {"size": size, "pieces": len(pieces)}
        # Readers start with piece 0 and the size, so those go last, and together.
        for number, piece in reversed(list(enumerate(pieces))):
            fields = {number: packed(piece, large=size > PIECE_BYTES)} | ({} if number else extent)
            writes = self._redis.pipeline(transaction=False).hset(key, mapping=fields)
            if ttl is not None:
                writes.pexpire(key, math.ceil(ttl * 1000))
            with translated_errors():
                writes.execute()

    def read_blob(self, name: str) -> Buffer | None:
        size, piece = self.read(f"blob:{name}", ["size", "0"])
        if size is None or (piece := unpacked(piece)) is None or not size.isdigit():
            return None
        if len(piece) >= int(size):
            return piece
        # numpy asks for huge pages, which fill several times as fast as a bytearray's.
        blob, filled = np.empty(int(size), np.uint8).data, 0
        for number in itertools.count(1):
            if piece is None or filled + len(piece) > len(blob):
                break
            blob[filled : filled + len(piece)] = piece
            if (filled := filled + len(piece)) == len(blob):
                return blob
            piece = unpacked(self.read(f"blob:{name}", [str(number)])[0])
        return None

    def erase_blob(self, name: str) -> None:
        self._call("UNLINK", f"{PREFIX}blob:{name}")

    def scrub(self) -> None:
        """Redis rewrites its append-only file on a schedule of its own."""

    def room(self) -> float:
        memory = info(self._redis, "memory") or {}
        limit = memory.get("maxmemory") or math.inf
        return float(limit * MEMORY_SHARE - memory.get("used_memory", 0))

    def risks(self) -> list[str]:
        report = info(self._redis)
        if report is None:
            return ["Redis denies INFO, so its persistence, eviction and free memory are unchecked"]
        risks = []
        if not report.get("aof_enabled"):
            risks.append("a Redis restart can lose jobs; run it with `appendonly yes`")
        if report.get("maxmemory") and report.get("maxmemory_policy", "").startswith("allkeys"):
            risks.append("Redis can evict jobs; run it with `maxmemory-policy volatile-lru`")
        return risks

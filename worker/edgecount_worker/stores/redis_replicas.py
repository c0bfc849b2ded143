"""Redis replicates after it has answered, so a failover can lose what nobody waited for."""

import math
import time
from typing import Any

from edgecount_worker.errors import StoreUnavailable
from edgecount_worker.stores.redis_link import info, translated_errors

COUNT_SECONDS = 0.5
MISSED_SECONDS = 3.0
"""How long a replica that has gone is still expected. It may have become the primary."""
CATCH_UP_SECONDS = 60.0


class Replicas:
    def __init__(self, client: Any, totals_key: str) -> None:
        self._redis = client
        self._totals_key = totals_key
        self._expected = 0
        self.ever_seen = False
        self._seen_at = self._counted_at = -math.inf

    def watch(self) -> None:
        if time.monotonic() > self._counted_at + COUNT_SECONDS:
            self._recount()

    def confirm(self, key: str, *, exists: bool) -> None:
        deadline, wanted = time.monotonic() + CATCH_UP_SECONDS, self._expected
        while wanted:
            found, acknowledged = self._wait(key, wanted, milliseconds=500)
            if found != exists:  # This is another server than the one that took the change.
                raise StoreUnavailable("a failover of Redis has undone the change")
            if acknowledged >= wanted:
                return
            if self._recount() < wanted or time.monotonic() > deadline:
                raise StoreUnavailable("a replica of Redis has not confirmed the change")

    def _recount(self) -> int:
        found, now = self._count(), time.monotonic()
        if found >= self._expected or now > self._seen_at + MISSED_SECONDS:
            self._expected, self._seen_at = found, now
        self._counted_at, self.ever_seen = now, self.ever_seen or found > 0
        return found

    def _count(self) -> int:
        """Those that keep up. Each reports once a second."""
        report = info(self._redis, "replication")
        if report is None:
            return self._wait(self._totals_key, max(self._expected, 1), milliseconds=100)[1]
        listed = [report.get(f"slave{n}", {}) for n in range(report.get("connected_slaves", 0))]
        return sum(one.get("state") == "online" and one.get("lag", 0) <= 2 for one in listed)

    def _wait(self, key: str, wanted: int, milliseconds: int) -> tuple[bool, int]:
        """Whether the key exists, and how many replicas have all that the server has so far."""
        commands = self._redis.pipeline(transaction=False).exists(key)
        commands.hincrby(self._totals_key, "waits")  # WAIT covers its connection's last write.
        with translated_errors():
            found, _, count = commands.wait(wanted, milliseconds).execute(raise_on_error=False)
        # Where WAIT is denied there is nothing to go by.
        return found == 1, count if isinstance(count, int) else self._expected

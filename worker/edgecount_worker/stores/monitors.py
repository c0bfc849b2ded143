"""Stored monitors. Every change is a compare-and-swap on the monitor's state.

A record holds the state and the history, a second one the log, and a blob the prepared reference.
"""

import math
from dataclasses import dataclass, replace

import msgspec

from edgecount.monitor.results import Baseline, BatchSummary
from edgecount_schemas.monitors import MonitorRequest
from edgecount_worker.errors import Conflict, NotFound
from edgecount_worker.stores.base import Batch, Buffer, Entry, Store
from edgecount_worker.stores.datasets import needers_index
from edgecount_worker.stores.ids import new_id
from edgecount_worker.stores.quota import KEPT, Quota, held_index, kept_entries

PREFIX = "monitor-"
PUBLISHED = "published"
"""The index of the monitors that /metrics shows."""
LOGGED = 2000
NEVER = 1e11
_LOG_LINE_BYTES = 512


class StoredMonitor(msgspec.Struct):
    id: str
    owner: str
    settings: msgspec.Raw
    """The request that made it, as JSON."""
    dataset: str
    """The record of its history's data set."""
    published: str | None
    created_at: float
    size: int
    """Without its reference. Until it is prepared, an estimate with it."""
    reference: str | None = None
    """The name of a blob."""
    baseline: Baseline | None = None
    last: BatchSummary | None = None

    @property
    def record(self) -> str:
        return PREFIX + self.id

    @property
    def request(self) -> MonitorRequest:
        return MonitorRequest.model_validate_json(bytes(self.settings))

    @property
    def alarm(self) -> bool:
        return self.last is not None and self.last.alarm and not self.last.accepted


_decode = msgspec.json.Decoder(StoredMonitor).decode


@dataclass(frozen=True)
class Snapshot:
    """A monitor as it was read. Changes to it take effect only if it is still so."""

    monitor: StoredMonitor
    state: bytes
    history: bytes | None

    def saving(self, monitor: StoredMonitor, history: bytes | None = None) -> Batch:
        record, size = monitor.record, monitor.size
        if history is not None:
            lines = min(monitor.last.number, LOGGED) if monitor.last else 0
            size = len(history) + len(self.state) + lines * _LOG_LINE_BYTES
        batch = _writing(msgspec.structs.replace(monitor, size=size))
        batch.expect[record, "state"] = self.state
        if history is not None:
            batch.put[record, "history"] = history
        if monitor.last:
            line = msgspec.json.encode(monitor.last)
            batch.put[_log(record), str(monitor.last.number % LOGGED)] = line
        return batch


@dataclass(frozen=True)
class Monitors:
    store: Store
    quota: Quota

    def add(self, monitor: StoredMonitor) -> None:
        """If one has this id already, it stays as it is."""
        self.quota.admit(monitor.size, monitor.owner)
        batch, record = _writing(monitor), monitor.record
        batch.expect[record, "state"] = None
        batch.index += _listings(monitor)
        if monitor.published:
            batch.expect[_name(monitor.published), "monitor"] = None
            batch.put[_name(monitor.published), "monitor"] = record.encode()
        if not self.store.commit(batch) and self.read(monitor.id) is None:
            raise Conflict("publish_as: another monitor has this name; choose another")

    def read(self, monitor_id: str, *, history: bool = False) -> Snapshot | None:
        state, *rest = self.store.read(PREFIX + monitor_id, ["state", *["history"] * history])
        return Snapshot(_decode(state), state, rest[0] if rest else None) if state else None

    def find(self, owner: str, monitor_id: str) -> Snapshot:
        found = self.read(monitor_id)
        if found is None or found.monitor.owner != owner:
            raise NotFound("no monitor has this id; it may have been deleted")
        return found

    def newest(self, owner: str, before: float | None, limit: int) -> list[StoredMonitor]:
        below = math.inf if before is None else before
        return self._each(
            self.store.members(_listing(owner), below=below, limit=limit, descending=True)
        )

    def published(self) -> list[StoredMonitor]:
        return self._each(self.store.members(PUBLISHED, limit=2**31 - 1))

    def log(
        self, monitor: StoredMonitor, before: int | None = None, limit: int = LOGGED
    ) -> list[BatchSummary]:
        """Newest first."""
        end = 1 + (monitor.last.number if monitor.last else 0)
        numbers = range(min(before or end, end) - 1, max(end - LOGGED, 1) - 1, -1)[:limit]
        places = [str(number % LOGGED) for number in numbers]
        lines = self.store.read(_log(monitor.record), places) if places else []
        found = (msgspec.json.decode(line, type=BatchSummary) for line in lines if line)
        return [one for one in found if one.number in numbers]

    def accept(self, owner: str, monitor_id: str) -> StoredMonitor:
        """Mark the last batch. The worker that judges the next one moves the history."""
        while True:
            found = self.find(owner, monitor_id)
            monitor = found.monitor
            if monitor.last is None or not monitor.last.alarm:
                raise Conflict(
                    "the monitor's last batch did not alarm, so there is nothing to accept"
                )
            monitor.last = replace(monitor.last, accepted=True)
            if self.store.commit(found.saving(monitor)):
                self.store.confirm(monitor.record)
                return monitor

    def write_reference(self, monitor: StoredMonitor, prepared: Buffer) -> Batch:
        """Name a new blob in `monitor`. It expires unless the returned batch is committed."""
        monitor.reference = name = f"reference-{new_id()}"
        self.quota.write_blob(name, [prepared])
        return Batch(index=kept_entries(monitor.owner, name, NEVER, len(prepared)), blobs=[name])

    def remove(self, owner: str, monitor_id: str) -> StoredMonitor:
        """In one step that only removes. What it leaves is due at once, for the sweeper."""
        while True:
            found = self.find(owner, monitor_id)
            monitor, record = found.monitor, found.monitor.record
            names = [_name(monitor.published)] if monitor.published else []
            batch = Batch({(record, "state"): found.state}, [record, _log(record), *names])
            batch.unindex += [entry[:2] for entry in _listings(monitor)]
            for name in filter(None, (record, monitor.reference)):
                batch.index.append(Entry(KEPT, name, 0))
                batch.unindex.append((held_index(owner), name))
            if self.store.commit(batch):
                return monitor

    def _each(self, records: list[str]) -> list[StoredMonitor]:
        states = self.store.read_each(records, "state") if records else []
        return [_decode(state) for state in states if state]


def _writing(monitor: StoredMonitor) -> Batch:
    kept = kept_entries(monitor.owner, monitor.record, NEVER, monitor.size)
    return Batch(put={(monitor.record, "state"): msgspec.json.encode(monitor)}, index=kept)


def _listings(monitor: StoredMonitor) -> list[Entry]:
    indexes = [
        _listing(monitor.owner),
        needers_index(monitor.dataset),
        *[PUBLISHED] * bool(monitor.published),
    ]
    return [Entry(index, monitor.record, monitor.created_at, 1) for index in indexes]


def _listing(owner: str) -> str:
    return f"monitors-{owner}"


def _log(record: str) -> str:
    return f"log-{record}"


def _name(published: str) -> str:
    return f"published-{published}"

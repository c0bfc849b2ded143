"""Stored samples: parsed once, then used by id."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from edgecount.base.errors import InvalidInput
from edgecount.tables.storage import dump_table
from edgecount.tables.table import ColumnDescription, Table
from edgecount_schemas.datasets import DatasetOptions, DatasetPage, DatasetSummary
from edgecount_worker.errors import Conflict, NotFound, StoreFull, StoreUnavailable
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import Batch, Entry, Store
from edgecount_worker.stores.ids import content_hash, new_id
from edgecount_worker.stores.quota import KEPT, ORPHAN_SECONDS, Quota, kept_entries

PREFIX = "dataset-"
_ALL_LISTED = ("dataset_lists", "complete")
"""Set once the data sets of version 0.1.0, which kept no lists, have been added to them."""
_LATE_WRITE_SECONDS = 2
"""A write that timed out may still be carried out just after the store is back."""


class StoredDataset(msgspec.Struct):
    record: str
    """The name of its record, and of the blob that holds its rows."""
    owner: str
    expires_at: float
    content: str
    rows: int
    columns: int
    # Version 0.1.0 stored none of these.
    name: str | None = None
    created_at: float = 0.0
    ttl_seconds: float = 0.0
    size: int = 0
    renewed: bool = False


class _Description(msgspec.Struct):
    """The part of a reply that is written once."""

    columns: list[ColumnDescription]
    notes: list[str]
    created_at: datetime
    expires_at: datetime
    """Until the first renewal."""


@dataclass(frozen=True)
class Datasets:
    store: Store
    quota: Quota
    settings: Settings

    def check_lifetime(self, options: DatasetOptions) -> None:
        if (options.ttl_seconds or 0) > (limit := self.settings.dataset_ttl_seconds):
            raise InvalidInput(f"ttl_seconds: this server keeps a data set for at most {limit:.0f}")

    def add(
        self,
        owner: str,
        table: Table,
        options: DatasetOptions | None = None,
        dataset_id: str | None = None,
    ) -> bytes:
        """Store the table and return its description, as JSON."""
        options, record = options or DatasetOptions(), PREFIX + (dataset_id or new_id())
        parts, found = dump_table(table), table.describe()
        content, ttl = content_hash(parts), options.ttl_seconds or self.settings.dataset_ttl_seconds
        size = sum(map(len, parts)) + len(msgspec.json.encode(found))
        self.quota.admit(size, owner)
        self.quota.write_blob(record, parts)
        now, (rows, columns) = self.store.now(), table.values.shape
        state = StoredDataset(
            record, owner, now + ttl, content, rows, columns, options.name, now, ttl, size
        )
        reply = _reply(
            state, _Description(found.columns, found.notes, _moment(now), _moment(now + ttl))
        )
        batch = _saving(state)
        batch.put[record, "reply"] = reply
        batch.blobs.append(record)
        self.store.commit(batch)
        return reply

    def confirm(self, dataset_id: str) -> None:
        """Wait until the data set would survive a failover."""
        self.store.confirm(PREFIX + dataset_id)

    def find(self, owner: str, dataset_id: str) -> StoredDataset:
        found = self._stored(PREFIX + dataset_id)
        if found is None or found.owner != owner or self._expired(found):
            raise _not_found()
        return found

    def use(self, owner: str, dataset_id: str) -> StoredDataset:
        """Find a data set for a job, and start its lifetime again."""
        found = self.find(owner, dataset_id)
        ttl = min(found.ttl_seconds, self.settings.dataset_ttl_seconds)
        expires_at = max(found.expires_at, self.store.now() + ttl)
        renewed = replace(found, expires_at=expires_at, renewed=True)
        batch = _saving(renewed)
        # If it has changed, it was renewed or erased just now, and either should stand.
        batch.expect[found.record, "state"] = msgspec.json.encode(found)
        with suppress(StoreFull):
            self.store.commit(batch)
        return renewed

    def describe(self, owner: str, dataset_id: str) -> bytes:
        found = self.find(owner, dataset_id)
        if not (reply := self.store.read(found.record, ["reply"])[0]):
            raise _not_found()
        return _reply(found, msgspec.json.decode(reply, type=_Description))

    def page(self, owner: str, before: float | None, limit: int) -> DatasetPage:
        """The newest data sets made before a time."""
        self._list_older_ones()
        listed: list[StoredDataset] = []
        below, index = math.inf if before is None else before, _listing(owner)
        while len(listed) <= limit and (
            records := self.store.members(index, below=below, limit=limit + 1, descending=True)
        ):
            states = {record: self._stored(record) for record in records}
            if gone := [(index, record) for record, state in states.items() if state is None]:
                self.store.commit(Batch(unindex=gone))
            for state in filter(None, states.values()):
                below = state.created_at
                listed += [state] if not self._expired(state) else []
        cursor = listed[limit - 1].created_at if len(listed) > limit else None
        return DatasetPage(datasets=list(map(_summary, listed[:limit])), next_cursor=cursor)

    def erase(self, owner: str, dataset_id: str) -> None:
        record = self.find(owner, dataset_id).record
        for monitor in self.store.members(needers_index(record), limit=1):
            raise Conflict(
                f"{monitor.replace('-', ' ')} needs this data set; delete the monitor first"
            )
        self._erase(owner, record)
        self.store.scrub()
        self.store.confirm(PREFIX + dataset_id, erased=True)

    def expire(self, record: str) -> None:
        """Erase what the sweeper found due, unless it was renewed since or a monitor needs it."""
        state = self._stored(record)
        if state is None or self._expired(state):
            self._erase(state.owner if state else "", record)
        elif state.expires_at <= self.store.now():
            self.use(state.owner, record.removeprefix(PREFIX))

    def abandon(self, owner: str, dataset_id: str) -> None:
        """Erase an upload whose id nobody has, in the background and once the store answers."""

        def erase_twice() -> None:
            for _ in range(ORPHAN_SECONDS):
                with suppress(StoreUnavailable, StoreFull):
                    self._erase(owner, PREFIX + dataset_id)
                    time.sleep(_LATE_WRITE_SECONDS)
                    self._erase(owner, PREFIX + dataset_id)
                    return self.store.scrub()
                time.sleep(1)
            return None

        threading.Thread(target=erase_twice, name="abandoned upload", daemon=True).start()

    def _expired(self, state: StoredDataset) -> bool:
        due = state.expires_at <= self.store.now()
        return due and not self.store.total(needers_index(state.record))

    def _erase(self, owner: str, record: str) -> None:
        self.quota.erase(record)
        self.store.commit(Batch(unindex=[(_listing(owner), record)]))

    def _stored(self, record: str) -> StoredDataset | None:
        [stored] = self.store.read(record, ["state"])
        state = msgspec.json.decode(stored, type=StoredDataset) if stored else None
        if state is None or state.size:
            return state
        # It is from version 0.1.0. Complete it once.
        [reply], blob = self.store.read(record, ["reply"]), self.store.read_blob(record)
        if not reply:
            return None
        first = msgspec.json.decode(reply, type=_Description)
        ttl, size = (
            (first.expires_at - first.created_at).total_seconds(),
            len(blob or b"") + len(reply),
        )
        state = replace(state, created_at=first.created_at.timestamp(), ttl_seconds=ttl, size=size)
        batch = _saving(state)
        batch.expect[record, "state"] = stored
        with suppress(StoreFull):
            self.store.commit(batch)
        return state

    def _list_older_ones(self) -> None:
        if self.store.read(_ALL_LISTED[0], _ALL_LISTED[1:]) == [None]:
            for record in self.store.members(KEPT, below=math.inf, limit=2**31 - 1):
                if record.startswith(PREFIX):
                    self._stored(record)
            with suppress(StoreFull):
                self.store.commit(Batch(put={_ALL_LISTED: b"1"}))


def needers_index(record: str) -> str:
    """The index of the monitors that keep a data set from expiring."""
    return f"needing-{record}"


def _not_found() -> NotFound:
    return NotFound(
        "no data set has this id; it may have expired or been deleted, so upload it again"
    )


def _listing(owner: str) -> str:
    """The index of one key's data sets, by when each was made."""
    return f"datasets-{owner}"


def _saving(state: StoredDataset) -> Batch:
    kept = kept_entries(state.owner, state.record, state.expires_at, state.size)
    listed = Entry(_listing(state.owner), state.record, state.created_at)
    return Batch(put={(state.record, "state"): msgspec.json.encode(state)}, index=[*kept, listed])


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _summary(state: StoredDataset) -> DatasetSummary:
    return DatasetSummary(
        id=state.record.removeprefix(PREFIX),
        name=state.name,
        rows=state.rows,
        ttl_seconds=state.ttl_seconds,
        created_at=_moment(state.created_at),
        expires_at=_moment(state.expires_at),
    )


def _reply(state: StoredDataset, description: _Description) -> bytes:
    if state.renewed:
        description = replace(description, expires_at=_moment(state.expires_at))
    return msgspec.json.encode(_summary(state).model_dump() | msgspec.structs.asdict(description))

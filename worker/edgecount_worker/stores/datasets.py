"""Stored samples: parsed once, then used by id."""

from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from edgecount.tables.storage import dump_table
from edgecount.tables.table import Table
from edgecount_schemas.datasets import Dataset
from edgecount_worker.errors import NotFound
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import Batch, Store
from edgecount_worker.stores.ids import content_hash, new_id
from edgecount_worker.stores.quota import Quota, kept_entries


class StoredDataset(msgspec.Struct):
    record: str
    """The name of its record, and of the blob that holds its rows."""
    owner: str
    expires_at: float
    content: str
    rows: int
    columns: int


@dataclass(frozen=True)
class Datasets:
    store: Store
    quota: Quota
    settings: Settings

    def add(self, owner: str, table: Table) -> bytes:
        """Store the table and return its description, as JSON."""
        dataset_id, parts, now = new_id(), dump_table(table), self.store.now()
        record, expires_at = f"dataset-{dataset_id}", now + self.settings.dataset_ttl_seconds
        description = Dataset(
            id=dataset_id,
            created_at=datetime.fromtimestamp(now, UTC),
            expires_at=datetime.fromtimestamp(expires_at, UTC),
            **vars(table.describe()),
        )
        reply = description.model_dump_json().encode()
        size = sum(map(len, parts)) + len(reply)
        self.quota.admit(size, owner)
        self.quota.write_blob(record, parts)
        state = StoredDataset(record, owner, expires_at, content_hash(parts), *table.values.shape)
        fields = {(record, "state"): msgspec.json.encode(state), (record, "reply"): reply}
        entries = kept_entries(owner, record, expires_at, size)
        self.store.commit(Batch(put=fields, index=entries, blobs=[record]))
        self.store.confirm(record)
        return reply

    def find(self, owner: str, dataset_id: str) -> StoredDataset:
        return self._read(owner, dataset_id)[0]

    def describe(self, owner: str, dataset_id: str) -> bytes:
        return self._read(owner, dataset_id, "reply")[1][0] or b""

    def erase(self, owner: str, dataset_id: str) -> None:
        self.quota.erase(self.find(owner, dataset_id).record)
        self.store.scrub()

    def _read(
        self, owner: str, dataset_id: str, *fields: str
    ) -> tuple[StoredDataset, list[bytes | None]]:
        state, *values = self.store.read(f"dataset-{dataset_id}", ["state", *fields])
        found = msgspec.json.decode(state, type=StoredDataset) if state else None
        if found is None or found.owner != owner or found.expires_at <= self.store.now():
            raise NotFound(
                "no data set has this id; it may have expired or been deleted, so upload it again"
            )
        return found, values

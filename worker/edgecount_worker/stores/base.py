"""The few operations that a store offers. Every rule about jobs is written on top of them.

A store holds records (named fields of bytes), blobs (large values), sorted indexes and totals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

FORMAT = 1
"""The version of everything stored. A store written in another format is never read."""

BLOB_LOST = "the store lost the samples while they were written"

OBJECTS = "objects"
"""The index of values in an object store, by when each is to go. Its total is their bytes."""
SLOWEST_BYTES_PER_SECOND = 125_000
"""A link that carries this much meets every time limit."""

Buffer = bytes | bytearray | memoryview


class Entry(NamedTuple):
    """A member of a sorted index. Its size counts towards the total named like the index."""

    index_name: str
    member: str
    score: float | None
    """None stands for the time of the commit, which orders entries as they were committed."""
    size: int = 0


@dataclass
class Batch:
    """Changes that happen together, and only if every expected field is as stated."""

    expect: dict[tuple[str, str], bytes | None] = field(default_factory=dict)
    erase: list[str] = field(default_factory=list)
    """Whole records."""
    put: dict[tuple[str, str], bytes] = field(default_factory=dict)
    unindex: list[tuple[str, str]] = field(default_factory=list)
    index: list[Entry] = field(default_factory=list)
    enrol: list[tuple[str, str]] = field(default_factory=list)
    """Members to put at the front of an index, unless they are in it already."""
    blobs: list[str] = field(default_factory=list)
    """Blobs that the records need. If one has been lost, the commit raises `StoreUnavailable`."""
    count: list[str] = field(default_factory=list)
    """Totals to raise by one."""

    def extend(self, other: "Batch") -> None:
        for name, changes in vars(other).items():
            own = getattr(self, name)
            own.update(changes) if isinstance(own, dict) else own.extend(changes)

    @property
    def frees(self) -> bool:
        """Such a batch must succeed even in a full store."""
        return bool(self.erase or self.unindex) and not self.put


class Store(Protocol):
    """Any method may raise `StoreUnavailable`, and any that writes may raise `StoreFull`."""

    largest_inside: float = math.inf
    """No blob takes more than this of `room`, because larger ones go to an object store."""

    def ping(self) -> None:
        """Check that the store can be written to, and take note of its clock and replicas."""

    def check_objects(self) -> None:
        """Check the object store, if any. `ping` does not, since small jobs run without it."""
        return

    def sweep_objects(self) -> None:
        """Delete what is due in the object store, if any."""
        return

    def set_clock(self) -> None:
        """Make `now` current, in a process that does not ping."""

    def confirm(self, record: str, *, erased: bool = False) -> None:
        """Wait until the record, or its erasure, would survive a failover."""

    def now(self) -> float:
        """Unix time on the store's clock, so that machines need not agree on theirs."""

    def commit(self, batch: Batch) -> bool: ...

    def read(self, record: str, fields: Sequence[str]) -> list[bytes | None]: ...

    def read_each(self, records: Sequence[str], field: str) -> list[bytes | None]: ...

    def scores(
        self, index: str, *, below: float, limit: int, descending: bool = False
    ) -> dict[str, float]:
        """Members with a score under `below`, by score."""

    def members(
        self, index: str, *, below: float = math.inf, limit: int, descending: bool = False
    ) -> list[str]:
        return list(self.scores(index, below=below, limit=limit, descending=descending))

    def totals(self, names: Sequence[str]) -> list[int]: ...

    def total(self, name: str) -> int:
        return self.totals([name])[0]

    def write_blob(self, name: str, parts: Sequence[Buffer], ttl: float | None = None) -> None:
        """Store the parts as one value. Only a blob with a `ttl` may ever be evicted."""

    def read_blob(self, name: str) -> Buffer | None: ...

    def erase_blob(self, name: str) -> None: ...

    def scrub(self) -> None:
        """Drop what traces of erased records the store's own log still holds, if it can."""

    def room(self) -> float:
        """Bytes that the disk or memory can still take, less a reserve for running jobs."""

    def risks(self) -> list[str]:
        """Ways in which the store, as it is configured, could lose accepted jobs."""

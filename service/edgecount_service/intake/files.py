"""Tasks for the process pool that read a large body or an upload.

Files arrive as descriptors, so a crash leaves none behind.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol

from edgecount.tables.options import ReadOptions
from edgecount.tables.read.sources import File
from edgecount_schemas.datasets import DatasetOptions
from edgecount_service.intake.submission import submit_body
from edgecount_worker.backend import Backend
from edgecount_worker.jobs.manager import StoredJob
from edgecount_worker.kinds import KINDS


class SharedFile(Protocol):
    def detach(self) -> int: ...


@contextmanager
def _opened(shared: SharedFile) -> Iterator[BinaryIO]:
    with os.fdopen(shared.detach(), "rb") as file:
        file.seek(0)
        yield file


def submit_file(
    backend: Backend,
    owner: str,
    kind_name: str,
    shared: SharedFile,
    idempotency_key: str | None,
    monitor: str | None,
) -> tuple[StoredJob, bool]:
    with _opened(shared) as file:
        return submit_body(backend, owner, KINDS[kind_name], file.read(), idempotency_key, monitor)


def store_upload(
    backend: Backend,
    owner: str,
    dataset_id: str,
    parts: Sequence[tuple[str, SharedFile]],
    reading: ReadOptions,
    keeping: DatasetOptions,
) -> bytes:
    """Store the named files as one data set, and return its description."""
    from edgecount.tables.read.files import read_files

    with ExitStack() as stack:
        opened = [(name, stack.enter_context(_opened(shared))) for name, shared in parts]
        files = [File(name, Path(f"/dev/fd/{file.fileno()}")) for name, file in opened]
        table = read_files(files, reading, backend.settings.max_body_bytes)
    return backend.datasets.add(owner, table, keeping, dataset_id)

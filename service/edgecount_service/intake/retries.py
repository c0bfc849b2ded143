"""Whether a request is the one that an Idempotency-Key was first sent with, in any version."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

import msgspec

from edgecount.base.errors import InvalidInput
from edgecount.base.options import Options
from edgecount.tables.storage import dump_table
from edgecount.tables.table import Table
from edgecount_service.intake.content import options_of, request_hash
from edgecount_worker.backend import Backend
from edgecount_worker.jobs.listing import MAX_SCANNED, scan_jobs
from edgecount_worker.jobs.manager import StoredInputs
from edgecount_worker.jobs.state import Job
from edgecount_worker.kinds.base import AnyKind
from edgecount_worker.stores.ids import content_hash


def inputs_of(backend: Backend, job: Job) -> StoredInputs | None:
    """Version 0.1.0 kept none for a cached answer, but the job that computed it has the same."""
    if inputs := backend.jobs.inputs(job.id):
        return inputs
    for _, other in islice(scan_jobs(backend.store, job.owner, job.created_at), MAX_SCANNED):
        if other and other.content == job.content and (inputs := backend.jobs.inputs(other.id)):
            return inputs
    return None


def is_same_request(
    backend: Backend,
    earlier: Job,
    inputs: StoredInputs | None,
    kind: AnyKind,
    request: Options,
    tables: Mapping[str, Table],
) -> bool:
    options = options_of(request)
    if inputs is not None:
        if earlier.kind != kind.name or not _same_options(inputs, request, options):
            return False
        options = bytes(inputs.options)
    contents = {name: content_hash(dump_table(table)) for name, table in tables.items()}
    named = kind.dataset_ids(request)
    for sample, dataset_id in named.items():
        if inputs and inputs.datasets.get(sample, "").partition("-")[2] == dataset_id:
            continue  # It may have been deleted since.
        contents[sample] = backend.datasets.find(earlier.owner, dataset_id).content
    if inputs and inputs.contents:
        return all(inputs.contents.get(sample) == found for sample, found in contents.items())
    if inputs and not contents:
        return True
    for sample in named.keys() - contents.keys():
        contents[sample] = backend.datasets.find(earlier.owner, named[sample]).content
    return request_hash(kind, options, contents) == earlier.content


def _same_options(inputs: StoredInputs, request: Options, options: bytes) -> bool:
    """Read again today, the stored options gain the defaults of any that were added since."""
    samples: dict[str, list[object]] = {name: [] for name in (*inputs.inline, *inputs.datasets)}
    if sorted(samples) != sorted(getattr(request, "samples_given", ())):
        return False
    with suppress(InvalidInput):
        return options_of(request.parse(msgspec.json.decode(inputs.options) | samples)) == options
    return False

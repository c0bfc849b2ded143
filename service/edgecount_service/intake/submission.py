"""From a request body to a job: decode it, make the cheap checks, and choose its lane."""

from collections.abc import Mapping

import msgspec

from edgecount.base.options import Options
from edgecount.tables.convert import check_rows
from edgecount.tables.storage import dump_table
from edgecount.tables.table import Table
from edgecount_schemas.requests import DATASET_FIELDS, INLINE_FIELDS
from edgecount_service.intake.decoding import decode_body
from edgecount_worker.backend import Backend
from edgecount_worker.jobs.manager import StoredInputs, StoredJob, Submission
from edgecount_worker.kinds.base import AnyKind, SubmittedSamples
from edgecount_worker.stores.base import Buffer
from edgecount_worker.stores.datasets import StoredDataset
from edgecount_worker.stores.ids import content_hash

ALIGNMENT = 64


def submit_body(
    backend: Backend, owner: str, kind: AnyKind, body: bytes, idempotency_key: str | None
) -> tuple[StoredJob, bool]:
    """The job, and whether the body alone decides its content."""
    submission = _read_submission(backend, owner, kind, body)
    self_contained = submission.inputs is not None and not submission.inputs.datasets
    return backend.jobs.submit(owner, submission, idempotency_key), self_contained


def _read_submission(backend: Backend, owner: str, kind: AnyKind, body: bytes) -> Submission:
    fields, tables = decode_body(body, kind.inline_fields)
    request = kind.request.parse(fields | {name: [] for name in tables})
    return prepare_submission(backend, owner, kind, request, tables)


def prepare_submission(
    backend: Backend, owner: str, kind: AnyKind, request: Options, tables: Mapping[str, Table]
) -> Submission:
    """A request and its inline samples, checked and ready to be stored."""
    stored = {
        sample: backend.datasets.use(owner, dataset_id)
        for sample, dataset_id in kind.dataset_ids(request).items()
    }
    shapes = {name: table.values.shape for name, table in tables.items()}
    shapes |= {name: (dataset.rows, dataset.columns) for name, dataset in stored.items()}
    for name in sorted(shapes):
        check_rows(name, shapes[name][0])
    samples = SubmittedSamples(tables, shapes)
    if kind.check_limits:
        kind.check_limits(request, samples, backend.settings.job_memory_bytes)
    content, inputs, blob = _package(kind, request, tables, stored)
    lane, chunks = kind.lane(request, samples), kind.count_chunks(request)
    return Submission(kind.name, content, lane, inputs, blob, chunks)


def _package(
    kind: AnyKind,
    request: Options,
    tables: Mapping[str, Table],
    stored: Mapping[str, StoredDataset],
) -> tuple[str, StoredInputs, list[Buffer]]:
    """A hash of the request's content, what a worker reads, and the inline samples as one blob."""
    options = request.model_dump_json(exclude={*INLINE_FIELDS, *DATASET_FIELDS}).encode()
    records = {name: dataset.record for name, dataset in stored.items()}
    inputs = StoredInputs(msgspec.Raw(options), {}, records)
    contents = {name: dataset.content for name, dataset in stored.items()}
    blob: list[Buffer] = []
    for name, table in tables.items():
        parts, begin = dump_table(table), sum(map(len, blob))
        contents[name] = content_hash(parts)
        end = begin + sum(map(len, parts))
        inputs.inline[name] = (begin, end)
        blob += [*parts, bytes(-end % ALIGNMENT)]
    hashes = msgspec.json.encode(contents, order="sorted")
    return content_hash([kind.name.encode(), options, hashes]), inputs, blob

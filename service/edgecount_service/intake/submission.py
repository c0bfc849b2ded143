"""From a request body to a job: decode it, make the cheap checks, and choose its lane."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from edgecount.base.errors import InvalidInput
from edgecount.base.options import Options
from edgecount.tables.convert import check_rows
from edgecount.tables.storage import dump_table
from edgecount.tables.table import Table
from edgecount_schemas.jobs import JobFields
from edgecount_service.intake.content import options_of, request_hash
from edgecount_service.intake.decoding import decode_body
from edgecount_service.intake.example_data import inline_examples
from edgecount_service.intake.expansion import inflate
from edgecount_service.intake.retries import inputs_of, is_same_request
from edgecount_worker.backend import Backend
from edgecount_worker.jobs.manager import KEY_REUSED, StoredInputs, StoredJob, Submission
from edgecount_worker.kinds.base import AnyKind, SubmittedSamples
from edgecount_worker.stores.base import Buffer
from edgecount_worker.stores.datasets import StoredDataset
from edgecount_worker.stores.ids import content_hash

ALIGNMENT = 64


def submit_body(
    backend: Backend,
    owner: str,
    kind: AnyKind,
    body: bytes,
    idempotency_key: str | None,
    monitor: str | None = None,
) -> tuple[StoredJob, bool]:
    """The job, and whether the body alone decides its content."""
    body = inflate(body, backend.settings.max_body_bytes)
    earlier = inputs = digest = None
    if idempotency_key is not None:
        digest = content_hash([(kind.name + (monitor or "")).encode(), body])
        earlier = backend.jobs.made_with(owner, idempotency_key)
        inputs = inputs_of(backend, earlier.job) if earlier else None
    # The same bytes are the same request, whatever an upgrade has done to options and defaults.
    if earlier and inputs and inputs.body == digest:
        return backend.jobs.confirmed(earlier), False
    fields, tables = decode_body(body, kind.inline_fields)
    examples = inline_examples(kind, fields, tables)
    labels = JobFields.parse({"labels": fields.pop("labels", None)}).labels or {}
    fields |= {"monitor": monitor} if monitor else {}
    request = kind.request.parse(fields | {name: [] for name in tables})
    if earlier:
        same = is_same_request(backend, earlier.job, inputs, kind, request, tables)
        if not same or labels != earlier.job.labels:
            raise InvalidInput(KEY_REUSED)
        return backend.jobs.confirmed(earlier), False
    submission = prepare_submission(backend, owner, kind, request, tables)
    sources = {**submission.sources, **examples}
    submission = replace(submission, labels=labels, sources=sources, series=monitor)
    if submission.inputs:
        submission.inputs.body = digest
    self_contained = not (monitor or kind.dataset_ids(request))
    return backend.jobs.submit(owner, submission, idempotency_key), self_contained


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
    for name in () if kind.takes_any_rows else sorted(shapes):
        check_rows(name, shapes[name][0])
    samples = SubmittedSamples(tables, shapes)
    if kind.check_limits:
        kind.check_limits(request, samples, backend.settings.job_memory_bytes)
    content, inputs, blob = _package(kind, request, tables, stored)
    inputs.plan = kind.plan(request)
    lane, chunks = kind.lane(request, samples), sum(inputs.plan or ())
    ids = kind.dataset_ids(request)
    sources = {sample: dataset.name or ids[sample] for sample, dataset in stored.items()}
    return Submission(kind.name, content, lane, inputs, blob, chunks, sources=sources)


def _package(
    kind: AnyKind,
    request: Options,
    tables: Mapping[str, Table],
    stored: Mapping[str, StoredDataset],
) -> tuple[str, StoredInputs, list[Buffer]]:
    """A hash of the request's content, what a worker reads, and the inline samples as one blob."""
    options = options_of(request)
    records = {name: dataset.record for name, dataset in stored.items()}
    contents = {name: dataset.content for name, dataset in stored.items()}
    inputs = StoredInputs(msgspec.Raw(options), {}, records, contents)
    blob: list[Buffer] = []
    for name, table in tables.items():
        parts, begin = dump_table(table), sum(map(len, blob))
        contents[name] = content_hash(parts)
        end = begin + sum(map(len, parts))
        inputs.inline[name] = (begin, end)
        blob += [*parts, bytes(-end % ALIGNMENT)]
    return request_hash(kind, options, contents), inputs, blob

"""From a request body to a job: decode it, make the cheap checks, and choose its lane."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec

from edgecount.errors import InvalidInput
from edgecount.power.cost import draw_seconds
from edgecount.samples.gather import gather_pair
from edgecount.samples.stored import dump_table
from edgecount.samples.table import Table
from edgecount.samples.validate import as_distances, check_rows
from edgecount_schemas.jobs import JobKind
from edgecount_schemas.requests import (
    DATASET_FIELDS,
    INLINE_FIELDS,
    PowerRequest,
    SimulationRequest,
    TestRequest,
)
from edgecount_service.decoding import decode_body
from edgecount_worker.backend import Backend
from edgecount_worker.brokers.base import Lane
from edgecount_worker.datasets import StoredDataset
from edgecount_worker.ids import content_hash
from edgecount_worker.jobs import Inputs, Submission
from edgecount_worker.stores.base import Buffer

AnyRequest = TestRequest | PowerRequest | SimulationRequest
Shapes = Mapping[str, tuple[int, ...]]

REQUEST_TYPES: dict[JobKind, type[AnyRequest]] = {
    "test": TestRequest,
    "power": PowerRequest,
    "simulation": SimulationRequest,
}

QUICK_SECONDS = 1.0
ALIGNMENT = 64


def read_submission(backend: Backend, owner: str, kind: JobKind, body: bytes) -> Submission:
    model = REQUEST_TYPES[kind]
    fields, tables = decode_body(body, [n for n in INLINE_FIELDS if n in model.model_fields])
    request = model.parse(fields | {name: [] for name in tables})
    stored = {
        sample: backend.datasets.find(owner, dataset_id)
        for name, sample in DATASET_FIELDS.items()
        if (dataset_id := getattr(request, name, None)) is not None
    }
    shapes = {name: table.values.shape for name, table in tables.items()}
    shapes |= {name: (dataset.rows, dataset.columns) for name, dataset in stored.items()}
    for name in sorted(shapes):
        check_rows(name, shapes[name][0])
    submission = _package(kind, request, tables, stored)
    if isinstance(request, TestRequest):
        _check_test(request, tables, shapes)
        _check_memory(request, shapes, backend.settings.job_memory_bytes)
        return replace(submission, lane=_lane(request, shapes))
    if isinstance(request, SimulationRequest):
        from edgecount.power.chunks import Plan  # It imports scipy, which would slow start-up.

        return replace(submission, chunks=len(Plan(request)))
    return submission


def _package(
    kind: JobKind, request: AnyRequest, tables: dict[str, Table], stored: dict[str, StoredDataset]
) -> Submission:
    options = request.model_dump_json(exclude={*INLINE_FIELDS, *DATASET_FIELDS}).encode()
    inputs = Inputs(msgspec.Raw(options), {}, {name: one.record for name, one in stored.items()})
    contents = {name: dataset.content for name, dataset in stored.items()}
    blob: list[Buffer] = []
    for name, table in tables.items():
        parts, begin = dump_table(table), sum(map(len, blob))
        contents[name] = content_hash(parts)
        end = begin + sum(map(len, parts))
        inputs.inline[name] = (begin, end)
        blob += [*parts, bytes(-end % ALIGNMENT)]
    content = content_hash([kind.encode(), options, msgspec.json.encode(contents, order="sorted")])
    return Submission(kind, content, "long", inputs, blob)


def _check_test(request: TestRequest, tables: dict[str, Table], shapes: Shapes) -> None:
    """What needs no pass over the pooled rows. The worker finds the rest."""
    if "distances" in tables and request.n1 is not None:
        rows = len(as_distances(tables["distances"], request.n1))
        request.check_size(request.n1, rows - request.n1, None)
    elif "data" in shapes and request.group_column is None:
        raise InvalidInput("one table needs group_column, which says each row's sample")
    elif "x" in shapes:
        if len(tables) == 2:
            gather_pair(tables["x"], tables["y"], request)
        # How many columns remain is not known yet, and one is what every test can take.
        request.check_size(shapes["x"][0], shapes["y"][0], 1)


def _pooled_shape(shapes: Shapes) -> tuple[int, int]:
    return sum(shape[0] for shape in shapes.values()), max(shape[1] for shape in shapes.values())


def _check_memory(request: TestRequest, shapes: Shapes, limit: int) -> None:
    """Refuse a test whose points and edges alone would pass the limit, before a worker tries."""
    rows, columns = _pooled_shape(shapes)
    needed = rows * (8 * columns + 4 * (request.graph.k or 1))
    if needed > limit:
        raise InvalidInput(
            f"this test needs at least {needed / 1e6:,.0f} MB, and a job may use "
            f"{limit / 1e6:,.0f} MB; use a smaller k, or fewer rows or columns"
        )


def _lane(request: TestRequest, shapes: Shapes) -> Lane:
    rows, columns = _pooled_shape(shapes)
    seconds = draw_seconds([request], rows // 2, rows - rows // 2, columns, plain=True)
    return "quick" if seconds < QUICK_SECONDS else "long"

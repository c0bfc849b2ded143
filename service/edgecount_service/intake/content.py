"""What makes two requests the same: their kind, their options and what their samples hold."""

from collections.abc import Mapping

import msgspec

from edgecount.base.options import Options
from edgecount_schemas.requests import DATASET_FIELDS, INLINE_FIELDS
from edgecount_worker.kinds.base import AnyKind
from edgecount_worker.stores.ids import content_hash


def options_of(request: Options) -> bytes:
    """As JSON, with every default spelled out."""
    return request.model_dump_json(exclude={*INLINE_FIELDS, *DATASET_FIELDS}).encode()


def request_hash(kind: AnyKind, options: bytes, contents: Mapping[str, str]) -> str:
    hashes = msgspec.json.encode(contents, order="sorted")
    return content_hash([kind.name.encode(), options, hashes])

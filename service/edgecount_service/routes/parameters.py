"""Parameters that several routes take."""

from typing import Annotated

from fastapi import Header, Path, Query, Request, params
from fastapi.dependencies.utils import get_flat_params

from edgecount.base.errors import InvalidInput

MAX_WAIT_SECONDS = 3600

Id = Annotated[str, Path(description="The id from the reply that made it.")]
Wait = Annotated[
    float,
    Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the job to end."),
]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most to return.")]
Cursor = Annotated[
    float | None, Query(ge=0, allow_inf_nan=False, description="A page's `next_cursor`.")
]
LinkToken = Annotated[
    str | None,
    Query(description="Part of `report_url`. It opens this report alone, in place of the key."),
]
"""A route whose path ends in /report declares it. `Access` has checked it by then."""
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="Any unique text. Sending the request again with it returns the same job.",
    ),
]

_known_names: dict[str, list[str]] = {}
"""The query parameters of each route."""


async def refuse_unknown_parameters(request: Request) -> None:
    """Else a misspelt filter would pass for one that everything matches."""
    route = request.scope["route"]
    if not request.scope["query_string"] or route.body_field:  # A form's route has its own advice.
        return
    if route.name not in _known_names:
        fields = get_flat_params(route.dependant)
        _known_names[route.name] = [
            one.alias for one in fields if isinstance(one.field_info, params.Query)
        ]
    known = _known_names[route.name]
    if unknown := [name for name in request.query_params if name not in known]:
        raise InvalidInput(
            f"{unknown[0][:40]!r} is no parameter of this route, which takes "
            f"{', '.join(known) or 'none'}"
        )

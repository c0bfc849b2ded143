"""Parameters that several routes take."""

from typing import Annotated

from fastapi import Header, Path, Query

MAX_WAIT_SECONDS = 3600

Id = Annotated[str, Path(description="The id from the reply that made it.")]
Wait = Annotated[
    float,
    Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the job to end."),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="Any unique text. Sending the request again with it returns the same job.",
    ),
]

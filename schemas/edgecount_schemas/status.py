"""Replies about the service itself, and refusals."""

from typing import Literal

from edgecount_schemas.jobs import Reply


class Problem(Reply):
    """A refusal, as RFC 9457 describes it."""

    type: str
    """Always `about:blank`: the status tells the kinds of refusal apart."""
    title: str
    """The name of the HTTP status."""
    status: int
    """The HTTP status."""
    detail: str
    """The cause and the remedy."""
    request_id: str
    """Finds this request in the server's log."""


class Health(Reply):
    status: Literal["ok"]
    """Always `ok`."""


class Readiness(Reply):
    status: Literal["ready"]
    """Always `ready`. A server that is not ready answers 503."""
    mode: Literal["embedded", "distributed"]
    """`embedded` if the server runs its own workers, and `distributed` with Redis."""
    workers: int
    """Workers that are ready. With none, jobs are accepted and wait in the queue."""
    risks: list[str]
    """Settings of the store that could lose accepted jobs, and workers of another version."""

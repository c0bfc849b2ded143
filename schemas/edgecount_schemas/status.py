"""Replies about the service itself, and refusals."""

from typing import Literal

from edgecount_schemas.jobs import Reply


class Problem(Reply):
    """A refusal, as RFC 9457 describes it."""

    type: str
    title: str
    status: int
    detail: str
    """The cause and the remedy."""
    request_id: str
    """Finds this request in the server's log."""


class Health(Reply):
    status: Literal["ok"]


class Readiness(Reply):
    status: Literal["ready"]
    mode: Literal["embedded", "distributed"]
    workers: int
    """Workers that are ready. With none, jobs are accepted and wait in the queue."""
    risks: list[str]
    """Settings of the store that could lose accepted jobs, and workers of another version."""

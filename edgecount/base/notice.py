"""Something that the reader of a result should know."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Notice:
    code: str
    """A stable name for programs."""
    message: str
    """A sentence for people."""

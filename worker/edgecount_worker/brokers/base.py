"""What a broker offers. Its messages are hints: a lost or repeated one only costs time."""

from collections.abc import Callable, Iterator
from typing import Literal, Protocol

Lane = Literal["quick", "long"]
"""Each lane has its own queue and its own processes, so quick tests never wait for long jobs."""

LANES: tuple[Lane, ...] = ("quick", "long")


class Broker(Protocol):
    def send(self, lane: Lane, job_id: str) -> None:
        """Ask one worker to look at the job. This never fails."""

    def backlog(self, lane: Lane) -> int:
        """Messages that no worker has taken yet."""

    def consume(self, lane: Lane, handle: Callable[[str], None]) -> None:
        """Handle messages one at a time, until the connection is lost."""

    def announce(self, job_id: str) -> None:
        """Tell the servers that the job has ended. This never fails."""

    def announcements(self) -> Iterator[str]:
        """Wait for each announced job id, for ever."""

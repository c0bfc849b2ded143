"""What a broker offers. Its messages are hints: a lost or repeated one only costs time."""

from collections.abc import Callable, Iterator
from typing import Literal, Protocol

Lane = Literal["quick", "long"]
"""Each lane has its own queue and its own processes, so quick tests never wait for long jobs."""

LANES: tuple[Lane, ...] = ("quick", "long")


class Broker(Protocol):
    def send(self, lane: Lane, job_id: str) -> None:
        """Tell one worker that the job waits. This never fails."""

    def backlog(self, lane: Lane) -> int:
        """Messages that no worker has taken yet."""

    def check(self) -> None:
        """Raise `StoreRefuses` if messages could never be sent."""

    def consume(self, lane: Lane, handle: Callable[[str], None], ready: Callable[[], None]) -> None:
        """Call `ready`, then handle messages one at a time, until the connection is lost."""

    def announce(self, job_id: str) -> None:
        """Tell the servers that the job has ended. This never fails."""

    def announcements(self) -> Iterator[str]:
        """Wait for each announced job id, for ever."""

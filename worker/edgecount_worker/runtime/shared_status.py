"""What a consumer and its supervisor tell each other, through shared memory."""

import ctypes

from edgecount_worker.jobs.state import Claim
from edgecount_worker.stores.ids import ID_LENGTH


class SharedStatus(ctypes.Structure):
    """The consumer writes all fields but the last two."""

    _fields_ = (
        ("turn", ctypes.c_int64),  # Counts the pieces. It is 0 while the consumer is idle.
        ("job_id", ctypes.c_char * ID_LENGTH),
        ("owner", ctypes.c_char * ID_LENGTH),  # Set from just before a claim to the piece's end.
        ("attempt", ctypes.c_int64),
        ("started_at", ctypes.c_double),
        ("progress", ctypes.c_double),
        ("ready", ctypes.c_bool),
        ("stop_turn", ctypes.c_int64),  # The turn whose work is no longer wanted.
        ("draining", ctypes.c_bool),
    )

    def snapshot(self) -> "SharedStatus":
        """A copy that describes one turn, though the consumer may be moving on to the next."""
        while True:
            turn = self.turn
            copy = SharedStatus.from_buffer_copy(self)
            if turn == copy.turn == self.turn:
                return copy

    @property
    def claim(self) -> Claim:
        return Claim(self.job_id.decode(), self.attempt)

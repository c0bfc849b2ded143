"""A long loop of one job, cut into pieces that the job's workers take one by one."""

from collections.abc import Container

import msgspec


class Loop(msgspec.Struct):
    items: int
    size: int
    """Items in a piece, as the first worker to arrive has chosen."""
    tail: int = 0
    """So many of the last items go in short pieces, so that all workers finish together."""
    short: int = 1
    next_piece: int = 0
    held: dict[int, int] = {}
    """The attempt that took each piece that is under way. Other pieces before the next are done."""

    @property
    def pieces(self) -> int:
        return self._long_pieces + -(-self.tail // self.short)

    @property
    def _long_pieces(self) -> int:
        return -(-(self.items - self.tail) // self.size)

    @property
    def finished(self) -> int:
        return self.next_piece - len(self.held)

    def span(self, piece: int) -> range:
        if piece < self._long_pieces:
            return range(piece * self.size, min((piece + 1) * self.size, self.items - self.tail))
        begin = self.items - self.tail + (piece - self._long_pieces) * self.short
        return range(begin, min(begin + self.short, self.items))

    def afresh(self) -> "Loop":
        return Loop(self.items, self.size, self.tail, self.short)

    def free(self, attempts: Container[int]) -> list[int]:
        """Pieces whose worker is no longer among the `attempts`, then those not yet begun."""
        dropped = [piece for piece, attempt in self.held.items() if attempt not in attempts]
        return [*dropped, *range(self.next_piece, self.pieces)]

    def piece_of(self, attempt: int) -> int | None:
        return next((piece for piece, holder in self.held.items() if holder == attempt), None)

    def move_on(self, attempt: int, done: int | None, attempts: Container[int]) -> None:
        """Doing this twice is harmless, since the store's answer may be lost."""
        if done is not None:
            self.held.pop(done, None)
        if self.piece_of(attempt) is None and (free := self.free(attempts)):
            self.held[free[0]] = attempt
            self.next_piece = max(self.next_piece, free[0] + 1)

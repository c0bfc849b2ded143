"""One computation on several machines.

Every member of a team runs the whole computation on its own copy of the data, and since that is
deterministic, all come to the same long loops. There each does some of the items, and gets the
rest from the others. With no team, such a loop is `Work.map`.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Protocol

from numpy.typing import NDArray

from edgecount.work import Item, Work

Arrays = Sequence[NDArray[Any]]

Identity = Callable[[], Sequence[object]]
"""Gives all that a loop's outcomes depend on, as arrays and as values with an exact `repr`."""


class Team(Protocol):
    def expect(self, seconds: float) -> None:
        """Loops of about this long on one core lie ahead, so others may start to load the data."""

    def leads(self) -> bool:
        """Whether this member began the computation, and others are expected to join it."""

    def map(
        self,
        work: Work,
        function: Callable[[Item], Arrays],
        items: Sequence[Item],
        identity: Identity,
    ) -> list[Arrays]:
        """What `work.map` would give. Members share a loop only if they agree on its identity,
        and on the outcome of its first item."""

    def disband(self) -> None:
        """Return in one member, and raise `Cancelled` in the others."""


_team: ContextVar[Team | None] = ContextVar("team", default=None)


@contextmanager
def member_of(team: Team | None) -> Iterator[None]:
    """It holds for this thread alone, so a loop inside another's item is never shared."""
    before = _team.set(team)
    try:
        yield
    finally:
        _team.reset(before)


def shared_map(
    work: Work, function: Callable[[Item], Arrays], items: Sequence[Item], identity: Identity
) -> list[Arrays]:
    """`function` may run elsewhere, so only what it returns counts."""
    team = _team.get()
    if team is None:
        return work.map(function, items)
    with member_of(None):
        return team.map(work, function, items, identity)


def expect_loops(seconds: Callable[[], float]) -> None:
    if team := _team.get():
        team.expect(seconds())


def leads_a_team() -> bool:
    """If so, what it can do before a loop it should, since the others take the loop's items."""
    team = _team.get()
    return team is not None and team.leads()


def go_on_alone() -> None:
    """No loop that is worth sharing follows, so one member is enough for the rest."""
    if team := _team.get():
        team.disband()
        _team.set(None)

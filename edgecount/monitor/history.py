"""The part of a monitor that changes: the batches that it learned from, and its alarms."""

from dataclasses import dataclass, field, replace

import numpy as np

from edgecount.base.arrays import Floats, Singles
from edgecount.monitor.ranking import FEWEST_TO_RANK, Entry, Ranking
from edgecount.monitor.reference.sets import Sets
from edgecount.monitor.results import BatchResult

_REMEMBERED = 100
_SHORT_RUN = 3


@dataclass(frozen=True)
class History:
    entries: list[Entry]
    """Oldest first."""
    origin: Singles | None = None
    """The reference's own shares, until the batches are trusted to stand for it."""
    run: list[Entry] = field(default_factory=list)
    """The latest batches of the present run of alarms, whether or not they were learned from."""
    waiting: list[Entry] = field(default_factory=list)
    """Those that will be learned from if the run ends while it is short."""
    checked: int = 0
    alarm_since: int | None = None
    flawed: tuple[str, ...] = ()
    """Columns that the last batch lacked, or held in another type."""
    excused: tuple[str, ...] = ()
    """Such columns, once that is the accepted normal."""
    recent: list[tuple[str, BatchResult]] = field(default_factory=list)
    """By a hash of the batch, to know one that is sent again."""

    def entry(self, rows: int, shares: Floats) -> Entry:
        era = self.entries[-1].era if self.entries else 0
        return Entry(self.checked + 1, rows, shares.astype(np.float32), era)

    @property
    def present_era(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.era == self.entries[-1].era]

    @property
    def kept_last_out(self) -> bool:
        return bool(self.run) and all(entry.number != self.checked for entry in self.entries[-1:])

    def after(
        self, entry: Entry, result: BatchResult, fingerprint: str, window: int, *, waits: bool
    ) -> "History":
        entering, waiting, run = [entry] * result.entered_history, [], []
        if not result.alarm:
            entering += self.waiting
        else:
            run = [*self.run, *[entry] * bool(entry.rows)][-max(window // 2, 1) :]
            short = entry.number - (result.alarm_since or 0) < _SHORT_RUN
            waiting = [*self.waiting, *[entry] * waits] if short else []
        seen = [(fingerprint, replace(result, test=None))] if entry.rows else []
        return replace(
            self,
            entries=sorted([*self.entries, *entering], key=lambda one: one.number)[-window:],
            run=run,
            waiting=waiting,
            checked=entry.number,
            alarm_since=result.alarm_since,
            recent=[*self.recent, *seen][-_REMEMBERED:],
        )

    def accepted(self, window: int) -> "History":
        """The run of alarms gives the centre from now on. Older batches still show variation."""
        if not self.run:
            return replace(self, alarm_since=None)
        older = [entry for entry in self.entries if entry.number < self.run[0].number]
        era = 1 + (older[-1].era if older else 0)
        entries = [*older, *(entry._replace(era=era, on_arrival=0.0) for entry in self.run)]
        return History(
            entries[-window:], checked=self.checked, excused=self.flawed, recent=self.recent
        )

    def trusted_if_due(self, needed: int, sets: Sets) -> "History":
        """Batches that all differ from the reference in one way are a fault, and no baseline."""
        if self.origin is None or len(self.entries) < needed:
            return self
        if self.alarm_since and self._stray(self.entries[len(self.entries) // 2 :], sets):
            return self
        return replace(self, origin=None)

    def without_passed_fault(self, sets: Sets) -> "History":
        """A run of alarms has ended before the batches are trusted. Forget it if it was a fault."""
        run = [entry for entry in self.entries if entry.number >= (self.alarm_since or np.inf)]
        return replace(self, entries=self.entries[: -len(run)]) if self._stray(run, sets) else self

    def _stray(self, entries: list[Entry], sets: Sets) -> bool:
        """Whether they agree with each other far better than with the reference."""
        if self.origin is None or len(entries) < FEWEST_TO_RANK:
            return False
        rows = int(np.median([entry.rows for entry in entries]))
        return Ranking.of([*entries, Entry(0, rows, self.origin)], sets).is_far_out()

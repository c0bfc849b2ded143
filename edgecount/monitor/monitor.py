"""A monitor: a prepared reference, a history of batches, and the check of each new one."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import xxhash

from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.kernels.blas import one_blas_thread
from edgecount.monitor.batches import Batches, split
from edgecount.monitor.findings import Findings, columns_of
from edgecount.monitor.history import History
from edgecount.monitor.judgement import Judgement, by_flaws, by_rank, by_test
from edgecount.monitor.options import MonitorKeywords, MonitorOptions
from edgecount.monitor.ordinary import StandIn
from edgecount.monitor.ranking import FEWEST_TO_RANK, Entry, Ranking, far_out_ones
from edgecount.monitor.reference.reference import Reference, prepare
from edgecount.monitor.results import Baseline, BatchResult, Method, Unusual
from edgecount.monitor.storage import dump, load
from edgecount.tables.convert import as_table
from edgecount.tables.storage import dump_table
from edgecount.tables.table import MIN_ROWS, Table, quoted
from edgecount.work import Progress, Work

FEWEST_ROWS = 20


@dataclass(frozen=True)
class Prepared:
    """The part of a monitor that never changes."""

    options: MonitorOptions
    reference: Reference
    stand_in: StandIn | None
    notices: list[Notice]


class Monitor:
    """Alarm when a batch differs by more than batches usually do.

    The table holds past batches, told apart by `batch_column` or by `time_column` and
    `period`; or one plain reference. The options are those of `MonitorOptions`.

    >>> rows = np.random.default_rng(0).normal(size=(3200, 2))
    >>> past = {"day": np.arange(3000) // 100, "a": rows[:3000, 0], "b": rows[:3000, 1]}
    >>> monitor = Monitor(past, batch_column="day")
    >>> monitor.check({"a": rows[3000:3100, 0], "b": rows[3000:3100, 1]}).alarm
    False
    >>> monitor.check({"a": rows[3100:, 0], "b": rows[3100:, 1].round()}).columns
    ['b']
    """

    prepared: Prepared
    history: History

    def __init__(
        self,
        table: Any,
        /,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
        **options: Unpack[MonitorKeywords],
    ) -> None:
        chosen = MonitorOptions.parse(options)
        batches = split(as_table(table, "history"), chosen)
        self.prepared, self.history = begin(batches, chosen, Work.start(threads, progress))

    @classmethod
    def of(cls, prepared: Prepared, history: History) -> Self:
        monitor = cls.__new__(cls)
        monitor.prepared, monitor.history = prepared, history
        return monitor

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls.of(*load(Path(path).read_bytes(), tuple[Prepared, History]))

    def save(self, path: str | PathLike[str]) -> None:
        """The file is replaced in one step, so a crash leaves the old one whole."""
        draft = Path(f"{Path(path)}.part")
        draft.write_bytes(dump((self.prepared, self.history)))
        draft.replace(path)

    @property
    def baseline(self) -> Baseline:
        options, columns = self.prepared.options, self.prepared.reference.columns
        return Baseline(
            self._method,
            len(self.history.entries),
            options.batches_needed,
            columns.compared,
            columns.left_out,
            [*self.prepared.notices, *self._why_not_learned()],
        )

    def accept(self) -> None:
        """Take the present run of alarms as the new normal."""
        self.history = self.history.accepted(self.prepared.options.batches_kept)

    @one_blas_thread()
    def check(
        self,
        batch: Any,
        name: str | None = None,
        *,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> BatchResult:
        """Judge the next batch, and learn from it unless it is far out of the ordinary.

        The same rows under the same name are a retry, which gets the first result again.
        """
        table = as_table(batch, "batch")
        fingerprint = _fingerprint(table)
        equal = [result for seen, result in self.history.recent if seen == fingerprint]
        for result in equal:
            if result.name == name:
                message = f"This is the result that these rows got as batch {result.number}."
                return replace(result, warnings=[*result.warnings, Notice("sent_again", message)])
        return self._check_new(table, name, fingerprint, equal, Work.start(threads, progress))

    def _check_new(
        self, table: Table, name: str | None, fingerprint: str, equal: list[BatchResult], work: Work
    ) -> BatchResult:
        options, reference, before = self.prepared.options, self.prepared.reference, self.history
        cells = reference.columns.read(table)
        measures = reference.measure(cells, work.part(0, 0.2))
        entry = before.entry(len(table), reference.sets.shares(measures))
        flaws = {name: flaw for name, flaw in cells.flaws.items() if name not in before.excused}
        findings = Findings(
            reference.sets, table, replace(cells, flaws=flaws), measures, entry, before.present_era
        )
        ranking = None
        if len(before.entries) >= FEWEST_TO_RANK:
            ranking = Ranking.of([*before.entries, entry], reference.sets)
        judged = self._judge(findings, ranking, _copied(table, equal), work.part(0.2, 1))
        rolls = options.history == "rolling"
        result = BatchResult(
            alarm=judged.alarm,
            verdict=judged.verdict,
            p_value=judged.p_value,
            summary=judged.summary(len(before.entries)),
            columns=columns_of(judged.unusual),
            unusual=judged.unusual,
            method=self._method,
            score=judged.score,
            number=entry.number,
            name=name,
            rows=entry.rows,
            history_batches=len(before.entries),
            entered_history=rolls and judged.learnable,
            alarm_since=(before.alarm_since or entry.number) if judged.alarm else None,
            warnings=[*self._why_not_learned(), *_added(cells.added)],
            test=judged.test,
        )
        if ranking and result.method == "learned":
            entry = entry._replace(on_arrival=ranking.own)
        history = before if result.alarm else before.without_passed_fault(reference.sets)
        history = replace(history, flawed=tuple(cells.flaws)) if len(table) else history
        history = history.after(
            entry, result, fingerprint, options.batches_kept, waits=rolls and judged.waits
        )
        self.history = history.trusted_if_due(options.batches_needed, reference.sets)
        return result

    @property
    def _method(self) -> Method:
        enough = len(self.history.entries) >= self.prepared.options.batches_needed
        return "learned" if enough and self.history.origin is None else "test"

    def _judge(
        self, findings: Findings, ranking: Ranking | None, copied: list[Unusual], work: Work
    ) -> Judgement:
        options, rows, learned = self.prepared.options, findings.own.rows, self._method == "learned"
        if rows < (1 if learned else MIN_ROWS):
            return by_flaws(
                [Unusual(f"the batch has {'only one row' if rows else 'no rows'}", [], rows)]
            )
        flaws = copied + _flaws(findings, len(self.prepared.reference.columns.names))
        if ranking and learned:
            judged = by_rank(findings, ranking, options.alpha, again=self.history.kept_last_out)
            return by_flaws(flaws, judged) if flaws else judged
        if flaws:
            return by_flaws(flaws)
        assert self.prepared.stand_in is not None
        return by_test(
            findings,
            ranking,
            self.prepared.stand_in.test(findings.batch, findings.cells, options, work),
        )

    def _why_not_learned(self) -> list[Notice]:
        options, held = self.prepared.options, len(self.history.entries)
        if self._method == "learned":
            return []
        if held >= options.batches_needed:
            message = (
                "The latest batches agree with each other but not with the reference, so the "
                "ordinary test stays in use. If they are right, accept them as the new normal."
            )
            return [Notice("reference_differs", message)]
        message = (
            f"The history has {held} batch{'es' * (held != 1)}, and alpha = {options.alpha:g} "
            f"needs {options.batches_needed}, so the ordinary test is used"
            f"{' until it has them' * (options.history == 'rolling')}. It does not allow for "
            "ordinary variation between batches"
            f"{'; a margin says how much of that to ignore' * (options.margin is None)}."
        )
        return [Notice("history_too_short", message)]


@one_blas_thread()
def begin(batches: Batches, options: MonitorOptions, work: Work) -> tuple[Prepared, History]:
    batches = batches.take(slice(-options.batches_kept, None))
    sizes = [len(rows) for rows in batches.rows]
    if sum(sizes) < FEWEST_ROWS or np.median(sizes) < MIN_ROWS:
        raise InvalidInput(
            f"the history has {sum(sizes):,} rows in {len(sizes):,} batch(es); a monitor needs "
            f"{FEWEST_ROWS} rows, and {MIN_ROWS} in most batches. Give more rows or longer batches"
        )
    reference, shares = prepare(batches, options, work)
    single = shares.astype(np.float32)
    entries = [Entry(0, rows, own) for rows, own in zip(sizes, single, strict=True)]
    notices = batches.notices.copy()
    if (spare := len(entries) - options.batches_needed) < 0:
        prepared = Prepared(options, reference, StandIn.of(batches, reference.columns), notices)
        return prepared, History(entries * (batches.position is not None), single.mean(axis=0))
    if far_out := far_out_ones(entries, reference.sets, spare):
        names = quoted(*(batches.names[k] for k in far_out))
        message = f"Batches too unusual to learn from were left out: {names}."
        notices.append(Notice("batches_left_out", message))
    kept = [entry for k, entry in enumerate(entries) if k not in far_out]
    return Prepared(options, reference, None, notices), History(kept)


def _flaws(findings: Findings, watched: int) -> list[Unusual]:
    flaws, width = findings.cells.flaws, findings.batch.values.shape[1]
    if len(flaws) == watched > 1:
        return [
            Unusual(f"the batch's {width:,} column(s) match none of the {watched:,} watched", [])
        ]
    return [Unusual(flaw, [name]) for name, flaw in flaws.items()]


def _added(names: list[str]) -> list[Notice]:
    message = f"The history has no column {quoted(*names)}, so it is not watched."
    return [Notice("columns_added", message)] if names else []


def _fingerprint(table: Table) -> str:
    digest = xxhash.xxh3_128()
    for piece in dump_table(Table(table.values.copy("F"), table.header)):
        digest.update(piece)
    return digest.hexdigest()


def _copied(table: Table, equal: list[BatchResult]) -> list[Unusual]:
    """A feed that is stuck sends its last batch again. A few coarse rows can repeat by chance."""
    if not equal or len(np.unique(np.nan_to_num(table.values), axis=0)) < FEWEST_ROWS:
        return []
    return [Unusual(f"the batch has the very same rows as batch {equal[0].number}", [])]

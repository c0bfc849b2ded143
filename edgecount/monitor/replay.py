"""Go through a table's batches as a monitor would have, to find when it changed."""

import time
from collections.abc import Iterable
from typing import Any, Unpack

from edgecount.base.errors import InvalidInput
from edgecount.monitor.batches import split
from edgecount.monitor.monitor import Monitor, begin
from edgecount.monitor.options import MonitorKeywords, MonitorOptions
from edgecount.monitor.results import BatchSummary, Replay
from edgecount.tables.convert import as_table
from edgecount.work import Progress, Work


def replay(
    table: Any,
    batches: Iterable[tuple[str, Any]] | None = None,
    *,
    learn: int | None = None,
    accept_after: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[MonitorKeywords],
) -> Replay:
    """Learn from the table's first batches, and check each later one in turn.

    `learn` is how many to learn from: by default half, up to the window. Given named `batches`, the
    whole table is the history, and those are checked. A run of `accept_after` alarms is taken as
    the new normal, so that a later change shows too. The options are those of `MonitorOptions`.
    """
    chosen, work = MonitorOptions.parse(options), Work.start(threads, progress)
    if min(learn if learn is not None else 1, accept_after if accept_after is not None else 1) < 1:
        raise InvalidInput("learn and accept_after must be at least 1")
    every = split(as_table(table, "history"), chosen)
    if batches is None:
        learn = learn or _batches_to_learn(len(every), chosen)
        if learn >= len(every):
            raise InvalidInput(
                f"the table has {len(every):,} batch(es), which leaves none to check; cut it with "
                "batch_column, or with time_column and a shorter period"
            )
        later = every.take(slice(learn, None))
        batches = zip(later.names, map(later.table_of, later.rows), strict=True)
    first, to_check = every.take(slice(learn)), len(every) - (learn or len(every))
    monitor = Monitor.of(*begin(first, chosen, work.part(0, 0.1)))
    baseline, log = monitor.baseline, []
    for name, batch in batches:
        result = monitor.check(batch, name, threads=work.threads)
        accepts = result.alarm_since == result.number + 1 - (accept_after or 0)
        if accepts:
            monitor.accept()
        log.append(BatchSummary.of(result, time.time(), accepted=accepts))
        work.part(0.1, 1).report(len(log) / max(to_check, len(log)))
    names = first.names[-chosen.batches_kept :]
    return Replay((names[0], names[-1]), baseline, log)


def _batches_to_learn(count: int, options: MonitorOptions) -> int:
    half = max(min(count // 2, options.batches_kept), 1)
    return max(half, options.batches_needed) if count > options.batches_needed else half

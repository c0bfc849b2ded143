"""False alarms and caught faults on real streams. Arguments: the streams, or all of them.

Each stream's first 56 batches are the history, and every later one is checked with nothing
accepted. From four points of that run, each fault is planted in the next ten batches: in each
alone, and in all of them in a row.
"""

import copy
import sys

import numpy as np

from benchmarks.harness import print_header, print_row
from benchmarks.monitoring.streams import HISTORY, STREAMS, Stream
from edgecount import Monitor
from edgecount.tables.convert import as_table

STARTS, DAYS = 4, 10


def ordinary_run(stream: Stream) -> tuple[dict[int, Monitor], list[bool]]:
    """The monitor as each batch found it, and whether that batch alarmed."""
    monitor, before, alarms = Monitor(stream.history, batch_column="batch"), {}, []
    for day in range(HISTORY, len(stream.batches)):
        before[day] = copy.copy(monitor)
        alarms.append(monitor.check(stream.batches[day]).alarm)
    return before, alarms


def measure(name: str) -> None:
    stream, random = STREAMS[name](), np.random.default_rng(0)
    before, alarms = ordinary_run(stream)
    rows = int(np.median([len(batch) for batch in stream.batches]))
    print(f"\n{name}: {sum(alarms)} of {len(alarms)} ordinary batches of about {rows} rows alarm")
    print_header("fault", "caught", "right column first", "days of ten that alarm")
    for title, fault in stream.faults.items():
        alone, lasting = [], []
        for start in np.linspace(HISTORY, len(stream.batches) - DAYS - 1, STARTS).astype(int):
            monitor = copy.copy(before[start])
            for day in range(start, start + DAYS):
                batch = as_table(fault.plant(stream.batches[day], random), "batch")
                alone.append(copy.copy(before[day]).check(batch))
                lasting.append(monitor.check(batch).alarm)
        named = np.mean([result.columns[:1] == [fault.column] for result in alone])
        caught = np.mean([result.alarm for result in alone])
        print_row(
            title,
            f"{caught:.0%}",
            f"{named:.0%}" if fault.column else "",
            f"{np.mean(lasting):.0%}",
        )


def main() -> None:
    for name in sys.argv[1:] or STREAMS:
        measure(name)

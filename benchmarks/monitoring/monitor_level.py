"""How often exchangeable batches alarm, at alpha = 0.05. Each monitor checks 50 batches."""

from collections.abc import Callable

import numpy as np

from benchmarks.harness import print_header, print_row
from benchmarks.monitoring.streams import flights
from edgecount import Monitor
from edgecount.tables.convert import as_table
from edgecount.tables.table import Column, Table

MONITORS, BATCHES = 12, 50
Draw = Callable[[np.random.Generator], Table]


def cases() -> dict[str, Draw]:
    stream = flights()
    pooled = as_table(stream.history.drop(columns="batch"), "flights")

    def wandering(random: np.random.Generator) -> Table:
        return Table(random.normal(0.1 * random.standard_t(3, 5), size=(200, 5)))

    def of_flights(random: np.random.Generator) -> Table:
        rows = random.integers(len(pooled), size=int(random.lognormal(5.3, 0.7)))
        return Table(pooled.values[rows], pooled.header)

    return {
        "normal, 200 x 5": lambda random: Table(random.normal(size=(200, 5))),
        "means that wander with heavy tails": wandering,
        "three flags, 40 rows": lambda random: Table(1.0 * (random.random((40, 3)) < 0.2)),
        "normal, 60 x 200": lambda random: Table(random.normal(size=(60, 200))),
        "random flights, 50 to 800 rows": of_flights,
    }


def false_alarms(draw: Draw, batches: int, seed: int) -> int:
    random = np.random.default_rng(seed)
    past = [draw(random) for _ in range(batches)]
    numbers = np.repeat(np.arange(batches), list(map(len, past)))
    values = np.column_stack([np.concatenate([one.values for one in past]), numbers])
    monitor = Monitor(Table(values, (*past[0].columns, Column("batch"))), batch_column="batch")
    return sum(monitor.check(draw(random)).alarm for _ in range(BATCHES))


def main() -> None:
    print_header("batches", "history of 19", "history of 56")
    for name, draw in cases().items():
        counts = (
            sum(false_alarms(draw, size, seed) for seed in range(MONITORS)) for size in (19, 56)
        )
        print_row(name, *(f"{count / MONITORS / BATCHES:.1%}" for count in counts))

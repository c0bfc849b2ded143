"""What the rest of the project may know of a statistic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from edgecount.calibration.procedure import Procedure
    from edgecount.statistics.edge.formulas import EdgeStatistic
    from edgecount.statistics.ground import Ground
    from edgecount.statistics.options import TestOptions
    from edgecount.work import Work

ProcedureMaker = Callable[["Ground", "TestOptions", "Work"], "Procedure"]

LOOKUP_SECONDS = 2e-4
"""An exact law is looked up one labelling at a time."""


class Workload(NamedTuple):
    n1: int
    n2: int
    columns: int
    k: int
    observed: int
    """Labellings that each get a p-value."""
    relabellings: int

    @property
    def rows(self) -> int:
        return self.n1 + self.n2

    @property
    def labellings(self) -> int:
        return self.observed + self.relabellings

    @property
    def drawing_seconds(self) -> float:
        return 8e-9 * self.rows * self.observed


@dataclass(frozen=True, kw_only=True)
class StatisticKind:
    name: str
    procedure: ProcedureMaker
    """It imports its code when it is called."""
    seconds: Callable[[Workload], float]
    """Roughly, on one core, once the graph is built."""
    size_problem: Callable[[Workload], str | None] = lambda load: None
    """What the statistic needs and this size lacks, worded to follow its name."""
    uses_graph: bool = False
    needs_directed_graph: bool = False
    needs_uneven_degrees: bool = False
    has_formula: bool = True
    """Whether it has an asymptotic law."""
    one_sided: bool = False
    """True if it looks on one side of its null mean only, and so can be biased."""
    edge: "EdgeStatistic | None" = None
    """Its formula, if it is a function of the edge counts R1 and R2."""
    sees: Literal["shift", "spread"] | None = None
    """The one kind of difference that it mostly responds to."""

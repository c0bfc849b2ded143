"""Every statistic. The options, the API's schema, the limits and the costs all read this."""

from typing import TYPE_CHECKING, Literal

from edgecount.statistics.adaptive.kind import ADAPTIVE
from edgecount.statistics.classical.kinds import CLASSICAL_KINDS
from edgecount.statistics.edge.kinds import EDGE_KINDS

STATISTICS = {kind.name: kind for kind in (ADAPTIVE, *EDGE_KINDS, *CLASSICAL_KINDS)}

if TYPE_CHECKING:
    StatisticName = str
else:
    StatisticName = Literal[tuple(STATISTICS)]

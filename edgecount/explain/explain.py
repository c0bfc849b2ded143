"""Turn a test's result into an account of how the samples differ."""

from edgecount.explain.results import Explanation
from edgecount.graphs.graph import Graph
from edgecount.options import TestOptions
from edgecount.results import TestResult
from edgecount.samples.pooled import Pooled
from edgecount.work import Work


def explain(
    pooled: Pooled, graph: Graph | None, result: TestResult, options: TestOptions, work: Work
) -> Explanation:
    return Explanation()

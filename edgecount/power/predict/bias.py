"""Warn when a test rejects less often under the model than with no difference at all."""

from edgecount.base.notice import Notice
from edgecount.power.names import name_test
from edgecount.power.predict.estimate import estimate_power
from edgecount.power.results import Limit
from edgecount.power.simulate.tally import Estimate
from edgecount.power.spec import PowerSpec, Scenario, too_few_labellings
from edgecount.power.theory.thresholds import CRITICAL_DIMENSION
from edgecount.statistics.options import TestOptions
from edgecount.work import Work


def bias_warnings(
    spec: PowerSpec, scenario: Scenario, estimate: Estimate, limit: Limit, work: Work
) -> list[Notice]:
    test = spec.test
    if too_few_labellings(test, scenario.n1, scenario.n2) and estimate.power == 0:
        message = (
            "There are too few ways to relabel samples of these sizes for any p-value to reach "
            f"alpha = {test.alpha:g}. More rows are needed."
        )
        return [Notice("too_few_rows", message)]
    below = estimate.high < test.alpha
    bad = limit.direction == "bad" and scenario.model.dimension >= CRITICAL_DIMENSION
    if not (bad or (below and limit.separation > 1e-12)):
        return []
    name, other = name_test(test), _other_test(test)
    precision = max(spec.wanted_precision, 0.05)
    rival = estimate_power(scenario, [other], precision, spec.seed, work)[0].estimate
    if not bad and rival.power <= test.alpha:
        return []  # A p-value that is too coarse to reach alpha holds back every statistic.
    remedy = (
        f"Statistic '{other.chosen_statistic}' looks both ways and has no such bias: its "
        f"power here is {rival.power:.2f}."
    )
    if estimate.power < test.alpha:
        cause = (
            f"The test ({name}) is biased against this difference: it rejects {estimate.power:.1%} "
            f"of the time, less often than the {100 * test.alpha:g}% with no difference at all."
        )
    else:
        cause = (
            f"The test ({name}) is biased against smaller differences in this direction: for "
            "them its power falls below alpha, and more rows can make it worse."
        )
    return [Notice("biased_test", f"{cause} {remedy}")]


def _other_test(test: TestOptions) -> TestOptions:
    """The same graph under `max`, or else the default graph."""
    if test.statistic_kind.uses_graph and test.graph_kind.scales and test.chosen_statistic != "max":
        return test.model_copy(update={"statistic": "max"})
    return TestOptions(alpha=test.alpha, scale=test.scale, metric=test.metric, statistic="max")

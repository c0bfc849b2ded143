"""Whether a batch alarms: by its rank in the history, by the ordinary test, or by a plain flaw."""

from dataclasses import dataclass, replace
from typing import Literal

from edgecount.monitor.findings import LISTED, Findings
from edgecount.monitor.ordinary import unusual_in
from edgecount.monitor.ranking import Ranking
from edgecount.monitor.results import Unusual
from edgecount.results import TestResult

_TINY = 4
"""While sizes cannot be ranked, a batch alarms if each earlier one had so many times its rows."""
_FEWEST_SIZES = 3


@dataclass(frozen=True)
class Judgement:
    alarm: bool
    p_value: float
    unusual: list[Unusual]
    learnable: bool
    score: float | None = None
    test: TestResult | None = None
    waits: bool = False
    """Whether it can be learned from later, if its run of alarms turns out to be short."""

    @property
    def verdict(self) -> Literal["alarm", "no_alarm", "inconclusive"]:
        if self.alarm:
            return "alarm"
        return "inconclusive" if self.test and self.test.verdict == "inconclusive" else "no_alarm"

    def summary(self, batches: int) -> str:
        if self.test and self.test.explanation:
            size = "".join(f": {one.description}" for one in self.unusual[:1] if one.usual)
            return (
                f"{'Alarm' if self.alarm else 'No alarm'}{size}. The ordinary test compared the "
                f"reference (x) with the batch (y). {self.test.explanation.summary}"
            )
        p_value = f"(p = {self.p_value:.2g})"
        if not self.alarm:
            return f"No alarm: it does not stand out from {batches} earlier batches {p_value}."
        more = len(self.unusual) - 1
        others = f" {more} more finding{' is' if more == 1 else 's are'} listed." * bool(more)
        return f"Alarm{f' {p_value}' * bool(self.p_value)}: {self.unusual[0].description}.{others}"


def by_flaws(flaws: list[Unusual], besides: Judgement | None = None) -> Judgement:
    """No ordinary batch has one, so the p-value is 0."""
    return Judgement(True, 0.0, [*flaws, *(besides.unusual if besides else ())][:LISTED], False)


def by_rank(findings: Findings, ranking: Ranking, alpha: float, *, again: bool) -> Judgement:
    threshold = ranking.threshold(alpha)
    judged = Judgement(False, ranking.p_value, [], True, ranking.own / threshold)
    if ranking.p_value > alpha:
        return judged
    unusual, far_out = findings.listed(ranking, threshold), ranking.is_far_out(again=again)
    return replace(
        judged,
        alarm=True,
        unusual=unusual,
        learnable=not far_out,
        waits=far_out and ranking.is_only_odd,
    )


def by_test(findings: Findings, ranking: Ranking | None, test: TestResult) -> Judgement:
    sizes = [entry.rows for entry in findings.usual]
    tiny = len(sizes) >= _FEWEST_SIZES and _TINY * findings.own.rows < min(sizes)
    unusual = [*([findings.size()] if tiny else []), *unusual_in(test)]
    alarm = tiny or test.verdict == "different"
    far_out = tiny or (alarm and ranking is not None and ranking.is_far_out())
    return Judgement(alarm, test.p_value, unusual[:LISTED], not far_out, test=test)

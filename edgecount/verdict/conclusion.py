"""Run every trial of a design, and conclude from them all."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgecount.base.errors import InvalidInput
from edgecount.base.notice import Notice
from edgecount.calibration.multiplicity import holm
from edgecount.design.readings import Reading, Trial
from edgecount.graphs.cache import Cache
from edgecount.graphs.source import Sources
from edgecount.points.pool import Pooler
from edgecount.points.pooled import Pooled
from edgecount.verdict.finding import Ahead, Finding, Outcome, run_briefly, run_test
from edgecount.verdict.options import VerdictOptions
from edgecount.verdict.pairwise import pair_options, run_pairs
from edgecount.verdict.results import Comparison, Inconclusive, ReadingResult, Verdict
from edgecount.verdict.rule import Evidence, rule
from edgecount.work import Work

_FEWEST_OWN_ROWS = 5


@dataclass(frozen=True)
class Run:
    """A trial and what it found."""

    trial: Trial
    pooled: Pooled
    finding: Finding
    pairs: list[Outcome]
    """Empty for two samples."""


@dataclass(frozen=True)
class Conclusion:
    verdict: Verdict
    evidence: Evidence
    inconclusive: Inconclusive | None
    reading: Reading
    """The one whose p-value is reported."""
    run: Run
    """Its trial with the strongest evidence."""
    cautious_run: Run
    """The first trial of the first reading."""
    readings: list[ReadingResult]
    pairwise: list[Comparison] | None

    @property
    def warnings(self) -> list[Notice]:
        why = self.inconclusive
        too_few = [Notice(why.reason, why.message)] if why and why.reason == "too_few_rows" else []
        return [*self.run.finding.warnings, *too_few]


def conclude(
    pooler: Pooler,
    options: VerdictOptions,
    work: Work,
    cache: Cache | None,
    ahead: Ahead | None = None,
) -> Conclusion:
    readings, alpha = pooler.design.readings, options.alpha
    sources = Sources(cache)
    count, done = sum(len(reading.trials) for reading in readings), itertools.count()

    def run(trial: Trial) -> Run:
        place = next(done)
        part = work.part(place / count, (place + 1) / count)
        return _run(pooler, trial, options, part, sources, ahead if count == 1 else None)

    runs = [list(map(run, reading.trials)) for reading in readings]
    found = [_joined(own, [one.finding for one in own]) for own in runs]
    evidence = _confirmed(readings, found)
    if runs[0][0].pairs:  # the gap of several groups is the largest of their pairs'
        gaps = [_gap([pair for one in own for pair in one.pairs]) for own in runs]
        evidence = [one._replace(gap=gap) for one, gap in zip(evidence, gaps, strict=True)]
    verdict, chosen, inconclusive = rule(readings, evidence, alpha, options.margin)
    if verdict == "no_difference_found" and (why := _hidden(pooler, options, work.part(1, 1))):
        verdict, inconclusive = "inconclusive", why
    if readings[chosen].confirms_only and inconclusive is None and options.margin is None:
        chosen = int(np.argmax([one.p_value for one in found]))  # whose p-value it carries
    results = [
        ReadingResult(
            reading.assumes,
            one.p_value,
            one.p_value <= alpha,
            reading.options,
            list(one.gap) if one.gap else None,
        )
        for reading, one in zip(readings, evidence, strict=True)
    ]
    return Conclusion(
        verdict=verdict,
        evidence=evidence[chosen],
        inconclusive=inconclusive,
        reading=readings[chosen],
        run=min(runs[chosen], key=lambda one: one.finding.p_value / one.trial.share),
        cautious_run=runs[0][0],
        readings=results if len(results) > 1 else [],
        pairwise=_compare_pairs(readings, runs, evidence, options) if runs[0][0].pairs else None,
    )


def _hidden(pooler: Pooler, options: VerdictOptions, work: Work) -> Inconclusive | None:
    """Whether rows that are in several samples hide a difference between the others."""
    shared, trial = pooler.shared_rows, pooler.design.readings[0].trials[0]
    if shared.own is None or trial.grouping.dependence is not None:
        return None
    rest = pooler.pooled(trial).take(shared.own)
    if np.bincount(rest.group_of_row, minlength=len(rest.group_names)).min() < _FEWEST_OWN_ROWS:
        return None
    try:
        [outcome] = run_briefly([rest], options, work, None)
    except InvalidInput:  # too few rows for the options
        return None
    if outcome.p_value > options.alpha:
        return None
    message = (
        f"{shared.shared:,} rows are in more than one sample. With them no difference is found, "
        f"but the other rows differ ({Evidence(outcome.p_value, outcome.least_p).p_text}). Remove "
        "the shared rows to test the rest, or set a margin to ask how much of the whole differs."
    )
    return Inconclusive("shared_rows", message)


def _run(
    pooler: Pooler,
    trial: Trial,
    options: VerdictOptions,
    work: Work,
    sources: Sources,
    ahead: Ahead | None,
) -> Run:
    pooled = pooler.pooled(trial)
    if len(pooled.group_names) == 2:
        return Run(trial, pooled, run_test(pooled, options, work, sources, ahead), [])
    pair_options(options, len(pooled.group_names))  # refuse before any work is done
    overall = run_test(pooled, options, work.part(0, 0.3), sources, ahead)
    return Run(trial, pooled, overall, run_pairs(pooled, options, work.part(0.3, 1), sources.cache))


def _joined(runs: Sequence[Run], findings: Sequence[Outcome]) -> Evidence:
    """Weighted Bonferroni over a reading's trials."""
    both = np.array([(one.p_value, one.least_p) for one in findings])
    shares = np.array([[run.trial.share] for run in runs])
    p_value, least_p = np.minimum((both / shares).min(axis=0), 1).tolist()
    return Evidence(p_value, least_p, _gap(findings))


def _gap(findings: Sequence[Outcome]) -> tuple[float, float] | None:
    gaps = [one.effect.gap_interval for one in findings if one.effect and one.effect.gap_interval]
    return (max(low for low, _ in gaps), max(high for _, high in gaps)) if gaps else None


def _confirmed(readings: Sequence[Reading], evidence: list[Evidence]) -> list[Evidence]:
    weakest = max(one.p_value for one in evidence)
    return [
        one._replace(p_value=weakest) if reading.confirms_only else one
        for reading, one in zip(readings, evidence, strict=True)
    ]


def _compare_pairs(
    readings: Sequence[Reading],
    runs: list[list[Run]],
    overall: list[Evidence],
    options: VerdictOptions,
) -> list[Comparison]:
    """Holm's method within each reading, and then the rule for each pair."""
    pairs = list(itertools.combinations(runs[0][0].pooled.group_names, 2))
    by_pair = [
        _confirmed(readings, [_joined(of, [run.pairs[k] for run in of]) for of in runs])
        for k in range(len(pairs))
    ]
    own = list(zip(*by_pair, strict=True))
    adjusted, alpha = [], options.alpha
    for each, whole in zip(own, overall, strict=True):
        p_values = holm(np.array([one.p_value for one in each])).clip(whole.p_value, 1)
        rivals = max(int(np.count_nonzero(p_values > alpha)), 1)
        least = np.array([one.least_p * rivals for one in each]).clip(whole.least_p, 1)
        adjusted.append(
            list(map(Evidence, p_values.tolist(), least.tolist(), [one.gap for one in each]))
        )
    comparisons = []
    for k, (x, y) in enumerate(pairs):
        verdict, chosen, why = rule(readings, [each[k] for each in adjusted], alpha, options.margin)
        p_values_of_pair = own[chosen][k].p_value, adjusted[chosen][k].p_value
        effect = runs[chosen][0].pairs[k].effect
        comparisons.append(
            Comparison(x, y, *p_values_of_pair, p_values_of_pair[1] <= alpha, effect, verdict, why)
        )
    return comparisons

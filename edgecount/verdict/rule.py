"""From the p-values of a design's readings to a verdict, and the words for having none."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from edgecount.design.readings import Reading
from edgecount.design.summary import Settling
from edgecount.tables.table import quoted
from edgecount.verdict.results import Inconclusive, Verdict


class Evidence(NamedTuple):
    """Of one reading."""

    p_value: float
    least_p: float


class Ruling(NamedTuple):
    verdict: Verdict
    reading: int
    """The one whose p-value is reported."""
    inconclusive: Inconclusive | None = None


def rule(readings: Sequence[Reading], evidence: Sequence[Evidence], alpha: float) -> Ruling:
    """`different` needs every reading to reject, so it errs no more often than the right one."""
    rejects = [one.p_value <= alpha for one in evidence]
    weakest = max(range(len(evidence)), key=lambda k: evidence[k].p_value)
    if all(rejects):
        return Ruling("different", weakest)
    if any(rejects):
        message = _disagreement(readings, evidence, alpha)
        return Ruling("inconclusive", weakest, Inconclusive("readings_disagree", message))
    for k, one in enumerate(evidence):
        if one.least_p > alpha:
            message = _too_few(readings, k, one.least_p, alpha)
            return Ruling("inconclusive", k, Inconclusive("too_few_rows", message))
    return Ruling("no_difference_found", 0)


def _disagreement(readings: Sequence[Reading], evidence: Sequence[Evidence], alpha: float) -> str:
    sentences = ["The answer turns on something that the data cannot settle."]
    for reading, one in zip(readings, evidence, strict=True):
        outcome = "the samples differ" if one.p_value <= alpha else "no difference is found"
        if one.least_p > alpha:
            outcome = "there are too few independent rows to tell"
        sentences.append(
            f"If {reading.assumes}, {outcome} (p = {one.p_value:.3g}); if so, set "
            f"{spelled(reading.options)}."
        )
    return " ".join(sentences)


def _too_few(readings: Sequence[Reading], which: int, least_p: float, alpha: float) -> str:
    cause = (
        f"these samples can be relabelled in so few ways that no p-value is below {least_p:.2g}, "
        f"and alpha is {alpha:g}. More independent rows or subjects, or a larger alpha, would "
        "settle it."
    )
    if len(readings) == 1:
        return cause[0].upper() + cause[1:]
    other = readings[which - 1]
    return (
        f"If {readings[which].assumes}, {cause} If {other.assumes}, set {spelled(other.options)}."
    )


def spelled(options: Settling) -> str:
    def shown(value: str | int | list[str]) -> str:
        return (
            str(value)
            if isinstance(value, int)
            else quoted(*[value] if isinstance(value, str) else value)
        )

    chosen = {name: value for name, value in asdict(options).items() if value is not None}
    return " and ".join(f"{name} to {shown(value)}" for name, value in chosen.items())

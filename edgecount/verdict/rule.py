"""From the p-values of a design's readings to a verdict, and the words for having none."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

from edgecount.design.readings import Reading
from edgecount.design.summary import Settling
from edgecount.tables.table import quoted
from edgecount.verdict.results import Inconclusive, Verdict

_UNSETTLED = "The answer turns on something that the data cannot settle."


class Evidence(NamedTuple):
    """Of one reading."""

    p_value: float
    least_p: float
    gap: tuple[float, float] | None = None
    """Its interval."""

    @property
    def p_text(self) -> str:
        """A p-value that the relabellings could not resolve is only a bound."""
        return f"p {'<=' if self.p_value <= self.least_p else '='} {self.p_value:.3g}"


class Ruling(NamedTuple):
    verdict: Verdict
    reading: int
    """The one whose p-value is reported."""
    inconclusive: Inconclusive | None = None


def rule(
    readings: Sequence[Reading], evidence: Sequence[Evidence], alpha: float, margin: float | None
) -> Ruling:
    """`different` needs every reading to reject, so it errs no more often than the right one."""
    rejects = [one.p_value <= alpha for one in evidence]
    weakest = max(range(len(evidence)), key=lambda k: evidence[k].p_value)
    if margin is not None:
        return _by_margin(readings, evidence, margin, weakest)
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


def _by_margin(
    readings: Sequence[Reading], evidence: Sequence[Evidence], margin: float, weakest: int
) -> Ruling:
    gaps = [one.gap or (0.0, 1.0) for one in evidence]
    if all(low > margin for low, _ in gaps):
        return Ruling("different", min(range(len(gaps)), key=lambda k: gaps[k][0]))
    if all(high < margin for _, high in gaps):
        return Ruling("equivalent", max(range(len(gaps)), key=lambda k: gaps[k][1]))
    undecided = [k for k, (low, high) in enumerate(gaps) if low <= margin <= high]
    if len(undecided) == len(gaps):
        low, high = gaps[0]
        message = (
            f"The gap between the samples is from {low:.1%} to {high:.1%} of the rows, and the "
            f"margin of {100 * margin:g}% lies within that. More rows would settle it."
        )
        return Ruling("inconclusive", 0, Inconclusive("margin_within_interval", message))
    message = " ".join(
        f"If {reading.assumes}, the gap is from {low:.1%} to {high:.1%}; if so, set "
        f"{spelled(reading.options)}."
        for reading, (low, high) in zip(readings, gaps, strict=True)
    )
    why = Inconclusive("readings_disagree", f"{_UNSETTLED} {message}")
    return Ruling("inconclusive", (*undecided, weakest)[0], why)


def _disagreement(readings: Sequence[Reading], evidence: Sequence[Evidence], alpha: float) -> str:
    sentences = [_UNSETTLED]
    for reading, one in zip(readings, evidence, strict=True):
        outcome = "the samples differ" if one.p_value <= alpha else "no difference is found"
        if one.least_p > alpha:
            outcome = "there are too few independent rows to tell"
        sentences.append(
            f"If {reading.assumes}, {outcome} ({one.p_text}); if so, set "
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

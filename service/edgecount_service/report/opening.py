"""The first screen of a test report, for a reader who knows no statistics."""

from collections.abc import Mapping

from edgecount.results import TestResult
from edgecount.tables.table import quoted
from edgecount_service.report.facts import is_at_floor, lead
from edgecount_service.report.sheets import Figure, p_value, percent


def plain_lead(result: TestResult) -> str:
    """For the page, which shows the figures apart. Without a column to name, the usual sentence."""
    found = result.explanation
    if not (found and found.significant_columns and result.verdict == "different"):
        return lead(result).removeprefix("Inconclusive. ")
    names = [quoted(column.name) for column in found.columns[: min(found.significant_columns, 3)]]
    listed = " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    sentences = [f"The difference is clearest in column{'s' * (len(names) > 1)} {listed}."]
    if (margin := result.settings.margin) is not None:
        sentences.append(f"It is larger than the margin of {100 * margin:g}%.")
    if found.sets:
        sentences.append(f"For example, {found.sets[0].description}.")
    if pairs := [pair for pair in result.pairwise or () if pair.reject and pair.effect]:
        widest = max(pairs, key=lambda pair: pair.effect.separation if pair.effect else 0)
        sentences.append(f"Groups {quoted(widest.x)} and {quoted(widest.y)} differ most.")
    if found.copy_check and found.copy_check.suspected:
        sentences.append("Some rows also look copied.")
    return " ".join(sentences)


def caution(result: TestResult) -> str:
    """What a newcomer might wrongly read into the verdict."""
    if result.verdict == "no_difference_found":
        return (
            "This does not show that the samples are the same: a small difference needs many rows."
        )
    return "This is neither an alarm nor an all-clear." * (result.verdict == "inconclusive")


def sample_labels(result: TestResult, sources: Mapping[str, str]) -> list[str]:
    names = [group.name for group in result.data.groups]
    if "data" in sources:
        return names
    return [f"{name}: {sources[name]}" if name in sources else name for name in names]


def _p_figure(result: TestResult) -> Figure:
    p, value = result.p_value, p_value(result.p_value)
    if value.startswith("<"):
        often = "less than 1 time in 10,000"
    elif is_at_floor(result):
        value, often = f"≤ {value}", f"at most 1 time in {int(1 / p + 1e-6):,}"
    else:
        often = f"about {p:.0%} of the time" if p >= 0.01 else f"about 1 time in {1 / p:,.0f}"
    return Figure("p-value", value, f"Chance alone gives evidence this strong {often}.")


def key_figures(result: TestResult) -> list[Figure]:
    """No one reading's figures may pass for the answer when the readings disagree."""
    if result.inconclusive and result.inconclusive.reason != "margin_within_interval":
        return []
    figures, effect, margin = [_p_figure(result)], result.effect, result.settings.margin
    if effect and result.verdict == "different" and margin is None:
        scale = "From 0, for samples that are alike, to 1, for samples that do not overlap."
        # A difference in a few rows has a small separation, and may still matter greatly.
        size = f", {effect.magnitude}" * (effect.magnitude in ("medium", "large"))
        figures.append(Figure("Separation", f"{effect.separation:.2f}{size}", scale))
    elif effect and effect.gap_interval:
        low, high = map(percent, effect.gap_interval)
        meaning = (
            "The most by which one sample's share of a range of values, or of a label, exceeds "
            "the other's, among those tried."
        )
        meaning += f" The margin is {100 * margin:g}%." if margin is not None else ""
        figures.append(Figure("Largest gap", f"{low} to {high}", meaning))
    if result.explanation and result.explanation.columns and result.verdict == "different":
        found = result.explanation.significant_columns
        meaning = (
            "Each of these stands out even after allowing for the search through all."
            if found
            else "No column stands out on its own: the evidence lies in several together."
        )
        figures.append(
            Figure("Columns that differ", f"{found:,} of {len(result.data.columns):,}", meaning)
        )
    return figures


def cards_note(result: TestResult, drawn: int) -> str:
    found = result.explanation.significant_columns if result.explanation else 0
    which = f"The {drawn} of {found:,} with the strongest evidence" if drawn < found else ""
    return f"{which or 'Strongest evidence first'}. Bars show the share of each sample's rows."

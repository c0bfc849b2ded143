"""The explanation's words."""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.design.columns.derived import Derived
from edgecount.design.columns.infinite import given
from edgecount.effect.results import Effect
from edgecount.explain.results import Change, ColumnDifference, CopyCheck, Pattern, SetDifference
from edgecount.tables.table import Column, label_of, quoted, sample_name
from edgecount.verdict.conclusion import Conclusion

_LOOKS: dict[Pattern, str] = {
    "shift": "a shift",
    "spread": "a change of spread",
    "shape": "a change of shape",
    "correlation": "a change of correlation",
    "category": "a change in the mix of categories",
    "missing": "a change in how often cells are missing",
    "text": "a change of text",
    "local": "a local cluster",
}
_NAMED_COLUMNS = 3
_FEW_ROWS, _RARE = 100, 0.05


@dataclass(frozen=True)
class ColumnWriter:
    """Describes how a column differs in one sample from the others."""

    names: tuple[str, ...]
    sizes: list[int]

    def share(self, label: str | None, counts: Longs | Floats, group: int) -> str:
        what = "missing" if label is None else quoted(label)
        texts = [_portion(count, size) for count, size in zip(counts, self.sizes, strict=True)]
        return f"{what}: {self._by_sample(texts, group)}"

    def shares(self, counts: Floats, group: int) -> str:
        """Such as "12% of y and 4% of x", with `group` first."""
        others = [k for k in range(len(counts)) if k != group][:3]
        texts = [
            f"{_portion(counts[k], self.sizes[k])} of {sample_name(self.names[k])}"
            for k in (group, *others)
        ]
        return f"{', '.join(texts[:-1])} and {texts[-1]}"

    def means(self, column: Column, means: Floats, group: int) -> str:
        texts = ["no value" if np.isnan(mean) else _shown(column, mean, 4) for mean in means]
        return f"mean: {self._by_sample(texts, group)}"

    def number(self, column: Column, change: Change, quartiles: Floats, group: int) -> str:
        if change == "missing":
            return self.share(None, quartiles[:, 3], group)
        aspect = column.aspect if isinstance(column, Derived) else None
        if aspect == "characters":
            return f"its mix of characters differs in {sample_name(self.names[group])}"
        table = quartiles.tolist()
        largest = max(abs(row[1]) for row in table)
        width = max(row[2] - row[0] for row in table)
        digits = 4 + len(str(int(min(largest / width, 1e12) / 10))) - 1 if 0 < width < np.inf else 6

        def show(value: float) -> str:
            return _shown(column, value, digits)

        texts = [
            "no value"
            if missing == size
            else show(middle)
            if change == "shift"
            else f"{show(low)} to {show(high)}"
            for (low, middle, high, missing), size in zip(table, self.sizes, strict=True)
        ]
        if len(set(texts)) == 1 and change == "shift" and not aspect:
            return ""  # the means will tell what equal medians do not
        what = ("median" if change == "shift" else "middle half") + (
            ", in characters" if aspect else ""
        )
        return f"{what}: {self._by_sample(texts, group)}"

    def correlation(self, partner: str, correlations: Floats, group: int) -> str:
        texts = [f"{value:.2f}" for value in correlations.tolist()]
        return f"rank correlation with {quoted(partner)}: {self._by_sample(texts, group)}"

    def _by_sample(self, texts: list[str], group: int) -> str:
        shown = sorted({*range(min(len(texts), 4)), group})
        some = f" ({len(shown)} of the {len(texts)} groups)" * (len(shown) < len(texts))
        return ", ".join(f"{texts[k]} in {sample_name(self.names[k])}" for k in shown) + some


def _portion(count: float, size: int) -> str:
    """A few rows are better counted."""
    share = f"{100 * count / size:.3g}%"
    return (
        f"{count:.0f} row{'s' * bool(count != 1)} ({share})"
        if count < _FEW_ROWS and count < _RARE * size
        else share
    )


def _shown(column: Column, value: float, digits: int) -> str:
    if column.type == "date":
        return label_of(column, value)
    rounded = float(f"{given(column, value):.{digits}g}")
    return f"{rounded:,.12g}" if 1e4 <= abs(rounded) < 1e12 else f"{rounded:.{digits}g}"


def sentence(
    result: Conclusion,
    pattern: Pattern,
    cluster_in: str | None,
    ranking: list[ColumnDifference],
    significant: int,
    sets: list[SetDifference],
    copies: CopyCheck | None,
) -> str:
    copied = copies is not None and copies.suspected
    gap, margin = result.evidence.gap, result.run.finding.settings.margin
    columns = _listed(ranking, significant) if significant else None
    if result.inconclusive:
        return f"Inconclusive. {result.inconclusive.message}" + " Some rows look copied." * copied
    if result.verdict == "equivalent" and gap and margin:
        return (
            f"The samples are equivalent within {100 * margin:g}%: their shares of each set of "
            f"rows that was tried differ by at most {gap[1]:.1%}"
            + ("; but some rows look copied." if copied else ".")
        )
    if result.verdict == "no_difference_found":
        text = f"No difference was found ({result.evidence.p_text})"
        if copied:
            return f"{text}, but the samples are mixed too well, as if rows had been copied."
        return f"{text} overall, though {columns} may differ." if columns else f"{text}."
    text = f"The samples differ ({result.evidence.p_text})"
    if margin and gap:
        text = (
            f"The samples differ by more than {100 * margin:g}% (a gap of at least {gap[0]:.1%}, "
            f"{result.evidence.p_text})"
        )
    effect = result.run.finding.effect
    if pairs := [pair for pair in result.pairwise or () if pair.reject and pair.effect]:
        widest = max(pairs, key=lambda pair: pair.effect.separation if pair.effect else 0)
        text, effect = (
            f"{text}, most of all {quoted(widest.x)} and {quoted(widest.y)}",
            widest.effect,
        )
    text += f": {_size(effect, sets)}"
    text += f" looks like {_LOOKS[pattern]}" + (
        f" of rows in {sample_name(cluster_in)}" if cluster_in else ""
    )
    if columns:
        text += f", seen in {columns}"
    if sets:
        text += f"; {sets[0].description}"
    return text + ("; some rows also look copied." if copied else ".")


def _size(effect: Effect | None, sets: list[SetDifference]) -> str:
    """A difference in a few rows may matter greatly, so their counts speak for it instead."""
    if effect is None or (sets and max(sets[0].shares) < _RARE and effect.magnitude == "small"):
        return "the difference"
    return (
        f"the estimated difference is {effect.magnitude} (separation {effect.separation:.2f}, "
        f"lower limit {effect.interval[0]:.2f}) and"
    )


def _listed(ranking: list[ColumnDifference], significant: int) -> str:
    names = [
        quoted(column.name) + (f" (category {quoted(column.category)})" if column.category else "")
        for column in ranking[: min(significant, _NAMED_COLUMNS)]
    ]
    if significant > len(names):
        names.append(f"{significant - len(names)} more")
    if len(names) == 1:
        return f"column {names[0]}"
    return f"columns {', '.join(names[:-1])} and {names[-1]}"

"""The explanation's words."""

from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.design.columns.derived import Derived
from edgecount.explain.results import Change, ColumnDifference, CopyCheck, Pattern
from edgecount.tables.table import Column, label_of, quoted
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


@dataclass(frozen=True)
class ColumnWriter:
    """Describes how a column differs in one sample from the others."""

    names: tuple[str, ...]
    sizes: list[int]

    def share(self, label: str | None, counts: Longs | Floats, group: int) -> str:
        shares = [
            f"{100 * count / size:.3g}%" for count, size in zip(counts, self.sizes, strict=True)
        ]
        what = "missing" if label is None else quoted(label)
        return f"{what}: {self._by_sample(shares, group)}"

    def number(self, column: Column, change: Change, quartiles: Floats, group: int) -> str:
        if change == "missing":
            return self.share(None, quartiles[:, 3], group)
        aspect = column.aspect if isinstance(column, Derived) else None
        if aspect == "characters":
            return f"its mix of characters differs in {self.names[group]}"
        table = quartiles.tolist()
        largest = max(abs(row[1]) for row in table)
        width = max(row[2] - row[0] for row in table)
        digits = 4 + len(str(int(min(largest / width, 1e12) / 10))) - 1 if 0 < width < np.inf else 6

        def show(value: float) -> str:
            return label_of(column, value) if column.type == "date" else f"{value:.{digits}g}"

        texts = [
            "no value"
            if missing == size
            else show(middle)
            if change == "shift"
            else f"{show(low)} to {show(high)}"
            for (low, middle, high, missing), size in zip(table, self.sizes, strict=True)
        ]
        what = ("median" if change == "shift" else "middle half") + (
            ", in characters" if aspect else ""
        )
        return f"{what}: {self._by_sample(texts, group)}"

    def correlation(self, partner: str, correlations: Floats, group: int) -> str:
        texts = [f"{value:.2f}" for value in correlations.tolist()]
        return f"rank correlation with {quoted(partner)}: {self._by_sample(texts, group)}"

    def _by_sample(self, texts: list[str], group: int) -> str:
        shown = sorted({*range(min(len(texts), 4)), group})
        return ", ".join(f"{texts[k]} in {self.names[k]}" for k in shown)


def short_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """Long names of samples shrink to their first word, if that tells them apart."""
    firsts = tuple(name.split(" ")[0] for name in names)
    return firsts if max(map(len, names)) > 24 and len(set(firsts)) == len(names) else names


def sentence(
    result: Conclusion,
    pattern: Pattern,
    cluster_in: str | None,
    ranking: list[ColumnDifference],
    significant: int,
    copies: CopyCheck | None,
) -> str:
    effect, p = result.run.finding.effect, f"p = {result.p_value:.3g}"
    copied = copies is not None and copies.suspected
    if result.inconclusive:
        return f"Inconclusive. {result.inconclusive.message}"
    if result.verdict == "no_difference_found":
        text = f"No difference was found ({p})"
        if copied:
            return f"{text}, but the samples are mixed too well, as if rows had been copied."
        if significant:
            return f"{text} overall, though {_listed(ranking, significant)} may differ."
        bound = f"; any separation is likely below {effect.interval[1]:.2f}" if effect else ""
        return f"{text}{bound if effect and 0.005 <= effect.interval[1] < 1 else ''}."
    text = f"The samples differ ({p})"
    pairs = [pair for pair in result.pairwise or () if pair.reject and pair.effect]
    if pairs:
        widest = max(pairs, key=lambda pair: pair.effect.separation if pair.effect else 0)
        text, effect = (
            f"{text}, most of all {quoted(widest.x)} and {quoted(widest.y)}",
            widest.effect,
        )
    if effect is not None:
        low, high = effect.interval
        text += (
            f": the difference is {effect.magnitude} (separation {effect.separation:.2f}, "
            f"95% interval {low:.2f} to {high:.2f}) and"
        )
    else:
        text += ": the difference"
    text += f" looks like {_LOOKS[pattern]}" + (f" of rows in {cluster_in}" if cluster_in else "")
    if significant:
        text += f", seen in {_listed(ranking, significant)}"
    return text + ("; some rows also look copied." if copied else ".")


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

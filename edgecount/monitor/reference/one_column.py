"""The scan's sets on one column: missing cells, labels, common values, tails and round numbers.

Three more catch what the history never had: new labels, new extremes and a new common value.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.monitor.reference.columns import LARGEST, Watched
from edgecount.monitor.reference.sample import Sample
from edgecount.monitor.reference.sets import Rule, Subject
from edgecount.statistics.scan.roundness import STEPS, round_levels, round_name
from edgecount.statistics.scan.sets import Lines
from edgecount.statistics.scan.tails import cut_tails
from edgecount.statistics.scan.values import MANY_VALUES
from edgecount.tables.table import quoted

_MOST_LABELS, _MOST_NUMBERS = 120, 24
_COMMON_NUMBER = 0.01
_STEADY = 0.25
"""A value gets a set of its own if this share of the batches hold it."""
_RARE_LABEL = 0.001
_FLOAT32 = 1.2e-7
"""A value is the same after it has been stored as float32."""


@dataclass(frozen=True)
class OneColumn:
    """Its measures are the lines themselves, and then those derived from them."""

    label_counts: dict[int, Longs]
    """By line and code, in the sample."""
    common: dict[int, Floats]
    """For each line of many numbers, those that have sets of their own."""

    @classmethod
    def fit(cls, sample: Sample) -> "OneColumn":
        counts, common = {}, {}
        for line, (own, cells) in enumerate(zip(sample.watched, sample.lines, strict=True)):
            if own.labels:
                counts[line] = _label_counts(cells, len(own.labels))
            elif _is_written(own) and not sample.wide and len(np.unique(cells)) >= MANY_VALUES:
                common[line] = _steady_values(sample, line)
        return cls(counts, common)

    def measures(self, lines: Floats, own: Floats) -> list[Floats]:
        """`own` holds the batch's rows in the sample, which must not make it look ordinary."""
        derived = []
        for line, counts in self.label_counts.items():
            others = counts - _label_counts(own[line], len(counts) - 1)
            shares = np.append(others / max(others.sum(), 1), np.inf)
            rarity = shares[np.minimum(lines[line], len(counts)).astype(np.int64)]
            derived += [rarity, _new_mode(np.where(rarity <= _RARE_LABEL, lines[line], np.inf), ())]
        for line, common in self.common.items():
            derived += [round_levels(lines[line][None])[0], _new_mode(lines[line], common)]
        return [*lines, *derived]

    def subjects(self, sample: Sample) -> list[Subject]:
        lines = Lines(sample.lines, list(sample.watched), np.arange(len(sample.lines)))
        rules = [*_values(sample, lines), *_tails(sample, lines), *self._derived(lines)]
        by_name: dict[str, list[Rule]] = {own.name: [] for own in sample.watched}
        for line, rule in rules:
            by_name[sample.watched[line].name].append(rule)
        labelled = {own.name for own in sample.watched if own.labels}
        missing = [
            Subject((own.name,), [Rule(line, np.inf, np.inf, f"{quoted(own.name)} is missing")])
            for line, own in enumerate(sample.watched)
            if own.aspect != "characters" and not (own.aspect == "length" and own.name in labelled)
        ]
        return [
            Subject((name,), own, sample.wide and name not in labelled)
            for name, own in by_name.items()
        ] + missing

    def _derived(self, lines: Lines) -> Iterator[tuple[int, Rule]]:
        place = len(lines.columns)
        for line in self.label_counts:
            for share, kind in ((0, "new"), (_RARE_LABEL, "new or rare")):
                yield (
                    line,
                    Rule(place, 0, share, f"{lines.name(line)} has a {kind} label", True, True),
                )
            clause = f"{lines.name(line)} repeats one new or rare label"
            yield line, Rule(place + 1, 1, 1, clause, True, True)
            place += 2
        for line in self.common:
            yield from ((line, rule) for rule in _roundness(lines, line, place))
            yield line, Rule(place + 1, 1, 1, f"{lines.name(line)} repeats one value", True, True)
            place += 2


def _roundness(lines: Lines, line: int, place: int) -> Iterator[Rule]:
    """Of the round numbers and the rest, the set is the smaller part."""
    [levels] = round_levels(lines.cells[line][None])
    levels = levels[levels > 0]
    for level in range(max(levels.min(), 2), min(levels.max() + 3, len(STEPS) + 2)):
        what = round_name(level)
        if np.mean(levels >= level) < 0.5:
            yield Rule(place, level, LARGEST, f"{lines.name(line)} is {what}")
        else:
            yield Rule(place, 1, level - 1, f"{lines.name(line)} is not {what}")


def _is_written(own: Watched) -> bool:
    return own.aspect == "value" and own.type == "number"


def _label_counts(codes: Floats, labels: int) -> Longs:
    return np.bincount(codes[codes < np.inf].astype(np.int64), minlength=labels + 1)


def _steady_values(sample: Sample, line: int) -> Floats:
    """The commonest values that many batches hold, in rising order."""
    cells, labelled = sample.lines[line], bool(sample.watched[line].labels)
    values, codes, counts = np.unique(cells, return_inverse=True, return_counts=True)
    holders = np.bincount(np.unique(codes * len(sample) + sample.batch_of_row) // len(sample))
    least = max(sample.least, 0 if labelled else _COMMON_NUMBER * len(cells))
    usable = np.flatnonzero(
        (holders >= _STEADY * len(sample)) & (counts >= least) & (values < np.inf)
    )
    chosen = usable[np.argsort(-counts[usable], stable=True)]
    return np.sort(values[chosen[: _MOST_LABELS if labelled else _MOST_NUMBERS]])


def _new_mode(cells: Floats, common: Iterable[float]) -> Floats:
    """1 in the rows that hold the commonest of the other values, such as a new default."""
    values, counts = np.unique(cells, return_counts=True)
    known = np.isinf(values)
    for value in common:
        known[slice(*values.searchsorted(value + np.array([-1, 1]) * _FLOAT32 * abs(value)))] = True
        known |= values == value
    counts[known] = 0
    if not counts.any():
        return np.zeros(len(cells))
    return np.asarray(cells == values[counts.argmax()], np.float64)


def _values(sample: Sample, lines: Lines) -> Iterator[tuple[int, Rule]]:
    for line, own in enumerate(sample.watched):
        name = lines.name(line)
        if own.labels:
            for code in _steady_values(sample, line):
                yield line, Rule(line, code, code, f"{name} is {lines.show(line, code)}")
        elif _is_written(own) and not sample.wide:
            for value in _steady_values(sample, line):
                slack, shown = _slack(sample, line, value), _shown(lines, line, value)
                yield line, Rule(line, value - slack, value + slack, f"{name} is exactly {shown}")


def _tails(sample: Sample, lines: Lines) -> Iterator[tuple[int, Rule]]:
    numeric = np.flatnonzero([own.aspect not in ("labels", "presence") for own in sample.watched])
    ordered = sample.ordered[numeric]
    _, tails = cut_tails(sample.lines[numeric], ordered, sample.least, coarse=sample.wide)
    for line, upper, inner, outer in zip(
        numeric[tails.line].tolist(), tails.upper, tails.inner, tails.outer, strict=True
    ):
        shown = lines.show_cut(line, inner, outer)
        cut = inner if sample.watched[line].type == "date" else float(shown)
        slack = min(_slack(sample, line, cut), abs(cut - outer) / 2)
        low, high = (cut - slack, LARGEST) if upper else (-LARGEST, cut + slack)
        yield (
            line,
            Rule(
                line, low, high, f"{lines.name(line)} is at {'least' if upper else 'most'} {shown}"
            ),
        )
    for line, cells in zip(numeric.tolist(), ordered, strict=True):
        if present := int(cells.searchsorted(np.inf)):
            low, high, name = cells[0], cells[present - 1], lines.name(line)
            below = np.nextafter(low - _slack(sample, line, low), -np.inf)
            above = np.nextafter(high + _slack(sample, line, high), np.inf)
            yield (
                line,
                Rule(
                    line, -LARGEST, below, f"{name} is below {_shown(lines, line, low)}", True, True
                ),
            )
            yield (
                line,
                Rule(
                    line, above, LARGEST, f"{name} is above {_shown(lines, line, high)}", True, True
                ),
            )


def _slack(sample: Sample, line: int, value: float) -> float:
    """None for whole numbers, where the next one may be as close."""
    if sample.watched[line].aspect != "value" or value == np.floor(value):
        return 0.0
    return float(min(_FLOAT32 * abs(value), 1e-3 * sample.spread[line] or np.inf))


def _shown(lines: Lines, line: int, value: float) -> str:
    return str(np.float32(value)) if lines.columns[line].single else lines.show(line, value)

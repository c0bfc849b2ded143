"""Sets of rows that any batch can be counted in. Each is an interval of one measure of a row."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Flags, Floats, Longs
from edgecount.monitor.reference.sample import some_rows


class Rule(NamedTuple):
    """One set: the rows whose measure in `line` is from `low` to `high`."""

    line: int
    low: float
    high: float
    clause: str
    """What is true of those rows. For rows as a whole it begins with its verb."""
    only_more: bool = False
    """True if it is no fault to have fewer such rows than usual."""
    shown: bool = False
    """True if the clause needs a row's cells as an example."""


def beyond(
    line: int, sample: Floats, share: float, clause: str, *, only_more: bool = False
) -> Rule:
    """The set that holds the highest `share` of a sample of the measure."""
    cut = np.nextafter(np.quantile(sample, 1 - share), np.inf)
    return Rule(line, float(cut), np.inf, clause, only_more)


class Subject(NamedTuple):
    """What some sets are about: a column, two columns, or none for rows as a whole."""

    columns: tuple[str, ...]
    rules: list[Rule]
    crowded: bool = False
    """True for one of very many columns, which together count as one subject does."""


@dataclass(frozen=True)
class Sets:
    rules: list[Rule]
    """Subject by subject."""
    subjects: list[tuple[str, ...]]
    starts: Longs
    """Where each subject's sets begin."""
    crowded: Flags
    bounds: Floats
    """The rules' `low` and `high`, in two lines."""
    only_more: Flags
    by_line: list[tuple[int, Longs]]
    """The sets that each measure defines."""

    @classmethod
    def of(cls, subjects: Iterable[Subject]) -> "Sets":
        kept = [subject for subject in subjects if subject.rules]
        rules = [rule for subject in kept for rule in subject.rules]
        by_line: dict[int, list[int]] = {}
        for number, rule in enumerate(rules):
            by_line.setdefault(rule.line, []).append(number)
        return cls(
            rules,
            [subject.columns for subject in kept],
            np.cumsum([0, *(len(subject.rules) for subject in kept[:-1])]),
            np.array([subject.crowded for subject in kept]),
            np.array([[rule.low for rule in rules], [rule.high for rule in rules]]),
            np.array([rule.only_more for rule in rules]),
            [(line, np.array(numbers)) for line, numbers in by_line.items()],
        )

    def shares(self, measures: list[Floats]) -> Floats:
        """Measures that were taken on only some of the rows are shorter."""
        shares, (low, high) = np.empty(len(self.rules)), self.bounds
        for line, own in self.by_line:
            ordered = np.sort(measures[line])
            rows = ordered.searchsorted(high[own], "right") - ordered.searchsorted(low[own])
            shares[own] = rows / max(len(ordered), 1)
        return shares

    def members(self, number: int, measures: list[Floats], rows: int) -> Longs:
        rule = self.rules[number]
        cells = measures[rule.line]
        return some_rows(rows, len(cells))[(cells >= rule.low) & (cells <= rule.high)]

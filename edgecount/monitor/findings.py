"""What was unusual about a batch, in plain words and beside its usual range."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.monitor.ranking import Entry, Ranking
from edgecount.monitor.reference.columns import Cells
from edgecount.monitor.reference.sets import Sets
from edgecount.monitor.results import Unusual
from edgecount.tables.table import Table, label_of, quoted

LISTED, _EXAMPLES = 10, 5
_USUAL = (0.05, 0.95)
_NEARLY = 0.6
"""Evidence at this share of the threshold helps to tell which of two columns is to blame."""


@dataclass(frozen=True)
class Findings:
    sets: Sets
    batch: Table
    cells: Cells
    measures: list[Floats]
    own: Entry
    usual: list[Entry]

    def listed(self, ranking: Ranking, threshold: float) -> list[Unusual]:
        """Causes come before their effects, beginning with the column that is most to blame."""
        *evidence, small, together = ranking.scores.evidence[-1].tolist()
        subjects, flawed = self.sets.subjects, self.cells.flaws.keys()
        sound = [
            k
            for k, names in enumerate(subjects)
            if not (flawed and (not names or flawed & set(names)))
        ]
        blame: Counter[str] = Counter()
        for k in sound:
            if evidence[k] > _NEARLY * threshold:
                blame.update(dict.fromkeys(subjects[k], evidence[k] ** 2))
        found = [k for k in sound if evidence[k] > threshold]
        # When most columns move, as those of an embedding do, none of them is the cause.
        moved = len({subjects[k] for k in found if len(subjects[k]) == 1})
        diffuse = moved > LISTED

        def order(k: int) -> tuple[bool, float, bool, float]:
            most = max((blame[name] for name in subjects[k]), default=0)
            return bool(subjects[k]) == diffuse, -most, len(subjects[k]) > 1, -evidence[k]

        listed = [Unusual(f"{moved:,} columns are unusual at once", [])] if diffuse else []
        for k in sorted(found, key=order)[:LISTED]:
            columns = sorted(subjects[k], key=lambda name: -blame[name])
            listed.append(self._of_set(self._strongest(k, ranking), columns))
        if small > threshold:  # A source that is lost shrinks the batch too.
            listed.insert(int(any(evidence[k] > small for k in found)), self.size())
        if together > threshold and not flawed and not found:
            listed.append(Unusual("many sets of rows are each a little off their usual share", []))
        return listed[:LISTED]

    def size(self) -> Unusual:
        low, high = _usual_range([entry.rows for entry in self.usual])
        usual = f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"
        rows = self.own.rows
        text = f"the batch has {rows:,} row{'s' * (rows != 1)}, usually {usual}"
        return Unusual(text, [], rows, (low, high))

    def _strongest(self, subject: int, ranking: Ranking) -> int:
        begin, end = [*self.sets.starts, len(self.sets.rules)][subject : subject + 2]
        return int(begin + ranking.scores.strength[-1, begin:end].argmax())

    def _of_set(self, number: int, columns: list[str]) -> Unusual:
        rule, share = self.sets.rules[number], float(str(self.own.shares[number]))
        low, high = _usual_range([float(str(entry.shares[number])) for entry in self.usual])
        rows = self.sets.members(number, self.measures, len(self.batch))[
            : None if share > high else 0
        ]
        usual = " to ".join(dict.fromkeys(map(_percent, (low, high))))
        example = f" (such as {self._commonest(rows, number)})" if rule.shown and len(rows) else ""
        text = f"{rule.clause}{example} in {_percent(share)} of rows, usually {usual}"
        if not columns:
            text = f"{_percent(share)} of rows {rule.clause}, usually {usual}"
        return Unusual(text, columns, share, (low, high), tuple(rows[:_EXAMPLES].tolist()))

    def _commonest(self, rows: Longs, number: int) -> str:
        names = self.sets.subjects[self.sets.starts.searchsorted(number, "right") - 1]
        places = [self.cells.positions[name] for name in names if name in self.cells.positions]
        cells = np.nan_to_num(self.batch.values[rows[:1000, None], places], nan=np.inf)
        values, counts = np.unique(cells, axis=0, return_counts=True)
        texts = []
        for j, value in zip(places, values[counts.argmax()], strict=True):
            column = self.batch.columns[j]
            shown = "a missing cell" if np.isinf(value) else label_of(column, value)
            texts.append(quoted(shown) if column.labels and np.isfinite(value) else shown)
        return " with ".join(texts)


def columns_of(unusual: list[Unusual]) -> list[str]:
    """Of two columns that do not fit, the second is named only if nothing else tells them apart."""
    firsts = [one.columns[0] for one in unusual if one.columns]
    return list(dict.fromkeys(firsts + (unusual[0].columns if len(firsts) == 1 else [])))


def _usual_range(values: list[float] | list[int]) -> tuple[float, float]:
    low, high = np.quantile(values, _USUAL, method="nearest").tolist()
    return low, high


def _percent(share: float) -> str:
    return f"{100 * share:.{3 if share > 0.995 else 2}g}%" if share < 1 else "100%"

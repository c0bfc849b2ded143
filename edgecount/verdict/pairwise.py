"""After an overall test of several groups: which pairs of them differ."""

import itertools
import math
from dataclasses import replace

import numpy as np

from edgecount.base.errors import InvalidInput
from edgecount.graphs.cache import Cache
from edgecount.points.pooled import Pooled
from edgecount.verdict.finding import Outcome, run_briefly
from edgecount.verdict.options import VerdictOptions
from edgecount.work import Work, spans

_AFFORDABLE = 20_000
_PAIRS_AT_ONCE, _CELLS_AT_ONCE = 32, 1 << 14


class _PairOptions(VerdictOptions):
    @property
    def relabellings(self) -> int:
        """With very many pairs, just enough to reject although four are as extreme."""
        usual = super().relabellings
        return self.permutations or min(usual, max(math.ceil(5.5 / self.alpha), _AFFORDABLE))

    @property
    def convincing(self) -> int:
        return max(math.ceil(2 / self.alpha), _AFFORDABLE)

    def stops_when_settled(self, rows: int) -> bool:
        return self.permutations is None


def pair_options(options: VerdictOptions, groups: int) -> VerdictOptions:
    """The options of one comparison, with enough relabellings for the corrected level."""
    pairs = math.comb(groups, 2)
    values = options.model_dump(include=set(VerdictOptions.model_fields))
    try:
        return _PairOptions.parse({**values, "alpha": options.alpha / pairs})
    except InvalidInput as error:
        raise InvalidInput(f"{groups} groups share alpha among {pairs} pairs: {error}") from None


def run_pairs(
    pooled: Pooled, options: VerdictOptions, work: Work, cache: Cache | None
) -> list[Outcome]:
    """Each pair on its own graph, in the order of `itertools.combinations`."""
    each = pair_options(options, len(pooled.group_names))
    pairs, findings = list(itertools.combinations(range(len(pooled.group_names)), 2)), []
    largest = int(np.bincount(pooled.group_of_row).max())
    cells = largest * (largest if pooled.distance == "given" else pooled.points.shape[1])
    at_once = min(max(_CELLS_AT_ONCE // cells, 1), _PAIRS_AT_ONCE)
    for begin, end in spans(len(pairs), at_once):
        part = work.part(begin / len(pairs), (end if at_once == 1 else begin) / len(pairs))
        tests = [_two_groups(pooled, *pair) for pair in pairs[begin:end]]
        findings += run_briefly(tests, each, part, cache)
    return findings


def _two_groups(pooled: Pooled, x: int, y: int) -> Pooled:
    pair = pooled.take(np.flatnonzero((pooled.group_of_row == x) | (pooled.group_of_row == y)))
    return replace(
        pair,
        group_of_row=(pair.group_of_row == y).astype(np.int32),
        group_names=(pooled.group_names[x], pooled.group_names[y]),
    )

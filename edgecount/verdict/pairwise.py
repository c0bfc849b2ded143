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
from edgecount.work import Work

_AFFORDABLE = 20_000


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
    for done, pair in enumerate(pairs):
        part = work.part(done / len(pairs), (done + 1) / len(pairs))
        findings.append(run_briefly(_two_groups(pooled, *pair), each, part, cache))
    return findings


def _two_groups(pooled: Pooled, x: int, y: int) -> Pooled:
    pair = pooled.take(np.flatnonzero((pooled.group_of_row == x) | (pooled.group_of_row == y)))
    return replace(
        pair,
        group_of_row=(pair.group_of_row == y).astype(np.int32),
        group_names=(pooled.group_names[x], pooled.group_names[y]),
    )

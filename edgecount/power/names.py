"""Short names for tests, for tables, legends and messages."""

from collections.abc import Sequence
from typing import get_args

from edgecount.options import EdgeStatistic, TestOptions

_DETAILS = ("metric", "scale", "calibration", "permutations", "alpha")


def name_test(test: TestOptions) -> str:
    statistic = test.chosen_statistic
    if statistic not in get_args(EdgeStatistic):
        return statistic
    if test.kind == "knn":
        return f"{statistic} {test.graph.k or 'K'}-NN"
    if test.kind == "mst":
        return f"{statistic} {test.graph.k or 1}-MST"
    return f"{statistic} {test.kind}"


def name_tests(tests: Sequence[TestOptions]) -> list[str]:
    """Names that also tell apart tests which differ only in their other options."""
    plain = [name_test(test) for test in tests]
    names = []
    for test, name in zip(tests, plain, strict=True):
        namesakes = [other for other, same in zip(tests, plain, strict=True) if same == name]
        varied = [d for d in _DETAILS if len({getattr(other, d) for other in namesakes}) > 1]
        names.append(", ".join([name, *(f"{d} {getattr(test, d) or 'auto'}" for d in varied)]))
    return names

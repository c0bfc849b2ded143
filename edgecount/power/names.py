"""Short names for tests, for tables, legends and messages."""

from collections.abc import Sequence

from edgecount.statistics.options import TestOptions

_DETAILS = ("metric", "scale", "calibration", "permutations", "alpha")


def name_test(test: TestOptions) -> str:
    kind = test.graph_kind
    if test.statistic_kind.edge is None:
        return test.chosen_statistic
    return (
        f"{test.chosen_statistic} {kind.scales.label(test.graph.k) if kind.scales else kind.name}"
    )


def name_tests(tests: Sequence[TestOptions]) -> list[str]:
    """Names that also tell apart tests which differ only in their other options."""
    plain = [name_test(test) for test in tests]
    names = []
    for test, name in zip(tests, plain, strict=True):
        namesakes = [other for other, same in zip(tests, plain, strict=True) if same == name]
        varied = [d for d in _DETAILS if len({getattr(other, d) for other in namesakes}) > 1]
        names.append(", ".join([name, *(f"{d} {getattr(test, d) or 'auto'}" for d in varied)]))
    return names

"""Known powers that the predictions are held to, in the benchmarks and in the tests."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    name: str
    request: dict[str, Any]
    power: float


def request(
    model: dict[str, Any], n1: int, n2: int, statistic: str, k: int, kind: str = "knn", **more: Any
) -> dict[str, Any]:
    test = {"graph": {"kind": kind, "k": k}, "statistic": statistic}
    test |= {"scale": "none", "calibration": "asymptotic"} | more
    return {"model": model, "n1": n1, "n2": n2, "test": test}


def normal(what: str, dimension: int, theta1: float, theta2: float, **more: Any) -> dict[str, Any]:
    thetas = {"theta1": [theta1], "theta2": [theta2]}
    return {"family": f"normal_{what}", "dimension": dimension} | thetas | more


def _case(power: float, model: dict[str, Any], *settings: Any) -> Case:
    n1, n2, statistic, k, *kind = settings
    change = (
        f"{model['family'].removeprefix('normal_')} {model['theta1'][0]} to {model['theta2'][0]}"
    )
    graph = f"{k}-{'MST' if kind else 'NN'}"
    name = f"{change}, d = {model['dimension']}, {n1:,} + {n2:,}, {statistic} {graph}"
    return Case(name, request(model, *settings), power)


# From an independent implementation: 5,000 plain replications each, with exact graphs, exact null
# moments and normal calibration. The standard errors are at most 0.0071.
REFERENCE = [
    _case(0.4422, normal("location", 4, 0, 0.2), 2000, 1000, "directed", 2),
    _case(0.3642, normal("location", 10, 2, 2.12), 2000, 1000, "directed", 6),
    _case(0.3370, normal("location", 10, 2, 2.1), 2000, 1000, "original", 3),
    _case(0.4148, normal("scale", 10, 1, 1.025), 2000, 1000, "directed", 2),
    _case(0.0008, normal("scale", 10, 1, 0.97), 2000, 1000, "directed", 2),
    _case(0.4702, normal("scale", 10, 1, 0.97), 2000, 1000, "max", 2),
    _case(0.5452, normal("scale", 4, 3, 3.7), 400, 200, "original", 1, "mst"),
    _case(0.3084, normal("location", 2, 0, 0.35), 150, 150, "generalized", 5),
]

# The paper's Figure 10(b) by the two-term formula, with the gradient and the variance measured on
# one whole graph. Its limiting b overstates `original` at larger h: see docs/paper.md.
_FIGURE_10B = {
    ("directed", 2): (0.84, 1.0, 1.0),
    ("directed", 4): (0.97, 1.0, 1.0),
    ("original", 2): (0.27, 0.50, 0.78),
}
FIGURE_10B = [
    Case(
        f"{statistic} {k}-NN, h = {h}",
        request(
            normal("scale", 10, 1, 1 + h * 700_000**-0.3, parameter="variance"),
            *(400_000, 300_000, statistic, k),
            alpha=0.15,
        ),
        power,
    )
    for (statistic, k), powers in _FIGURE_10B.items()
    for h, power in zip((0.5, 1, 1.5), powers, strict=True)
]

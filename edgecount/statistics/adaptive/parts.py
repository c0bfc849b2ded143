"""The parts of the adaptive test.

z(f) is the sum of a feature f over the x rows, as a standard score under relabelling. u_j is column
j, clipped and standardised, and P2 to P4 are its orthonormal polynomials. r_i is a row's distance
to its i-th nearest.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from edgecount.statistics.adaptive.forms import Form, Largest, Total, WeightedEdges, Whitened
from edgecount.statistics.adaptive.material import ARRIVAL_SHARE, Material
from edgecount.statistics.results import Sees

_PAIRED_SHIFT = 12


@dataclass(frozen=True)
class AdaptivePart:
    name: str
    _: KW_ONLY
    sees: Sees
    weight: float
    """Fitted by simulation. Parts that nothing else backs up get the most."""
    formula: str
    fit: Callable[[Material], Form]

    def weight_for(self, *, paired: bool) -> float:
        """Among pairs the graph mostly links each row to its partner, so the shifts count more."""
        return self.weight * (_PAIRED_SHIFT if paired and self.sees == "shift" else 1)


PARTS = (
    AdaptivePart(
        "weighted",
        sees="local",
        weight=2,
        formula="Zw on the K-NN graph",
        fit=lambda on: WeightedEdges(on, on.k),
    ),
    AdaptivePart(
        "weighted",
        sees="local",
        weight=8,
        formula="Zw on the K/4-NN graph",
        fit=lambda on: WeightedEdges(on, on.share_of_k(1 / 4)),
    ),
    AdaptivePart(
        "difference",
        sees="spread",
        weight=2.5,
        formula="z(in-degree at K/2)^2",
        fit=lambda on: Largest(on, on.columns.in_degree, on.share_of_k(ARRIVAL_SHARE)),
    ),
    AdaptivePart(
        "spacing",
        sees="spread",
        weight=1.5,
        formula="z(log sqrt(r_1 r_2))^2",
        fit=lambda on: Largest(on, on.columns.spacing, min(2, on.k)),
    ),
    AdaptivePart(
        "clumping",
        sees="local",
        weight=0.7,
        formula="z(log sqrt(r_1 r_2) - log r_K)^2",
        fit=lambda on: Largest(on, on.columns.clumping, on.k),
    ),
    AdaptivePart(
        "radius",
        sees="spread",
        weight=0.6,
        formula="z(sum of P2(u_j))^2",
        fit=lambda on: Largest(on, on.columns.radius),
    ),
    AdaptivePart(
        "means",
        sees="shift",
        weight=3.3,
        formula="mean of z(u_j)^2",
        fit=lambda on: Total(on, on.columns.linear, on.linear_weights),
    ),
    AdaptivePart(
        "column_mean",
        sees="shift",
        weight=0.5,
        formula="max of z(u_j)^2",
        fit=lambda on: Largest(on, on.columns.linear),
    ),
    AdaptivePart(
        "column_spread",
        sees="spread",
        weight=0.4,
        formula="max of z(P2(u_j))^2",
        fit=lambda on: Largest(on, on.columns.quadratic),
    ),
    AdaptivePart(
        "column_shapes",
        sees="shape",
        weight=0.8,
        formula="mean of z(P3(u_j))^2 and z(P4(u_j))^2",
        fit=lambda on: Total(on, on.columns.shape),
    ),
    AdaptivePart(
        "covariance",
        sees="correlation",
        weight=0.6,
        formula="mean of z(a b)^2 over principal axes a and b",
        fit=lambda on: Total(on, on.columns.products),
    ),
    AdaptivePart(
        "column_pair",
        sees="correlation",
        weight=0.5,
        formula="max of z(abs(u_i - u_j))^2 over the most correlated pairs",
        fit=lambda on: Largest(on, on.columns.pairs),
    ),
    AdaptivePart(
        "whitened_means",
        sees="shift",
        weight=1,
        formula="z(u)' R^-1 z(u), with R the correlations of u",
        fit=lambda on: Whitened(on, on.columns.linear),
    ),
)

"""The parts of the adaptive test.

z(f) is the sum of a feature f over the x rows, as a standard score under relabelling. u_j is column
j, clipped and standardised, and P2 to P4 are its orthonormal polynomials. r_i is a row's distance
to its i-th nearest. For the parts on sets of rows, the formula names the sets.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

from edgecount.statistics.adaptive.forms import (
    Form,
    InSets,
    Largest,
    Total,
    WeightedEdges,
    Whitened,
)
from edgecount.statistics.adaptive.material import ARRIVAL_SHARE, CLOSE_SHARE, Material
from edgecount.statistics.results import Sees
from edgecount.statistics.scan.sets import Family


class Weights(NamedTuple):
    """By the kind of data. `python -m benchmarks weights` fits them."""

    continuous: float
    table: float
    """Some values are shared by many rows."""
    paired: float


@dataclass(frozen=True)
class AdaptivePart:
    name: str
    _: KW_ONLY
    sees: Sees
    weights: Weights
    formula: str
    fit: Callable[[Material], Form]


PARTS = (
    AdaptivePart(
        "weighted",
        sees="local",
        weights=Weights(1.9, 1.5, 0.4),
        formula="Zw on the K-NN graph",
        fit=lambda on: WeightedEdges(on, on.k),
    ),
    AdaptivePart(
        "weighted",
        sees="local",
        weights=Weights(13, 5.7, 0.64),
        formula="Zw on the K/4-NN graph",
        fit=lambda on: WeightedEdges(on, on.share_of_k(CLOSE_SHARE)),
    ),
    AdaptivePart(
        "difference",
        sees="spread",
        weights=Weights(8.3, 2.4, 0.64),
        formula="z(in-degree at K/2)^2",
        fit=lambda on: Largest(on, on.columns.in_degree, on.share_of_k(ARRIVAL_SHARE)),
    ),
    AdaptivePart(
        "spacing",
        sees="spread",
        weights=Weights(4.5, 0.95, 0.4),
        formula="z(log sqrt(r_1 r_2))^2",
        fit=lambda on: Largest(on, on.columns.spacing, min(2, on.k)),
    ),
    AdaptivePart(
        "clumping",
        sees="local",
        weights=Weights(3.3, 4.8, 0.4),
        formula="z(log sqrt(r_1 r_2) - log r_K)^2",
        fit=lambda on: Largest(on, on.columns.clumping, on.k),
    ),
    AdaptivePart(
        "radius",
        sees="spread",
        weights=Weights(5.6, 4.5, 3.8),
        formula="z(sum of P2(u_j))^2",
        fit=lambda on: Largest(on, on.columns.radius),
    ),
    AdaptivePart(
        "means",
        sees="shift",
        weights=Weights(13, 2.2, 12),
        formula="mean of z(u_j)^2",
        fit=lambda on: Total(on, on.columns.linear, on.linear_weights),
    ),
    AdaptivePart(
        "column_mean",
        sees="shift",
        weights=Weights(0.74, 3.6, 1.3),
        formula="max of z(u_j)^2",
        fit=lambda on: Largest(on, on.columns.linear),
    ),
    AdaptivePart(
        "column_spread",
        sees="spread",
        weights=Weights(0.48, 0.51, 0.4),
        formula="max of z(P2(u_j))^2",
        fit=lambda on: Largest(on, on.columns.quadratic),
    ),
    AdaptivePart(
        "column_shapes",
        sees="shape",
        weights=Weights(3, 5.4, 0.4),
        formula="mean of z(P3(u_j))^2 and z(P4(u_j))^2",
        fit=lambda on: Total(on, on.columns.shape),
    ),
    AdaptivePart(
        "covariance",
        sees="correlation",
        weights=Weights(0.93, 0.4, 0.56),
        formula="mean of z(a b)^2 over principal axes a and b",
        fit=lambda on: Total(on, on.columns.products),
    ),
    AdaptivePart(
        "column_pair",
        sees="correlation",
        weights=Weights(1.3, 0.6, 0.64),
        formula="max of z(abs(u_i - u_j))^2 over the most correlated pairs",
        fit=lambda on: Largest(on, on.columns.pairs),
    ),
    AdaptivePart(
        "whitened_means",
        sees="shift",
        weights=Weights(5.6, 3.6, 23),
        formula="z(u)' R^-1 z(u), with R the correlations of u",
        fit=lambda on: Whitened(on, on.columns.linear),
    ),
    AdaptivePart(
        "blanks",
        sees="local",
        weights=Weights(4.5, 21, 7.2),
        formula="a column's missing cells, or a default such as 0 or -999",
        fit=lambda on: InSets(Family.BLANKS),
    ),
    AdaptivePart(
        "categories",
        sees="local",
        weights=Weights(4.5, 11, 7.2),
        formula="each label of a column, and its rare ones together",
        fit=lambda on: InSets(Family.CATEGORIES),
    ),
    AdaptivePart(
        "values",
        sees="local",
        weights=Weights(4.5, 2.4, 7.2),
        formula="each common value of a number",
        fit=lambda on: InSets(Family.VALUES),
    ),
    AdaptivePart(
        "roundness",
        sees="shape",
        weights=Weights(4.5, 3.6, 7.2),
        formula="a number is a multiple of 0.001, 0.01, ..., 10,000",
        fit=lambda on: InSets(Family.ROUNDNESS),
    ),
    AdaptivePart(
        "tails",
        sees="shape",
        weights=Weights(2.2, 1.6, 0.4),
        formula="both tails of each number",
        fit=lambda on: InSets(Family.TAILS),
    ),
    AdaptivePart(
        "outliers",
        sees="shape",
        weights=Weights(11, 7.1, 7.2),
        formula="the rows beyond a wide gap in a number",
        fit=lambda on: InSets(Family.OUTLIERS),
    ),
    AdaptivePart(
        "misfits",
        sees="correlation",
        weights=Weights(3.6, 6.4, 9.6),
        formula="the tails of a number's residual given the other columns, and of its size",
        fit=lambda on: InSets(Family.MISFITS),
    ),
    AdaptivePart(
        "rarities",
        sees="correlation",
        weights=Weights(2.5, 7.1, 7.2),
        formula="the rows whose value is rarest given one related column",
        fit=lambda on: InSets(Family.RARITIES),
    ),
    AdaptivePart(
        "corners",
        sees="correlation",
        weights=Weights(0.5, 3.6, 2.6),
        formula="the four corners of any two columns",
        fit=lambda on: InSets(Family.CORNERS),
    ),
)

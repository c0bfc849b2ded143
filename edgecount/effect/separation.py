"""The separation D = 1 - integral of fg / (pf + qg).

D is the R-squared of the best prediction of a row's sample. So the out-of-fold R-squared of any
predictor estimates it from below, and its lower confidence limit is valid. No method bounds it from
above in many columns.
"""

import math
from typing import NamedTuple

import numpy as np

from edgecount.base.arrays import Floats, Longs
from edgecount.effect.candidates import FOLDS, from_moments, from_neighbours, from_sets
from edgecount.effect.labelled import Labelled
from edgecount.effect.stacking import blended
from edgecount.graphs.graph import Graph
from edgecount.kernels.together import together
from edgecount.work import Work

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 1 << 15, 1 << 21, 2048
_UNSEEN_ERRORS = 1.5
"""Added to the standard error, so that a prediction with no error still leaves room for three."""


class Prediction(NamedTuple):
    places: Longs
    chances: Floats
    """Of being an x, learned without the row's own fold."""


def predict_samples(rows: Labelled, graph: Graph | None, seed: int, work: Work) -> Prediction:
    random, points = np.random.default_rng(seed), rows.ground.coordinates(rows.order)
    fold = _deal_folds(rows, random)
    most = max(min(_MOST_ROWS, _MOST_CELLS // points.shape[1]), _FEWEST_ROWS)
    places = np.arange(len(fold))
    if len(fold) > most:
        places = np.sort(random.choice(len(fold), most, replace=False))
    is_x, prior = rows.is_x[places].astype(np.float64), rows.prior[places]
    found = together(
        work,
        len(fold),
        lambda: from_moments(
            np.asarray(points[rows.order[places]], np.float64), is_x - prior, fold[places]
        ),
        lambda: from_sets(rows, fold, places) if len(rows.scanned.scan) else [],
        lambda: [] if graph is None else [from_neighbours(rows, graph, fold)[places]],
    )
    scores = [score for own in found for score in own]
    return Prediction(places, blended(np.array(scores), is_x, prior, fold[places]))


def _deal_folds(rows: Labelled, random: np.random.Generator) -> Longs:
    """At random, whole clusters at a time, with each sample spread evenly over the folds."""
    firsts = owner = np.arange(len(rows.is_x))
    if rows.cluster is not None:
        _, firsts, owner = np.unique(rows.cluster, return_index=True, return_inverse=True)
        firsts, owner = np.sort(firsts), np.argsort(np.argsort(firsts))[owner]
    shuffled = random.permutation(len(firsts))
    shuffled = shuffled[np.argsort(rows.is_x[firsts[shuffled]], stable=True)]
    fold = np.empty(len(firsts), np.int64)
    fold[shuffled] = np.arange(len(firsts)) % FOLDS
    return fold[owner]


def separation_of(rows: Labelled, prediction: Prediction) -> tuple[float, float]:
    """The estimate and its 97.5% lower limit."""
    places, chances = prediction
    is_x = rows.is_x[places]
    errors, baseline = (is_x - chances) ** 2, (is_x - rows.prior[places]) ** 2
    if baseline.sum() == 0:
        return 0.0, 0.0
    unexplained = errors.sum() / baseline.sum()
    influence = errors - unexplained * baseline
    for side in (is_x, ~is_x):
        influence[side] -= influence[side].sum() / max(side.sum(), 1)
    if rows.cluster is not None:
        influence = np.bincount(rows.cluster[places], influence)
    unseen = _UNSEEN_ERRORS * max(len(places) / rows.pieces, 1)
    error = math.hypot(np.linalg.norm(influence), unseen) / baseline.sum()
    estimate = float(1 - unexplained)
    return max(estimate, 0.0), float(max(estimate - rows.quantile(0.025) * error, 0.0))

"""Which rows are x, given the pooled points and the two sample sizes."""

import math

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from edgecount.base.arrays import Flags, Floats
from edgecount.kernels.jit import kernel


def x_chances(log_ratio: Floats, n1: int) -> Floats:
    """pi, with logit(pi_i) = log f(Z_i) - log g(Z_i) + c, where c makes them add up to n1."""
    shift = math.log(n1 / (len(log_ratio) - n1))
    for _ in range(200):
        pi: Floats = expit(log_ratio + shift)
        excess, slope = float(pi.sum()) - n1, float((pi * (1 - pi)).sum())
        if abs(excess) < 1e-5:
            break
        # Newton's step, kept short because the slope vanishes when the samples barely overlap.
        shift -= excess / max(slope, abs(excess) / 2)
    return pi


def redraw_labels(log_ratio: Floats, n1: int, count: int, rng: Generator) -> Flags:
    """`count` label vectors, True for x, each distributed as the true one is given the points.

    The first n1 rows are the true x. That is an exact draw, and Metropolis swaps of an x with a y
    leave its law unchanged, so every state of the chain is an exact draw too.
    """
    rows = len(log_ratio)
    if 2 * n1 <= rows:
        return _swap_chain(np.exp(log_ratio), n1, count, rng)
    return ~_swap_chain(np.exp(-log_ratio[::-1]), rows - n1, count, rng)[:, ::-1]


@kernel
def _swap_chain(odds: Floats, size: int, count: int, rng: Generator) -> Flags:
    """Subsets of `size` rows, with probability in proportion to the product of their odds.

    Between two states each member is offered a swap with a random row, as in a shuffle.
    """
    rows = len(odds)
    order = np.arange(rows)
    chosen = np.zeros((count, rows), dtype=np.bool_)
    for state in range(count):
        for place in range(size):
            chosen[state, order[place]] = True
        for place in range(size):
            # The whole part picks the partner, and the fraction decides on the swap.
            draw = rng.random() * rows
            other = min(int(draw), rows - 1)
            mine, theirs = order[place], order[other]
            swap = other < size or (draw - other) * odds[mine] < odds[theirs]
            order[place], order[other] = (theirs if swap else mine), (mine if swap else theirs)
    return chosen

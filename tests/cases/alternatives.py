"""Ways in which two samples can differ. Each maker takes (rng, n1, n2) and returns (x, y)."""

import numpy as np


def changed(columns, change):
    """x is standard normal, and y is `change(rng, standard normal rows)`."""

    def make(rng, n1, n2):
        return rng.normal(size=(n1, columns)), change(rng, rng.normal(size=(n2, columns)))

    return make


def shift(columns, size, moved=None):
    return changed(columns, lambda rng, y: y + size * (np.arange(columns) < (moved or columns)))


def spread(columns, factor, moved=None):
    return changed(columns, lambda rng, y: y * factor ** (np.arange(columns) < (moved or columns)))


def correlate(rows, rho):
    rows[:, 1] = rho * rows[:, 0] + np.sqrt(1 - rho**2) * rows[:, 1]
    return rows


def correlated(columns, rho):
    return changed(columns, lambda rng, y: correlate(y, rho))


def clump(columns, share, width=0.3):
    def change(rng, y):
        rows = round(share * len(y))
        y[:rows] = 0.7 * rng.normal(size=columns) + width * y[:rows]
        return y

    return changed(columns, change)


def student(columns, freedom):
    return changed(
        columns, lambda rng, y: rng.standard_t(freedom, y.shape) * (1 - 2 / freedom) ** 0.5
    )


def through(make, warp):
    """Both samples of `make`, passed through the same random map."""
    return lambda rng, n1, n2: tuple(warp(rng, rows) for rows in make(rng, n1, n2))


def on_grid(rng, rows):
    return rows + 6 * rng.integers(3, size=rows.shape)


def heavy(rng, rows):
    return rows / np.abs(rng.normal(size=(len(rows), 1)))


def curve(noise_x, noise_y, columns=5):
    """Rows near one closed curve, at different distances from it."""

    def near(rng, rows, noise):
        angle = rng.uniform(0, 2 * np.pi, (rows, 1))
        number = np.arange(columns)
        path = np.sin((number // 2 + 1) * angle + number % 2 * np.pi / 2)
        return path + noise * rng.normal(size=path.shape)

    return lambda rng, n1, n2: (near(rng, n1, noise_x), near(rng, n2, noise_y))


def ripple(columns, waves, depth):
    """Uniform rows, against rows whose density waves along the first column."""

    def make(rng, n1, n2):
        y = rng.random((6 * n2, columns))
        kept = 2 * rng.random(len(y)) < 1 + depth * np.sin(2 * np.pi * waves * y[:, 0])
        return rng.random((n1, columns)), y[kept][:n2]

    return make


def skewed(columns, shape):
    return changed(columns, lambda rng, y: (rng.gamma(shape, size=y.shape) - shape) / shape**0.5)


def two_humps(columns, gap):
    def change(rng, y):
        y[:, 0] = gap * rng.choice([-1, 1], len(y)) + np.sqrt(1 - gap**2) * y[:, 0]
        return y

    return changed(columns, change)


def outliers(columns, share, factor):
    return changed(columns, lambda rng, y: y * np.where(rng.random((len(y), 1)) < share, factor, 1))


def low_rank(make, columns, noise=0.1):
    """The rows of `make`, laid into more columns, as embeddings are."""

    def embed(rng, rows):
        axes = np.random.default_rng(0).normal(size=(rows.shape[1], columns))
        return rows @ axes + noise * rng.normal(size=(len(rows), columns))

    return through(make, embed)


def chained(columns, rho_x, rho_y):
    """Each column leans on the one before by 0.6, but the middle link differs."""

    def sample(rng, rows, middle):
        z = rng.normal(size=(rows, columns))
        for j in range(1, columns):
            rho = middle if j == columns // 2 else 0.6
            z[:, j] = rho * z[:, j - 1] + np.sqrt(1 - rho**2) * z[:, j]
        return z

    return lambda rng, n1, n2: (sample(rng, n1, rho_x), sample(rng, n2, rho_y))


def three_way(columns, share):
    """In some y rows the third column's sign follows the first two. No pair is correlated."""

    def change(rng, y):
        rows = round(share * len(y))
        y[:rows, 2] = np.abs(y[:rows, 2]) * np.sign(y[:rows, 0] * y[:rows, 1])
        return y

    return changed(columns, change)


def beside_rare_flags(make, flags, share):
    """The rows of `make`, with columns that are nearly always 0, as rare categories are."""
    return through(make, lambda rng, z: np.hstack([z, rng.random((len(z), flags)) < share]))


def off_plane(rank, columns, size, noise=0.1):
    """Rows near a plane, with y moved off it by `size` times the noise."""
    flat = low_rank(shift(rank, 0), columns, noise)

    def make(rng, n1, n2):
        x, y = flat(rng, n1, n2)
        return x, y + size * noise / np.sqrt(columns)

    return make


PANEL = {
    "shift 0.27, d=2": shift(2, 0.27),
    "shift 0.16, d=10": shift(10, 0.16),
    "shift 0.08, d=100": shift(100, 0.08),
    "spread x1.1, d=10": spread(10, 1.1),
    "spread x0.97, d=100": spread(100, 0.97),
    "two of 10 columns correlated 0.8": correlated(10, 0.8),
    "3x3 blobs, correlated 0.75": through(correlated(2, 0.75), on_grid),
    "10% of rows in a clump, d=10": clump(10, 0.1),
    "t5 columns, d=10": student(10, 5),
}
"""For 200 against 100 rows."""

OTHERS = {
    "near a curve, noise 0.02 against 0.03": (curve(0.02, 0.03), 200, 100),
    "near a curve, noise 0.1 against 0.08, d=10": (curve(0.1, 0.08, 10), 200, 100),
    "near a curve, noise 0.005 against 0.01": (curve(0.005, 0.01), 200, 100),
    "one of 100 columns shifted 0.55": (shift(100, 0.55, 1), 200, 100),
    "one of 20 columns spread x1.6": (spread(20, 1.6, 1), 200, 100),
    "two of 40 columns correlated 0.9": (correlated(40, 0.9), 200, 100),
    "Cauchy rows, shift 0.3, d=5": (through(shift(5, 0.3), heavy), 200, 100),
    "lognormal rows, shift 0.15, d=10": (
        through(shift(10, 0.15), lambda _, z: np.exp(z)),
        200,
        100,
    ),
    "binary rows, shift 0.25, d=8": (through(shift(8, 0.25), lambda _, z: 1.0 * (z > 0)), 200, 100),
    "8 ripples, d=1": (ripple(1, 8, 0.6), 200, 100),
    "4 ripples, d=2": (ripple(2, 4, 0.8), 200, 100),
    "skewed columns, d=5": (skewed(5, 4), 200, 100),
    "two humps in one of 3 columns": (two_humps(3, 0.92), 200, 100),
    "5% of rows spread x3, d=10": (outliers(10, 0.05, 3), 200, 100),
    "rank 5 in 200 columns, shift 0.2": (low_rank(shift(5, 0.2), 200), 200, 100),
    "shift 0.65, d=1": (shift(1, 0.65), 30, 30),
    "shift 0.45, d=5": (shift(5, 0.45), 25, 25),
    "spread x1.5, d=5": (spread(5, 1.5), 20, 20),
    "two of 3 columns correlated 0.85": (correlated(3, 0.85), 30, 30),
    "shift 0.3, d=10": (shift(10, 0.3), 300, 15),
    "spread x1.2, d=10": (spread(10, 1.2), 300, 15),
    "40% of rows in a clump, d=10": (clump(10, 0.4, 0.5), 300, 15),
    "shift 0.05, d=10": (shift(10, 0.05), 1000, 1000),
    "3x3 blobs, correlated 0.3": (through(correlated(2, 0.3), on_grid), 1000, 1000),
    "1.5% of rows in a clump, d=10": (clump(10, 0.015), 1000, 1000),
    "40 ripples, d=1": (ripple(1, 40, 0.3), 1000, 1000),
    "two humps, d=2": (two_humps(2, 0.72), 1000, 1000),
    "skewed columns, d=3": (skewed(3, 40), 1000, 1000),
    "three-way dependence, d=4": (three_way(4, 0.22), 1000, 1000),
    "a chain of 8 columns, one link 0.6 against 0.2": (chained(8, 0.6, 0.2), 200, 100),
    "a chain of 20 columns, one link 0.6 against 0": (chained(20, 0.6, 0), 200, 100),
    "shift 0.7 in 5 columns, beside 60 rare flags": (
        beside_rare_flags(shift(5, 0.7), 60, 0.006),
        300,
        15,
    ),
    "shift 0.35 in 5 columns, beside 60 rare flags": (
        beside_rare_flags(shift(5, 0.35), 60, 0.01),
        200,
        100,
    ),
    "rank 10 in 30 columns, moved off the plane": (off_plane(10, 30, 0.8), 200, 100),
    "rank 20 in 200 columns, moved off the plane": (off_plane(20, 200, 0.45), 1000, 1000),
}
"""Other shapes, sizes and imbalances, as (maker, n1, n2)."""

"""What people test two tables with. Each takes two pandas frames and gives a p-value."""

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from scipy.special import logsumexp

_PERMUTATIONS = 199


def per_column(x: pd.DataFrame, y: pd.DataFrame) -> float:
    """KS or chi-squared, with Bonferroni. A missing cell is the lowest value, or a label."""
    both, is_y = pd.concat([x, y]), np.arange(len(x) + len(y)) >= len(x)

    def p_value(cells: pd.Series) -> float:
        if cells.dtype == object:
            codes, labels = pd.factorize(cells, use_na_sentinel=False)
            counts = [np.bincount(codes[side], minlength=len(labels)) for side in (~is_y, is_y)]
            return stats.chi2_contingency(counts).pvalue
        values = cells.fillna(-np.inf).to_numpy()
        return stats.ks_2samp(values[~is_y], values[is_y], method="asymp").pvalue

    return min(p_value(cells) for _, cells in both.items()) * both.shape[1]


def boosted(x: pd.DataFrame, y: pd.DataFrame) -> float:
    """LightGBM learns from half of the rows; a rank test judges its scores on the rest."""
    import lightgbm

    both, is_y = pd.concat([x, y]), np.arange(len(x) + len(y)) >= len(x)
    both = both.astype({name: "category" for name, cells in both.items() if cells.dtype == object})
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    model = lightgbm.train(settings, lightgbm.Dataset(both[::2], is_y[::2]))
    scores, held = model.predict(both[1::2], num_threads=1), is_y[1::2]
    return stats.mannwhitneyu(scores[held], scores[~held], alternative="greater").pvalue


def mmd_fuse(x: pd.DataFrame, y: pd.DataFrame) -> float:
    """After Biggs, Schrab and Gretton (2023), with five Gaussian and five Laplace kernels."""
    cells = pd.get_dummies(pd.concat([x, y]), dtype=float)
    points = ((cells - cells.mean()) / cells.std()).fillna(0).to_numpy()
    n1, n2, random = len(x), len(y), np.random.default_rng(0)
    observed = np.arange(n1 + n2) < n1
    is_x = np.array([observed, *(random.permutation(observed) for _ in range(_PERMUTATIONS))])
    is_x, normalised = is_x.astype(np.float32), []
    for metric, power in (("euclidean", 2), ("cityblock", 1)):
        distances = pdist(points, metric).astype(np.float32)
        low, high = np.quantile(distances[distances > 0], [0.05, 0.95])
        for width in np.linspace(low / 2, 2 * high, 5, dtype=np.float32):
            kernel = squareform(np.exp(-((distances / width) ** power) / power))
            towards_x = is_x @ kernel
            within_x = np.sum(towards_x * is_x, axis=1, dtype=float)
            between = towards_x.sum(axis=1, dtype=float) - within_x
            within_y = kernel.sum(dtype=float) - within_x - 2 * between
            mmd = within_x / (n1 * (n1 - 1)) + within_y / (n2 * (n2 - 1)) - 2 * between / (n1 * n2)
            normalised.append(mmd / np.sqrt(np.mean(kernel**2)))
    fused = logsumexp(np.sqrt(min(n1, n2) * (min(n1, n2) - 1)) * np.array(normalised), axis=0)
    return np.mean(fused >= fused[0])

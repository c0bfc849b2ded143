"""Batches of image embeddings against a reference. Needs `pip install scikit-learn`.

Data: Alpaydin and Kaynak's handwritten digits (UCI), as shipped with scikit-learn.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA

from edgecount import two_sample_test

images, digits = load_digits(return_X_y=True)
order = np.random.default_rng(0).permutation(len(images))
vectors, digits = PCA(32, svd_solver="full").fit_transform(images)[order], digits[order]

# The reference has never seen a 6. Twenty of them slip into the second batch.
known, unknown = vectors[digits != 6], vectors[digits == 6]
reference, usual, odd = known[:1000], known[1000:1200], known[1200:1400].copy()
odd[::10] = unknown[:20]

print(two_sample_test(reference, usual, metric="cosine").explanation.summary)
found = two_sample_test(reference, odd, metric="cosine").explanation
print(found.summary)
print("Look at rows", sorted(row.row for row in found.rows[:10] if row.sample == "y"))

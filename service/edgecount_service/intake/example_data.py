"""Two made-up data sets that any caller can name, so that examples work on an empty server."""

from functools import cache
from typing import Any

import numpy as np

from edgecount.tables.convert import as_table
from edgecount.tables.table import Table
from edgecount_schemas.datasets import DatasetOptions
from edgecount_schemas.examples import EXAMPLE_DATASETS
from edgecount_schemas.requests import DATASET_FIELDS
from edgecount_worker.errors import NotFound
from edgecount_worker.kinds.base import AnyKind
from edgecount_worker.stores.datasets import Datasets
from edgecount_worker.stores.ids import derived_id

_ROWS = 300


@cache
def example_table(dataset_id: str) -> Table:
    """Orders in a shop. In the second, prices are higher and more come through the app."""
    later = EXAMPLE_DATASETS.index(dataset_id)
    random = np.random.default_rng(later)
    channels = [0.3, 0.5, 0.2] if later else [0.15, 0.65, 0.2]
    orders = {
        "price": random.lognormal(3.4 + 0.25 * later, 0.4, _ROWS).round(2),
        "items": 1 + random.poisson(2, _ROWS),
        "delivery_hours": random.gamma(9, 4, _ROWS).round(1),
        "channel": random.choice(["app", "web", "phone"], _ROWS, p=channels).tolist(),
    }
    return as_table(orders, dataset_id)


def inline_examples(
    kind: AnyKind, fields: dict[str, Any], tables: dict[str, Table]
) -> dict[str, str]:
    """Move the examples that a body names from its fields to its tables, and return their ids."""
    used = {}
    for name, sample in DATASET_FIELDS.items():
        is_free = sample in kind.inline_fields and sample not in tables
        if is_free and fields.get(name) in EXAMPLE_DATASETS:
            used[sample] = fields.pop(name)
            tables[sample] = example_table(used[sample])
    return used


def store_example(datasets: Datasets, owner: str, example: str) -> str:
    """The id of the owner's own copy, for a monitor to keep."""
    dataset_id = derived_id(owner, example)
    try:
        datasets.find(owner, dataset_id)
    except NotFound:
        datasets.add(owner, example_table(example), DatasetOptions(name=example), dataset_id)
    return dataset_id

"""The example requests of the OpenAPI document. A test runs each one."""

from typing import Any

EXAMPLE_DATASETS = ("example-before", "example-after")
"""The ids of two made-up data sets that every server has."""

TEST: dict[str, Any] = {
    "x": [[0.1, 1.2], [0.4, 0.9], [-0.3, 1.1], [0.2, 0.7], [-0.1, 1.4], [0.5, 1.0]],
    "y": [[1.9, 0.2], [2.3, -0.1], [1.7, 0.4], [2.1, 0.0], [2.6, 0.3], [1.8, -0.2]],
}

POWER: dict[str, Any] = {
    "model": {"family": "normal_scale", "dimension": 10, "theta1": [1.0], "theta2": [1.025]},
    "n1": 2000,
    "n2": 1000,
    "test": {"graph": {"kind": "knn", "k": 2}, "statistic": "directed"},
}

SIMULATION: dict[str, Any] = {
    "model": {"family": "normal_location", "dimension": 5, "theta1": [0.0], "theta2": [0.3]},
    "n1": 60,
    "n2": 40,
    "tests": [{"graph": {"kind": "knn", "k": 5}}, {"graph": {"kind": "mst"}}],
    "grid": {"effect": [0.0, 1.0, 2.0]},
    "replications": 50,
}

_BEFORE, _AFTER = EXAMPLE_DATASETS

NAMED: dict[str, dict[str, dict[str, Any]]] = {
    "test": {
        "Two samples in the request": TEST,
        "Two data sets: these are built in, and POST /v1/datasets gives ids for your own": {
            "x_dataset": _BEFORE,
            "y_dataset": _AFTER,
        },
        "One table with a group column": {
            "data": [
                {"arm": arm, "pain": pain, "sleep_hours": sleep}
                for arm, rows in {
                    "placebo": [(7, 5.5), (6, 6.1), (8, 4.9), (7, 6.4), (5, 5.8), (9, 5.2)],
                    "drug": [(3, 7.2), (4, 6.8), (2, 7.9), (5, 7.0), (3, 6.5), (1, 7.6)],
                }.items()
                for pain, sleep in rows
            ],
            "group_column": "arm",
        },
    },
    "power": {
        "The rows needed for 80% power": {
            "model": {"family": "normal_location", "dimension": 3, "theta1": [0], "theta2": [0.5]},
            "target_power": 0.8,
            "precision": 0.05,
        },
        "The power of one test at given sizes": POWER,
    },
    "simulation": {"Two tests at three effects": SIMULATION},
    "monitor": {
        "A built-in reference. With a history of your own, add batch_column": {"dataset": _BEFORE}
    },
    "batch": {"A built-in batch that differs from that reference": {"y_dataset": _AFTER}},
}
"""By kind of job, then by the title that /docs shows."""

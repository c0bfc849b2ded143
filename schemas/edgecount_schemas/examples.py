"""The example requests of the OpenAPI document. A test runs each one."""

from typing import Any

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

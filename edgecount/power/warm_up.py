"""Compile this package's kernels, or load them from the disk cache."""

from edgecount.power.api import predict_power


def warm_up() -> None:
    model = {"family": "normal_scale", "dimension": 3, "theta1": [1], "theta2": [1.5]}
    predict_power(model=model, n1=10, n2=10, precision=0.25, threads=1)

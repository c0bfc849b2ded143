"""Two-sample tests on geometric graphs.

The functions load on first use, so that reading options and results does not import numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgecount.base.errors import Cancelled, EdgecountError, InvalidInput
from edgecount.version import __version__

if TYPE_CHECKING:
    from edgecount.graphs.api import knn_graph, mst_graph
    from edgecount.monitor.monitor import Monitor
    from edgecount.monitor.replay import replay
    from edgecount.power.api import predict_power, simulate
    from edgecount.tables.options import ReadOptions
    from edgecount.tables.read.files import read_table
    from edgecount.two_sample import two_sample_test

__all__ = [
    "Cancelled",
    "EdgecountError",
    "InvalidInput",
    "Monitor",
    "ReadOptions",
    "__version__",
    "knn_graph",
    "mst_graph",
    "predict_power",
    "read_table",
    "replay",
    "simulate",
    "two_sample_test",
]

_HOMES = {
    "Monitor": "monitor.monitor",
    "ReadOptions": "tables.options",
    "knn_graph": "graphs.api",
    "mst_graph": "graphs.api",
    "predict_power": "power.api",
    "read_table": "tables.read.files",
    "replay": "monitor.replay",
    "simulate": "power.api",
    "two_sample_test": "two_sample",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgecount' has no attribute {name!r}")
    return getattr(import_module(f"edgecount.{_HOMES[name]}"), name)

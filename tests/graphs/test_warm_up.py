import subprocess
import sys

SCRIPT = """
import numpy as np
from numba.core.dispatcher import Dispatcher

from edgecount.graphs.distinct import collapse
from edgecount.graphs.search.index import nearest_to_rows
from edgecount.graphs.algorithms.neighbours import find_neighbours
from edgecount.graphs.algorithms.spanning_trees import spanning_trees
from edgecount.graphs.warm_up import warm_up
from edgecount.work import Work
from tests.graphs.naive import SHAPES, distance_matrix


def refuse(kernel, signature):
    raise AssertionError(f"{kernel} was not warm for {signature}")


warm_up()
Dispatcher.compile = refuse
for shape in ("clusters", "lattice"):
    for width in (1, 40):
        for distance in ("euclidean", "manhattan", "cosine", "given"):
            points = SHAPES[shape](np.random.default_rng(0), 300, width) + 1
            points = distance_matrix(points) if distance == "given" else points
            points.flags.writeable = width == 1
            collapse(points, distance, Work())
            nearest_to_rows(points, np.arange(3), 2, distance, Work())
            for engine in ("exact", "hnsw"):
                find_neighbours(points, 5, distance, engine, Work(2)).graph(3)
                spanning_trees(points, 2, distance, engine, Work(2))
"""


def test_nothing_compiles_after_warm_up(pytestconfig):
    command = [sys.executable, "-c", SCRIPT]
    outcome = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr

import os
import subprocess
import sys

from edgecount_worker.runtime.forkserver import FORKSERVER_PARENT

# A fresh process, because kernels that other tests have loaded would hide a gap.
REQUESTS = """
import gc, sys, threading
import numpy as np
from numba.core.dispatcher import Dispatcher
import edgecount_worker.runtime.preload

assert "polars" not in sys.modules, "its thread pool would not survive a fork"
assert threading.active_count() == 2, "only the thread that watches the parent may run"
gc.unfreeze()
preloaded = set(sys.modules)

def loaded():
    kernels = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
    return {(one.__name__, str(types)) for one in kernels for types in one.signatures}

from edgecount import predict_power, simulate, two_sample_test
from edgecount.tables.storage import dump_table, load_table
from edgecount.tables.convert import as_table
from edgecount_schemas import examples

assert set(sys.modules) == preloaded, "every new consumer would import the code of its first job"

def stored(sample):
    return load_table(b"".join(dump_table(as_table(sample, "x"))))

before, rng = loaded(), np.random.default_rng(0)
for rows, columns in [(30, 1), (3000, 2), (300, 7), (300, 40), (100, 300)]:
    x, y = rng.normal(size=(2, rows, columns))
    for form in (np.float64, np.float32, np.asfortranarray, np.round):
        two_sample_test(stored(form(x)), stored(form(y)))
    for metric in ("euclidean", "manhattan", "cosine"):
        for graph in ({"k": 3}, {"kind": "mst", "k": 2}, {"engine": "hnsw"}):
            two_sample_test(stored(x), stored(y), metric=metric, graph=graph, explain=False)
x, y = rng.normal(size=(2, 40, 2))
for options in (
    *({"graph": kind} for kind in ("matching", "path", "delaunay")),
    *({"statistic": name} for name in ("hotelling", "depth_spatial", "depth_mahalanobis")),
    *({"scale": scale} for scale in ("rank", "robust", "none")),
    {"block_size": 4},
):
    two_sample_test(stored(x), stored(y), **options)
for kind in ("knn", "mst"):
    two_sample_test(distances=stored(np.abs(x[:, :1] - x[:, 0])), n1=20, graph=kind)
records = [{"a": a, "b": "uv"[int(b > 0)], "g": "pqr"[i % 3]} for i, (a, b) in enumerate(x)]
two_sample_test(data=stored(records), group_column="g")
predict_power(examples.POWER, precision=0.2)
predict_power(x=stored(x), y=stored(y), n1=20, n2=20, precision=0.2)
simulate(examples.SIMULATION, replications=2)
assert loaded() == before, loaded() - before
"""


def test_the_fork_server_can_be_forked_and_holds_every_kernel_that_requests_reach():
    environment = os.environ | {FORKSERVER_PARENT: str(os.getpid())}
    done = subprocess.run(
        [sys.executable, "-c", REQUESTS + "print('done')"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.stdout == "done\n", done.stderr

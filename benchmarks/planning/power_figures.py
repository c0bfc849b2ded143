"""Run the specs in examples/figures and draw them into docs/images.

python -m benchmarks power_figures [figure-3 ...]
"""

import json
import sys
import time
from pathlib import Path

from benchmarks.harness import THREADS, duration
from edgecount import simulate
from edgecount.power.export import to_csv
from edgecount.power.plots import plot

ROOT = Path(__file__).parents[2]


def main() -> None:
    specs = sorted((ROOT / "examples/figures").glob("*.json"))
    for path in (path for path in specs if path.stem in sys.argv[1:] or not sys.argv[1:]):
        begin = time.perf_counter()
        result = simulate(json.loads(path.read_text()), threads=THREADS)
        print(f"\n{path.stem}: {duration(time.perf_counter() - begin)}\n{to_csv(result)}")
        (ROOT / "docs/images" / f"{path.stem}.svg").write_bytes(plot(result, "svg"))

"""Monitors beside Evidently and NannyML. Arguments: a stream, then NAME=PYTHON for each peer.

The peers need older versions of pandas, so each has an environment of its own. At three points of
the stream all are given the last 56 batches, then the next ten, and the first two with each fault.
"""

import copy
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import print_header, print_row
from benchmarks.monitoring.streams import HISTORY, STREAMS, numbered
from edgecount import Monitor

POINTS, ORDINARY, FAULTY = 3, 10, 2


def ask_peer(peer: str, reference: pd.DataFrame, batches: list[pd.DataFrame]) -> dict[str, list]:
    name, _, python = peer.partition("=")
    with TemporaryDirectory() as folder:
        reference.to_parquet(f"{folder}/reference.parquet")
        numbered(batches).to_parquet(f"{folder}/batches.parquet")
        command = [python, str(Path(__file__).with_name("peer.py")), name, folder]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(printed.splitlines()[-1])


def main() -> None:
    stream, random, alarms = STREAMS[sys.argv[1]](), np.random.default_rng(1), defaultdict(list)
    for start in np.linspace(HISTORY, len(stream.batches) - ORDINARY - 1, POINTS).astype(int):
        reference = numbered(stream.batches[start - HISTORY : start])
        batches = stream.batches[start : start + ORDINARY]
        batches += [
            fault.plant(one, random) for fault in stream.faults.values() for one in batches[:FAULTY]
        ]
        monitor = Monitor(reference, batch_column="batch")
        alarms["edgecount"].append([copy.copy(monitor).check(batch).alarm for batch in batches])
        # The peers have no notion of ids and time stamps.
        kept = monitor.baseline.columns
        for peer in sys.argv[2:]:
            for rule, found in ask_peer(
                peer, reference[[*kept, "batch"]], [one[kept] for one in batches]
            ).items():
                alarms[rule].append(found)
    alarms.pop("seconds", None)
    print_header(sys.argv[1], "false alarms", "missed faults")
    for rule, found in alarms.items():
        ordinary, faulty = np.split(np.array(found, bool), [ORDINARY], axis=1)
        print_row(
            rule, f"{ordinary.sum()} of {ordinary.size}", f"{(~faulty).sum()} of {faulty.size}"
        )

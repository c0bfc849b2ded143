"""Writes released/, with the code of commit 7871697. Its imports name that commit's modules.

git clone . /tmp/old && git -C /tmp/old checkout 7871697
PYTHONPATH=/tmp/old:/tmp/old/schemas:/tmp/old/worker:/tmp/old/service \\
    .venv/bin/python tests/compatibility/write_stores.py
"""

import csv
import json
import socket
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import numpy as np
from benchmarks.deployment import Redis
from dumps import dump_redis, dump_sqlite

from edgecount import read_table
from edgecount_service import access, chores
from edgecount_worker import partial, tasks
from edgecount_worker.backend import Backend
from edgecount_worker.settings import Settings
from edgecount_worker.stores.redis import connect

RELEASED = Path(__file__).parent / "released"
API_KEY = "key-of-the-release"
OWNER = access._owner_of(API_KEY.encode())

MODEL = {"family": "normal_location", "dimension": 2, "theta1": [0], "theta2": [0.8]}
KNN = {"graph": {"kind": "knn", "k": 3}, "statistic": "generalized", "scale": "none"}
HOTELLING = {"statistic": "hotelling", "scale": "none"}


def write_samples():
    rng = np.random.default_rng(0)
    np.save(RELEASED / "matrix.npy", rng.normal(size=(20, 3)).round(3))
    with (RELEASED / "visits.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "site", "mass", "dose", "colour", "insured", "seen", "remark"])
        for row in range(36):
            writer.writerow(
                [
                    f"P{row:03}",
                    ("east", "north", "south")[row % 3],
                    round(rng.normal(70 + 15 * (row % 3), 5), 2),
                    "" if row % 7 == 3 else round(rng.gamma(4), 3),
                    "" if row % 11 == 5 else rng.choice(["red", "grün", "blue"]),
                    rng.choice(["true", "false"]),
                    "" if row == 8 else date(2024, 1, 1) + timedelta(int(rng.integers(300))),
                    f"came back after {row + 2} days, feeling {rng.choice(['well', 'tired'])}",
                ]
            )


def requests(datasets, seed):
    """A request of each kind and form. Another seed gives other content."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(20, 3)).round(3), rng.normal(1, size=(16, 3)).round(3)
    pair, pooled = {"x": x.tolist(), "y": y.tolist()}, np.vstack([x[:6], y[:6]])
    records = [
        {"arm": "ab"[i % 2], "size": None if i == 4 else size, "tone": "uvw"[i % 3]}
        for i, size in enumerate(x[:, 0].tolist())
    ]
    visits = {"dataset": datasets["visits"], "group_column": "site", "seed": seed}
    two_sites = visits | {"groups": ["east", "south"], "columns": ["mass"]}
    stored = {"x_dataset": datasets["matrix"], "y": pair["y"]}
    distances = np.linalg.norm(pooled[:, None] - pooled, axis=2).round(4).tolist()
    question = {"n1": 30, "n2": 20, "precision": 0.2, "seed": seed}
    return {
        "matrices": ("test", pair),
        "edge counts": ("test", pair | KNN | {"explain": False}),
        "records": ("test", {"data": records, "group_column": "arm"}),
        "groups": ("test", visits),
        "stored table": ("test", two_sites | HOTELLING | {"explain": False}),
        "stored matrix": ("test", stored | HOTELLING | {"explain": False}),
        "distances": ("test", {"distances": distances, "n1": 6, "graph": {"kind": "mst"}}),
        "power": ("power", question | {"model": MODEL, "test": {"graph": {"k": 3}}}),
        "pilot": ("power", question | stored | {"n1": 12, "n2": 10}),
        "simulation": ("simulation", simulation(seed)),
    }


def simulation(seed):
    sizes = {"n1": 20, "n2": 15, "replications": 10, "seed": seed}
    return sizes | {"model": MODEL, "tests": [{"graph": {"k": 3}}], "grid": {"effect": [2, 1, 0]}}


class Writer:
    def __init__(self, **where):
        self.backend = Backend(Settings(**where, max_cache_bytes=20_000))
        self.jobs = {}

    def submit(self, name, kind, request):
        found, _ = chores.submit(self.backend, OWNER, kind, json.dumps(request).encode(), name)
        self.jobs[name] = {"id": found.job.id, "kind": kind}
        return found.job.id

    def work(self, job_id, pieces=100):
        while pieces and (job := self.backend.leases.claim(job_id)):
            tasks.Task(self.backend, job, tasks.Work()).run()
            pieces -= 1

    def result(self, job_id):
        job, result = self.backend.jobs.find(OWNER, job_id)
        return json.loads(result or partial.encode(partial.result_so_far(self.backend.jobs, job)))

    def write(self, dump):
        datasets = {
            path.stem: json.loads(self.backend.datasets.add(OWNER, read_table(path)))
            for path in (RELEASED / "visits.csv", RELEASED / "matrix.npy")
        }
        ids = {name: dataset["id"] for name, dataset in datasets.items()}
        self.end_jobs(ids)
        self.queue_jobs(ids)
        written = {"api_key": API_KEY, "written_at": time.time(), "store": dump()}
        self.note_answers()
        return {"datasets": datasets, "jobs": self.jobs, **written}

    def end_jobs(self, datasets):
        for name, request in requests(datasets, 1).items():
            self.work(self.submit(f"finished {name}", *request))
        unwanted = {"x": [1, 2, 3], "y": [4, 5, 6]}
        absent = {"dataset": datasets["visits"], "group_column": "absent"}
        self.work(self.submit("failed", "test", absent))
        self.backend.jobs.cancel(OWNER, self.submit("cancelled", "test", unwanted))
        self.work(job_id := self.submit("cancelled simulation", "simulation", simulation(2)), 1)
        self.backend.jobs.cancel(OWNER, job_id)
        self.jobs["cancelled simulation"]["powers"] = self.powers(job_id)
        if url := self.backend.settings.redis_url:  # A worker would have taken these messages.
            connect(url.get_secret_value()).delete(
                "edgecount:1:queue:quick", "edgecount:1:queue:long"
            )

    def queue_jobs(self, datasets):
        for name, request in requests(datasets, 3).items():
            self.submit(f"queued {name}", *request)
        self.work(job_id := self.submit("half-finished simulation", "simulation", simulation(4)), 2)
        self.jobs["half-finished simulation"]["powers"] = self.powers(job_id)
        self.backend.leases.claim(self.submit("abandoned", *requests(datasets, 5)["edge counts"]))

    def powers(self, job_id):
        return [cell["power"] for cell in self.result(job_id)["cells"]]

    def note_answers(self):
        """The release's own values of the statistics that were asked for by name."""
        for name, statistic in [
            ("queued edge counts", "generalized"),
            ("queued stored table", "hotelling"),
            ("queued stored matrix", "hotelling"),
        ]:
            self.work(job_id := self.jobs[name]["id"])
            value = self.result(job_id)["statistics"][statistic]["value"]
            self.jobs[name]["statistics"] = {statistic: value}


def save(name, content):
    text = json.dumps(content, indent=1, ensure_ascii=False)
    # Celery signs each message with the name of the machine.
    text = text.replace(f"@{socket.gethostname()}", "@host")
    (RELEASED / name).write_text(text + "\n", "utf-8")


def main():
    write_samples()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writer = Writer(data_dir=folder, redis_url=None)
        save("sqlite.json", writer.write(lambda: dump_sqlite(folder)))
        redis = Redis(folder)
        try:
            writer = Writer(redis_url=redis.url)
            save("redis.json", writer.write(lambda: dump_redis(connect(redis.url))))
        finally:
            redis.stop()


if __name__ == "__main__":
    main()

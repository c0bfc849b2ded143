"""Requests that several test modules send."""

import io
import json
from pathlib import Path

import numpy as np

from edgecount_worker.jobs.results import encode_result
from tests.support.deployment import eventually

ROOT = Path(__file__).parents[2]
WINE = json.loads((ROOT / "examples/wine.json").read_text())


def samples(seed, rows=30, columns=3, **options):
    """Each test uses its own seed, so that it meets no other test's cache entries."""
    x, y = np.random.default_rng(seed).normal(size=(2, rows, columns)).tolist()
    return {"x": x, "y": y, **options}


def slow_test(seed):
    """It would take minutes."""
    return samples(seed, 20_000, 2, calibration="permutation", permutations=1_000_000)


def simulation(seed, points=3, replications=20):
    """Each point of the grid is at least one chunk."""
    return {
        "model": {"family": "normal_location", "dimension": 3, "theta1": [0], "theta2": [0.4]},
        "n1": 60,
        "n2": 40,
        "tests": [{"graph": {"kind": "knn", "k": 3}}],
        "grid": {"effect": np.linspace(0, 2, points).tolist()},
        "replications": replications,
        "seed": seed,
    }


def npy(rows):
    file = io.BytesIO()
    np.save(file, np.asarray(rows))
    return file.getvalue()


def upload(client, content, headers=None, **options):
    reply = client.post("/v1/datasets", files={"file": content}, data=options, headers=headers)
    assert reply.status_code == 201, reply.text
    return reply.json()


def result_of(client, body, path="/v1/tests", **keywords):
    reply = client.post(path, json=body, params={"wait": 100}, **keywords)
    assert (reply.status_code, reply.json()["status"]) == (200, "succeeded"), reply.text
    return reply.json()["result"]


def as_json(result):
    """A result of the library, as the service would send it."""
    return json.loads(encode_result(result))


def numbers(result):
    """A test's result, less what depends on the cache."""
    return {name: value for name, value in result.items() if name != "cached"}


def start(client, path, body):
    reply = client.post(path, json=body, params={"wait": 0})
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def job_when(client, job_id, condition, seconds=60):
    def check():
        reply = client.get(f"/v1/jobs/{job_id}")
        return reply.is_success and condition(reply.json()) and reply.json()

    return eventually(check, seconds, step=0.05)


def ended(client, job_id, seconds=60):
    return job_when(client, job_id, lambda job: job["status"] not in ("queued", "running"), seconds)


def detail(reply, status):
    """The reason of a refusal, which must be a short problem document."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    assert len(reply.content) < 700
    return reply.json()["detail"]

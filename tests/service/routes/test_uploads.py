"""Uploads in several parts, their names and lifetimes, and what a broken one leaves behind."""

import gzip
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from typer.testing import CliRunner

from edgecount_service.cli import app
from edgecount_worker.stores.redis import connect
from tests.support.bodies import detail, npy, result_of, samples, upload
from tests.support.deployment import Deployment, eventually


def listed(service):
    return service.client.get("/v1/datasets", params={"limit": 1000}).json()["datasets"]


def test_file_parts_are_joined(embedded):
    parts = {"site=a/1.csv": b"n,odd\n1,1\n2,2\n", "site=b/2": gzip.compress(b'{"n":3,"odd":"3+"}')}
    reply = embedded.client.post("/v1/datasets", files=[("file", part) for part in parts.items()])
    n, odd, site = reply.json()["columns"]
    assert (reply.json()["rows"], n["problem"], site["categories"]) == (3, None, 2)
    assert "column 'odd'" in odd["problem"]


def test_a_data_set_is_named_listed_and_renewed_by_a_job(service):
    body = samples(35)
    made = upload(service.client, npy(body.pop("x")), name="März <b>", ttl_seconds=600)
    assert (made["name"], made["ttl_seconds"]) == ("März <b>", 600)
    assert listed(service)[0].items() <= made.items()
    result_of(service.client, body | {"x_dataset": made["id"]})
    later = service.client.get(f"/v1/datasets/{made['id']}").json()
    assert later.pop("expires_at") > made.pop("expires_at")
    assert later == made
    too_long = {"files": {"file": b"a\n1\n"}, "data": {"ttl_seconds": 1e9}}
    assert "at most 2592000" in detail(service.client.post("/v1/datasets", **too_long), 422)


def test_an_uploader_who_hangs_up_leaves_no_rows(embedded):
    before = listed(embedded)
    content = b'hung_up, "b"\n' + b'1.5, "2"\n' * 100_000
    request = httpx.Request("POST", f"{embedded.url}/v1/datasets", files={"file": content})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    logged = len(embedded.server.lines())
    with socket.create_connection((request.url.host, request.url.port)) as connection:
        connection.sendall(f"POST /v1/datasets HTTP/1.1\r\n{head}\r\n".encode() + request.read())
        time.sleep(0.05)  # long enough for the body to arrive, and too short to read it
    eventually(
        lambda: {400, 499} & {line.get("status") for line in embedded.server.lines()[logged:]}
    )
    blobs = embedded.folder / "data" / "blobs"
    eventually(lambda: listed(embedded) == before)
    assert not any(b"hung_up" in path.read_bytes() for path in blobs.glob("dataset-*"))


@pytest.fixture(scope="module")
def own(require, tmp_path_factory):
    require("redis-server")
    folder = tmp_path_factory.mktemp("uploads")
    with Deployment("distributed", folder, workers=0, max_body_bytes=40_000_000) as deployment:
        yield deployment


def test_the_size_limit_applies_after_decompression(own):
    packed = gzip.compress(b"12,34\n" * 7_000_000, 1)
    assert "40,000,000" in detail(own.client.post("/v1/datasets", files={"file": packed}), 413)


def test_a_redis_that_stalls_during_an_upload_keeps_no_rows(own):
    redis, content = connect(own.redis.url), npy(np.ones((490_000, 10)))
    with ThreadPoolExecutor(1) as pool:
        reply = pool.submit(own.client.post, "/v1/datasets", files={"file": content})
        eventually(lambda: redis.keys("*blob:dataset-*"), step=0.001)
        own.redis.process.send_signal(signal.SIGSTOP)
        try:
            detail(reply.result(), 503)
        finally:
            own.redis.process.send_signal(signal.SIGCONT)
    eventually(lambda: not redis.keys("*dataset-*"), seconds=10)
    assert listed(own) == []


@pytest.mark.parametrize("parts", [2, 4])
def test_the_command_line_takes_a_folder_and_standard_input(parts, embedded, tmp_path, monkeypatch):
    monkeypatch.setattr("edgecount_service.cli.remote._MOST_PARTS", 3)
    x, y = np.random.default_rng(36).normal(size=(2, 101))
    for k, piece in enumerate(np.array_split(x, parts)):
        (tmp_path / f"{k}.csv").write_text("a\n" + "".join(f"{cell}\n" for cell in piece))
    lines = "".join(json.dumps({"a": cell}) + "\n" for cell in y.tolist())
    expected = result_of(embedded.client, {"x": x.tolist(), "y": y.tolist()})["p_value"]
    for where in ([], ["--url", embedded.url]):
        command = ["test", str(tmp_path), "-", "--json", *where]
        outcome = CliRunner().invoke(app, command, input=gzip.compress(lines.encode()))
        assert json.loads(outcome.stdout)["p_value"] == expected

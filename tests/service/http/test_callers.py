"""Callers who stall, hang up, compress, label their jobs or come through a proxy."""

import gzip
import json
import re
import socket
from contextlib import ExitStack

import httpx
import pytest

from tests.support.bodies import (
    detail,
    ended,
    job_when,
    numbers,
    result_of,
    samples,
    simulation,
    slow_test,
    start,
)
from tests.support.deployment import Deployment, eventually
from tests.support.network import Nginx

GZIP = {"Content-Encoding": "gzip"}
ADDRESS_OF_A_POD = {"Host": "10.1.2.3:8000"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"client_seconds": 1, "max_body_bytes": "4MB", "allow_anonymous": True}
    folder = tmp_path_factory.mktemp("callers")
    with Deployment("embedded", folder, threads=1, root_path="/set", **settings) as deployment:
        yield deployment


def sent(server, text):
    connection = socket.create_connection(("127.0.0.1", server.client.base_url.port), 10)
    connection.sendall(text)
    return connection


def posted(server, path, body, length=None, more=""):
    head = f"POST {path} HTTP/1.1\r\nContent-Length: {length or len(body)}\r\n{more}\r\n"
    return sent(server, head.encode() + body)


def test_stalled_headers_and_bodies_are_timed_out(server):
    form = "Content-Type: multipart/form-data; boundary=b\r\n"
    stalled = [
        (sent(server, b""), b""),
        (sent(server, b"GET /healthz HTTP/1.1\r\nHo"), b""),
        (sent(server, b"GET /healthz HTTP/1.1\r\nA: " + b"a" * 70_000), b"HTTP/1.1 400"),
        (posted(server, "/v1/tests", b"{", 100), b"HTTP/1.1 408"),
        (posted(server, "/v1/datasets", b"--b\r\n", 100, form), b"HTTP/1.1 408"),
    ]
    for connection, answer in stalled:
        with connection, connection.makefile("rb") as stream:
            assert stream.read()[:12] == answer


def test_a_wait_ends_with_its_caller_and_so_does_a_job_that_nobody_can_name(server):
    def listed():
        return server.client.get("/v1/jobs?status=queued&status=running").json()["jobs"]

    bodies = [slow_test(80) | {"labels": {"keep": ""}}, slow_test(81)]
    with ExitStack() as callers:
        for count, body in enumerate(bodies, 1):
            callers.enter_context(posted(server, "/v1/tests?wait=600", json.dumps(body).encode()))
            eventually(lambda count=count: len(listed()) == count)
        unnamed, labelled = listed()
        callers.enter_context(
            sent(server, f"GET /v1/jobs/{labelled['id']}?wait=600 HTTP/1.1\r\n\r\n".encode())
        )
    eventually(lambda: [job["id"] for job in listed()] == [labelled["id"]])
    assert ended(server.client, unnamed["id"])["status"] == "cancelled"
    assert sum(line.get("job_id") == labelled["id"] for line in server.server.lines()) == 2
    server.client.delete(f"/v1/jobs/{labelled['id']}")


def test_a_gzip_body_is_read_within_the_limit(server):
    def post(content, headers=GZIP):
        return server.client.post("/v1/tests?wait=60", content=content, headers=headers)

    packed = gzip.compress(json.dumps(samples(82)).encode())
    assert numbers(post(packed).json()["result"]) == numbers(result_of(server.client, samples(82)))
    assert "4,000,000 bytes" in detail(post(gzip.compress(b" " * 4_000_001)), 413)
    assert "cut short" in detail(post(packed[:-20]), 422)
    assert "use gzip" in detail(post(packed, {"Content-Encoding": "br"}), 415)


def test_a_grid_is_measured_before_it_is_built(server):
    spec = simulation(83, points=2000)
    spec["model"] |= {"dimension": 10_000, "theta2": [1] * 10_000}
    assert "40,000,000 numbers" in detail(server.client.post("/v1/simulations", json=spec), 422)


def test_probes_may_come_by_address_and_nothing_else_may(server, embedded):
    def status(service, path, headers=ADDRESS_OF_A_POD):
        return service.client.get(path, headers=headers).status_code

    assert [status(server, path) for path in ("/healthz", "/readyz", "/metrics")] == [200] * 3
    assert status(server, "/v1/jobs") == status(embedded, "/metrics") == 403
    assert status(server, "/metrics", {"Host": "elsewhere.example"}) == 403


def test_docs_locations_and_reports_work_behind_a_proxy(server, embedded, require, tmp_path):
    routes = f"""
        location /set/ {{ proxy_pass {server.url}; }}
        location /a/b/ {{ proxy_pass {embedded.url}/; proxy_set_header X-Forwarded-Prefix /a/b; }}
    """
    proxy = Nginx(require("nginx"), tmp_path, routes)
    try:
        client = httpx.Client(base_url=proxy.url, trust_env=False, follow_redirects=True)
        for prefix in ("/set", "/a/b"):
            page = eventually(lambda prefix=prefix: client.get(f"{prefix}/docs").text)
            addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", page)
            assert len(addresses) == 4 and all(client.get(one).is_success for one in addresses)
            assert client.get(f"{prefix}/openapi.json").json()["servers"] == [{"url": prefix}]
            made = client.post(f"{prefix}/v1/tests?wait=0", json=samples(84))
            job = client.get(made.headers["location"], params={"wait": 60}).json()
            assert "<html" in client.get(job["report_url"], timeout=60).text
            start_page = client.get(f"{prefix}/").text
            parts = re.findall(r'(?:src|href)="(\w[\w./]*)"', start_page)
            assert len(parts) == 3 and all(client.get(f"{prefix}/{p}").is_success for p in parts)
    finally:
        proxy.stop()
    assert start(server.client, "/v1/tests", samples(85))
    for forged in ("//elsewhere.example", "/a'b", "/.."):
        assert (
            forged not in embedded.client.get("/docs", headers={"X-Forwarded-Prefix": forged}).text
        )


def test_jobs_are_listed_by_status_kind_and_label(service):
    def ids(query):
        return [job["id"] for job in client.get(f"/v1/jobs?{query}").json()["jobs"]]

    client, labels = service.client, {"suite": "callers", "day": "a=1 <b>"}
    first, cached = (
        client.post("/v1/tests?wait=60", json=samples(86, labels=labels)).json() for _ in range(2)
    )
    assert first["labels"] == cached["labels"] == labels and cached["result"]["cached"]["result"]
    assert first["verdict"] == cached["verdict"] == first["result"].get("verdict")
    other = start(
        client, "/v1/simulations", simulation(86, 2000) | {"labels": {"suite": "callers"}}
    )
    client.post(f"/v1/jobs/{other}/cancel")
    assert ids("label=suite=callers") == [other, cached["id"], first["id"]]
    assert ids("label=suite&label=day=a=1 <b>") == ids("label=suite&kind=test") == ids("label=day")
    assert ids("label=suite&status=cancelled&status=failed") == [other]
    assert ids("label=suite=other") == []
    for query in ("status=done", "kind=tests", "stauts=failed"):
        assert query.partition("=")[0] in detail(client.get(f"/v1/jobs?{query}"), 422)
    for bad in (["a"], {"a=b": ""}, {"a": 1}, dict.fromkeys("abcdefghijklmnopq", "")):
        assert "labels" in detail(client.post("/v1/tests", json=samples(86, labels=bad)), 422)


def test_a_browser_that_has_had_the_last_event_is_told_to_stop(embedded):
    job_id = start(embedded.client, "/v1/tests", samples(87))
    job_when(embedded.client, job_id, lambda job: job["result"])
    path = f"/v1/jobs/{job_id}/events"
    [last] = re.findall(r"^id: (.*)$", embedded.client.get(path).text, re.MULTILINE)
    assert embedded.client.get(path, headers={"Last-Event-ID": last}).status_code == 204

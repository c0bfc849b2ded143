"""Keys, hosts and limits."""

import socket
import subprocess
from contextlib import ExitStack

import pytest

from edgecount.base.errors import InvalidInput
from edgecount_service.http.access import check_bind
from edgecount_worker.settings import Settings, read_settings
from tests.support.bodies import (
    detail,
    ended,
    npy,
    result_of,
    samples,
    simulation,
    slow_test,
    start,
    upload,
)
from tests.support.deployment import EDGECOUNT, Deployment, eventually

ANN, BOB = ({"Authorization": f"Bearer {key}"} for key in ("key-of-ann", "key-of-bob"))


@pytest.fixture(scope="module")
def strict(mode, tmp_path_factory):
    settings = {
        "api_keys": "key-of-ann, key-of-bob",
        "log_level": "debug",
        "threads": 1,
        "max_body_bytes": "6MB",
        "max_store_bytes": "4MB",
        "max_queue_depth": 2,
        "job_seconds": 4,
        "job_memory_bytes": "500MB",
    }
    with Deployment(mode, tmp_path_factory.mktemp("strict"), **settings) as deployment:
        deployment.client.headers.update(ANN)
        yield deployment


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Basic key-of-ann"])
def test_a_key_is_needed_for_all_but_status(strict, header):
    headers = {"Authorization": header}
    reply = strict.client.post("/v1/tests", json=samples(50), headers=headers)
    assert "Bearer KEY" in detail(reply, 401)
    assert reply.headers["www-authenticate"] == "Bearer"
    for path in ("/healthz", "/readyz", "/metrics", "/openapi.json", "/docs"):
        assert strict.client.get(path, headers=headers).status_code == 200


def test_another_key_sees_nothing(strict):
    client, body = strict.client, samples(51)
    job_id = client.post("/v1/tests?wait=60", json=body).json()["id"]
    dataset_id = upload(client, npy(body["x"]))["id"]
    for method, path in [
        ("GET", f"/v1/tests/{job_id}"),
        *(("GET", f"/v1/jobs/{job_id}{more}") for more in ("", "/events", "/report", "/csv")),
        ("POST", f"/v1/jobs/{job_id}/cancel"),
        ("DELETE", f"/v1/jobs/{job_id}"),
        ("GET", f"/v1/datasets/{dataset_id}"),
        ("DELETE", f"/v1/datasets/{dataset_id}"),
    ]:
        detail(client.request(method, path, headers=BOB), 404)
    borrowed = {"x_dataset": dataset_id, "y": body["y"]}
    detail(client.post("/v1/tests", json=borrowed, headers=BOB), 404)
    assert client.get("/v1/jobs", headers=BOB).json()["jobs"] == []
    assert result_of(client, body, headers=BOB)["cached"] == {"graph": False, "result": False}
    assert result_of(client, borrowed)["cached"]["result"]


def test_logs_hold_no_values_and_no_keys(strict):
    rows = [[7654321.25, 1], [2, 3], [4, 5]]
    for y in (rows, [[7654321.25, "7654321"]] * 2):
        strict.client.post("/v1/tests?token=key-of-ann", json={"x": rows, "y": y})
    strict.client.get("/v1/tests/key-of-ann", headers={"Authorization": "Bearer key-of-eve"})
    for program in (strict.server, strict.computing):
        text = program.log.read_text()
        assert "7654321" not in text and "key-of" not in text
        assert len(program.lines()) == len(text.splitlines()) > 0


def test_a_body_that_is_too_large_is_refused_before_it_is_sent(strict):
    with socket.create_connection(("127.0.0.1", strict.client.base_url.port), 10) as connection:
        connection.sendall(
            b"POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\n"
            b"Authorization: Bearer key-of-ann\r\nContent-Length: 50000000000\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_unstated_length_is_refused_at_the_limit(strict):
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    for path in ("/v1/tests", "/v1/datasets"):
        reply = strict.client.post(
            path,
            content=iter([part] + [b" " * 1_000_000] * 7),
            headers={"Content-Type": "multipart/form-data; boundary=b"},
        )
        assert "6,000,000 bytes" in detail(reply, 413)


def test_a_key_with_many_stalled_bodies_is_refused_and_another_is_not(strict):
    head = b"POST /v1/tests HTTP/1.1\r\nAuthorization: Bearer key-of-ann\r\nContent-Length: 99999"
    with ExitStack() as held:
        for _ in range(110):
            connection = socket.create_connection(("127.0.0.1", strict.client.base_url.port), 10)
            held.enter_context(connection).sendall(head + b"\r\n\r\n" + b" " * 70_000)
        eventually(lambda: any(line.get("status") == 429 for line in strict.server.lines()))
        result_of(strict.client, samples(56), headers=BOB)


def test_a_full_store_refuses_clearly(strict):
    reply = strict.client.post("/v1/datasets", files={"file": npy([0.5] * 600_000)})
    assert "store is full" in detail(reply, 507)


def test_a_full_queue_is_a_429_and_a_slow_job_meets_the_time_limit(strict):
    slow, queued = (start(strict.client, "/v1/tests", slow_test(seed)) for seed in (52, 53))
    reply = strict.client.post("/v1/simulations", json=simulation(52))
    assert "limit of 2" in detail(reply, 429) and reply.headers["retry-after"]
    assert "no result" in detail(strict.client.get(f"/v1/jobs/{queued}/report"), 409)
    strict.client.delete(f"/v1/jobs/{queued}")
    result_of(strict.client, samples(52))
    assert ended(strict.client, slow)["error"]["code"] == "time_limit"


def test_a_misjudged_job_leaves_the_quick_lane_and_holds_up_no_other_key(strict):
    """Nothing says beforehand how many groups a table has."""
    rows = [{"group": f"g{n % 30}", "size": n * 37 % 1001} for n in range(1500)]
    body = {"data": rows, "group_column": "group", "permutations": 10_000}
    jobs = [start(strict.client, "/v1/tests", body | {"seed": seed}) for seed in range(2)]
    result_of(strict.client, samples(55), headers=BOB)
    assert strict.client.get(f"/v1/jobs/{jobs[1]}").json()["status"] == "queued"
    eventually(lambda: strict.metric('edgecount_queue_depth{lane="long"}'))
    for job_id in jobs:
        assert strict.client.post(f"/v1/jobs/{job_id}/cancel").json()["retries"] == 0


def test_a_graph_that_cannot_fit_is_refused_at_once(strict):
    body = {"x": [0] * 70_000, "y": [1] * 70_000, "graph": {"k": 1000}}
    assert "may use 500 MB" in detail(strict.client.post("/v1/tests?wait=0", json=body), 422)


def test_a_job_that_takes_too_much_memory_fails_alone(strict):
    spec = simulation(54, points=1, replications=1) | {"n1": 5_000_000, "n2": 5_000_000}
    job = ended(strict.client, start(strict.client, "/v1/simulations", spec))
    assert (job["error"]["code"], job["retries"]) == ("memory_limit", 0)
    result_of(strict.client, simulation(54, replications=2), "/v1/simulations")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_keys_foreign_hosts_and_origins_are_refused(embedded, headers, status):
    assert embedded.client.get("/v1/jobs", headers=headers).status_code == status


def test_other_machines_are_served_only_with_keys_or_by_name():
    check_bind("::1", Settings())
    check_bind("0.0.0.0", Settings(api_keys="key"))
    check_bind("0.0.0.0", Settings(allow_anonymous=True))
    for host in ("0.0.0.0", "::", ""):
        with pytest.raises(InvalidInput, match="EDGECOUNT_API_KEYS"):
            check_bind(host, Settings())


@pytest.mark.parametrize(
    ("name", "value"),
    [("REDIS_URL", "http://user:secret@localhost"), ("API_KEYS", " , "), ("THREADS", "0")],
)
def test_a_bad_setting_is_named_and_not_shown(monkeypatch, name, value):
    monkeypatch.setenv(f"EDGECOUNT_{name}", value)
    with pytest.raises(InvalidInput, match=f"EDGECOUNT_{name}") as refusal:
        read_settings()
    assert "secret" not in str(refusal.value)


def test_a_port_in_use_is_a_short_message(embedded):
    command = [*EDGECOUNT, "serve", "--port", str(embedded.client.base_url.port)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "already in use" in done.stderr
    assert "Traceback" not in done.stderr

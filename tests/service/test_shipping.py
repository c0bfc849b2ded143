"""What a newcomer meets: the README, the OpenAPI document, the wheel and the compose file."""

import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from hatchling.builders.wheel import WheelBuilder

from edgecount_service.app import create_app
from edgecount_worker.kinds import KINDS
from tests.support.bodies import ROOT, WINE, npy, result_of, upload
from tests.support.deployment import START_SECONDS, Program, eventually, free_port


def test_the_readmes_curl_tells_two_wines_apart(service, require):
    require("curl")
    text = (ROOT / "README.md").read_text().replace("\\\n", " ")
    [command] = re.findall(r"^\s*(?:\$ )?(curl .*examples/wine\.json.*)$", text, re.MULTILINE)
    command = command.replace("http://127.0.0.1:8000", service.url)
    job = json.loads(subprocess.run(command, shell=True, cwd=ROOT, capture_output=True).stdout)
    assert (job["status"], job["result"]["reject"]) == ("succeeded", True)
    assert job["result"]["p_value"] <= 0.001
    assert (job["result"]["settings"]["n1"], job["result"]["settings"]["n2"]) == (59, 71)


def test_the_committed_openapi_document_is_current():
    committed = json.loads((ROOT / "openapi.json").read_text())
    assert committed == create_app().openapi(), "run `make openapi`"


def test_every_field_parameter_and_route_has_a_description():
    def undescribed(node, place):
        if isinstance(node, list):
            node = dict(enumerate(node))
        if not isinstance(node, dict):
            return []
        parts = {**node.get("properties", {}), **{p["name"]: p for p in node.get("parameters", ())}}
        parts |= {"": node} if "operationId" in node else {}
        bare = [f"{place}.{name}" for name, part in parts.items() if not part.get("description")]
        return bare + [one for key in node for one in undescribed(node[key], f"{place}.{key}")]

    assert undescribed({"properties": {"bare": {"type": "string"}}}, "") == [".bare"]
    assert undescribed(create_app().openapi(), "") == []


def test_every_example_in_the_openapi_document_gives_a_result(embedded):
    """With the parameters that /docs fills in."""
    document, jobs = embedded.client.get("/openapi.json").json(), []
    for path in (kind.route.path for kind in KINDS.values() if kind.route):
        operation = document["paths"][path]["post"]
        content = operation["requestBody"]["content"]["application/json"]
        bodies = [example["value"] for example in content["examples"].values()]
        schema = document["components"]["schemas"][content["schema"]["$ref"].rpartition("/")[2]]
        assert all(example in bodies for example in schema["examples"])
        query = {
            parameter["name"]: parameter["example"]
            for parameter in operation["parameters"]
            if "example" in parameter
        }
        jobs += [embedded.client.post(path, json=body, params=query).json() for body in bodies]
    assert [job["status"] for job in jobs] == ["succeeded"] * 6
    assert [job["verdict"] for job in jobs[:3]] == ["different"] * 3
    assert jobs[1]["sources"] == {"x": "example-before", "y": "example-after"}


def test_the_examples_of_a_monitor_give_an_alarm(embedded):
    paths = embedded.client.get("/openapi.json").json()["paths"]

    def example(path):
        content = paths[path]["post"]["requestBody"]["content"]["application/json"]
        return next(iter(content["examples"].values()))["value"]

    path = embedded.client.post("/v1/monitors", json=example("/v1/monitors")).headers["Location"]
    job = embedded.client.post(f"{path}/batches", json=example("/v1/monitors/{id}/batches")).json()
    assert job["result"]["alarm"] and "price" in job["result"]["columns"]


def test_the_docs_page_needs_nothing_from_elsewhere(embedded):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', embedded.client.get("/docs").text)
    assert len(addresses) >= 2
    assert all(re.match(r"/\w", address) for address in addresses)
    assert all(embedded.client.get(address).is_success for address in addresses)


def test_the_wheel_holds_every_file_of_the_four_packages(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    sources = {
        str(path.relative_to(package.parent))
        for package in (ROOT / "edgecount", *ROOT.glob("*/edgecount_*"))
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert "edgecount_service/app.py" in sources
    assert sources <= set(zipfile.ZipFile(wheel).namelist())


@pytest.fixture(scope="module")
def compose(require):
    command = [require("docker-compose"), "--profile", "objects", "config", "--format", "json"]
    variables = os.environ | {"OBJECTS_SECRET": "secret/of-the-tests"}
    return json.loads(subprocess.check_output(command, cwd=ROOT, env=variables))


def test_compose_publishes_only_the_api_and_only_on_loopback(compose):
    services = compose["services"]
    published = [
        (n, port["host_ip"]) for n, one in services.items() for port in one.get("ports", ())
    ]
    assert published == [("api", "127.0.0.1")]
    for store in (services["redis"], services["objects"]):
        assert all(compose["networks"][name]["internal"] for name in store["networks"])
        assert [volume["target"] for volume in store["volumes"]] == ["/data"]
    assert "USER edgecount" in (ROOT / "Dockerfile").read_text()


def test_composes_commands_and_health_checks_work_as_plain_processes(compose, require, tmp_path):
    require("redis-server")
    require("minio")
    api, redis, objects = free_port(), free_port(), free_port()
    base = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    on_loopback = {
        "0.0.0.0": "127.0.0.1",
        "8000": str(api),
        "redis:6379": f"127.0.0.1:{redis}",
        "objects:9000": f"127.0.0.1:{objects}",
        "9000": str(objects),
        "/data": str(tmp_path / "data"),
        "redis-cli": f"redis-cli -p {redis}",
    }

    def local(text):
        return re.sub("|".join(map(re.escape, on_loopback)), lambda m: on_loopback[m[0]], text)

    def environment(service):
        return base | {name: local(text) for name, text in service.get("environment", {}).items()}

    def healthy(service):
        kind, *command = map(local, service["healthcheck"]["test"])
        options = {
            "shell": kind == "CMD-SHELL",
            "env": environment(service),
            "capture_output": True,
        }
        return subprocess.run(command, **options).returncode == 0

    with ExitStack() as stack:
        for name in ("redis", "objects", "api", "worker"):
            service = compose["services"][name]
            assert not healthy(service)
            where = ["--bind", "127.0.0.1", "--port", str(redis)] if name == "redis" else []
            command = [*map(local, (service.get("entrypoint") or []) + service["command"]), *where]
            stack.callback(Program(command, tmp_path / f"{name}.log", environment(service)).stop)
            eventually(lambda service=service: healthy(service), START_SECONDS, step=0.5)
        client = httpx.Client(base_url=f"http://127.0.0.1:{api}", trust_env=False, timeout=120)
        assert result_of(client, WINE, headers={"Host": "api:8000"})["reject"]
        upload(client, npy(WINE["x"]))
        assert list((tmp_path / "data/edgecount").glob("*/dataset-*"))
        assert client.get("/readyz").json()["risks"] == []
        assert client.get("/readyz", headers={"Host": "other:8000"}).status_code == 403

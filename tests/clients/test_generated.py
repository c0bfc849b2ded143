"""Clients generated from the live server's OpenAPI document, used as their users would."""

import importlib
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.batches import csv, history
from tests.support.deployment import Deployment

TYPESCRIPT = Path(__file__).parent / "typescript"
SCRIPTS = Path(sys.executable).parent


def run(*command, cwd):
    path = f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-6000:]
    return done.stdout


@pytest.fixture
def folder(embedded, tmp_path):
    (tmp_path / "openapi.json").write_bytes(embedded.client.get("/openapi.json").content)
    return tmp_path


def test_python(embedded, folder, monkeypatch):
    options = "--path openapi.json --meta none --output-path generated --fail-on-warning"
    run("openapi-python-client", "generate", *options.split(), cwd=folder)
    monkeypatch.syspath_prepend(folder)
    models, types = (importlib.import_module(f"generated.{name}") for name in ("models", "types"))
    client = importlib.import_module("generated").Client(embedded.url)

    def call(operation, *path, **keywords):
        module = importlib.import_module(f"generated.api.{operation}")
        return module.sync(*path, client=client, **keywords)

    file = types.File(io.BytesIO(b"size\n1.5\n2.25\n3\n4.5\n5\n"), "reference.csv")
    stored = call("datasets.create_dataset", body=models.DatasetUpload(file=file))
    body = models.TestRequest(x_dataset=stored.id, y=[11.5, 12.0, 13.25, 14.0, 15.5])
    test = call("tests.create_test", body=body, wait=100)
    assert test.result.reject is True and test.result.edges.total > 0
    refused = call("tests.create_test", body=models.TestRequest(x=[[1.0]], y=[[2.0]]))
    assert isinstance(refused, models.Problem) and refused.status == 422

    past = types.File(io.BytesIO(csv(history(20, rows=40)).encode()), "history.csv")
    stored = call("datasets.create_dataset", body=models.DatasetUpload(file=past))
    settings = models.MonitorRequest(dataset=stored.id, batch_column="day")
    monitor = call("monitors.create_monitor", body=settings)
    batch = call(
        "monitors.check_batch", monitor.id, body=models.BatchRequest(y=[[1.5, 2.0]]), wait=100
    )
    assert (batch.result.alarm, batch.result.p_value) == (True, 0)
    assert call("monitors.get_monitor", monitor.id).last_batch.job == batch.id
    assert call("jobs.get_job", batch.id).result.alarm is True

    family = models.ModelSpecFamily.NORMAL_LOCATION
    model = models.ModelSpec(family=family, dimension=2, theta1=[0], theta2=[3])
    design = {"model": model, "n1": 41, "n2": 40}
    power = call("power.create_power", body=models.PowerRequest(**design, precision=0.1), wait=100)
    assert power.result.power > 0.99
    body = models.SimulationRequest(**design, replications=5)
    started = call("simulations.create_simulation", body=body)
    assert call("simulations.get_simulation", started.id, wait=100).result.cells[0].power == 1
    assert call("jobs.get_job", power.id).result == power.result
    assert call("exports.get_job_csv", started.id).startswith("test,")
    assert started.id in [job.id for job in call("jobs.list_jobs").jobs]


def test_typescript(embedded, folder, require):
    tools = TYPESCRIPT / "node_modules/.bin"
    node, generator, compiler = map(require, ("node", tools / "openapi-ts", tools / "tsc"))
    shutil.copy(TYPESCRIPT / "main.ts", folder)
    run(generator, "--input", "./openapi.json", "--output", "client", cwd=folder)
    run(compiler, "--strict", "--target", "es2022", "--module", "node16", "main.ts", cwd=folder)
    answers = json.loads(run(node, "main.js", embedded.url, cwd=folder))
    assert answers.pop("powers") == pytest.approx([1, 1], abs=0.01)
    assert answers == {"reject": True, "refusal": 422, "alarm": True}


def test_schemathesis_finds_no_fault_and_no_reply_outside_the_schema(tmp_path, request):
    checks = [
        "not_a_server_error",
        "status_code_conformance",
        "content_type_conformance",
        "response_headers_conformance",
        "response_schema_conformance",
    ]
    # Its own server, because it may start simulations of any size.
    with Deployment("embedded", tmp_path, threads=1, job_seconds=2) as service:
        (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0.05\n')
        examples = 15 if request.config.option.thorough else 5
        options = f"--seed 1 --max-examples {examples} --checks {','.join(checks)} --no-shrink"
        options += " --exclude-operation-id stream_job_events --phases examples,fuzzing"
        run("schemathesis", "run", f"{service.url}/openapi.json", *options.split(), cwd=tmp_path)
        assert [line for line in service.server.lines() if line["level"] == "error"] == []

"""A record is all that a kind of job needs."""

import subprocess
import sys
from pathlib import Path

import pytest

from edgecount_schemas import examples
from edgecount_worker.kinds import KINDS
from edgecount_worker.kinds.base import SubmittedSamples
from tests.support.bodies import detail, npy, result_of, upload
from tests.support.deployment import Deployment

pytestmark = pytest.mark.xdist_group("kinds")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    command = [sys.executable, str(Path(__file__).with_name("toy_kind.py"))]
    folder = tmp_path_factory.mktemp("toy")
    with Deployment("embedded", folder, command=command, threads=1) as deployment:
        yield deployment.client


def test_a_new_kind_is_checked_and_run_on_inline_samples_and_data_sets(client):
    assert result_of(client, {"x": [1, 2, 3], "factor": 2}, "/v1/sums") == {"total": 12}
    stored = {"x_dataset": upload(client, npy([4.0, 5.0]))["id"]}
    assert result_of(client, stored, "/v1/sums") == {"total": 9}
    assert "at most 5" in detail(client.post("/v1/sums", json={"x": [0] * 6}), 422)


def test_a_new_kind_is_never_taken_for_another(client):
    job = client.post("/v1/sums?wait=60", json={"x": [1, 1]}).json()
    assert client.get(f"/v1/sums/{job['id']}").json() == job
    assert "a sum job" in detail(client.get(f"/v1/tests/{job['id']}"), 404)
    assert "no report" in detail(client.get(f"/v1/jobs/{job['id']}/report"), 409)
    for export in ("csv", "plot"):
        reply = client.get(f"/v1/jobs/{job['id']}/{export}")
        assert "only power and simulation jobs" in detail(reply, 409)


def test_a_new_kind_is_in_the_openapi_document(client):
    document = client.get("/openapi.json").json()
    schemas = document["components"]["schemas"]
    assert document["paths"]["/v1/sums"]["post"]["operationId"] == "create_sum"
    assert "factor" in schemas["SumRequest"]["properties"]
    for name in ("JobSummary", "Job", "TestJob", "SumJob"):
        assert schemas[name]["properties"]["kind"]["enum"] == [*KINDS, "sum"]
    any_result = schemas["Job"]["properties"]["result"]["anyOf"]
    assert {"$ref": "#/components/schemas/SumResult"} in any_result


@pytest.mark.parametrize(
    ("name", "body", "rows", "lane"),
    [
        ("test", examples.TEST, 100, "quick"),
        ("test", examples.TEST, 10_000_000, "long"),
        ("power", examples.POWER, 100, "long"),
        ("simulation", examples.SIMULATION, 100, "long"),
    ],
)
def test_only_a_job_that_is_estimated_to_be_short_takes_the_quick_lane(name, body, rows, lane):
    kind, samples = KINDS[name], SubmittedSamples({}, {"x": (rows, 2), "y": (rows, 2)})
    assert kind.lane(kind.request.parse(body), samples) == lane


def test_the_records_load_no_numerical_code():
    script = "import sys, edgecount_worker.kinds; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "edgecount_worker.kinds" in loaded.split()
    assert not {"numba", "scipy", "matplotlib", "polars"} & set(loaded.split())

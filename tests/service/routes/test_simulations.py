import csv

from edgecount import predict_power, simulate
from edgecount_schemas import examples
from edgecount_schemas.jobs import SimulationJob
from tests.support.bodies import (
    as_json,
    detail,
    job_when,
    npy,
    result_of,
    samples,
    simulation,
    start,
    upload,
)


def test_power_is_the_librarys(service):
    spec = examples.POWER | {"n1": 400, "n2": 300, "precision": 0.1}
    assert result_of(service.client, spec, "/v1/power") == as_json(predict_power(spec))


def test_pilot_samples_come_inline_or_by_id(service):
    pilot, spec = samples(40, rows=60), {"n1": 30, "n2": 30, "precision": 0.2}
    stored = {"x_dataset": upload(service.client, npy(pilot["x"]))["id"], "y": pilot["y"]}
    expected = as_json(predict_power(spec, **pilot))
    assert result_of(service.client, spec | stored, "/v1/power") == expected
    assert "not both" in detail(service.client.post("/v1/power", json=examples.POWER | pilot), 422)


def test_chunks_on_several_workers_give_the_librarys_numbers(service):
    spec = simulation(41, points=7)
    assert result_of(service.client, spec, "/v1/simulations") == as_json(simulate(spec, threads=1))


def test_events_follow_a_simulation_to_its_end(service):
    reply = service.client.post("/v1/simulations", json=simulation(42, points=20, replications=60))
    assert reply.status_code == 202
    with service.client.stream("GET", f"/v1/jobs/{reply.json()['id']}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        lines = [line for line in stream.iter_lines() if line.startswith("data: ")]
    jobs = [SimulationJob.model_validate_json(line.removeprefix("data: ")) for line in lines]
    progress = [job.progress for job in jobs]
    assert progress == sorted(progress) and progress[0] < 1 == progress[-1]
    assert (jobs[-1].status, jobs[-1].result.complete) == ("succeeded", True)


def test_a_long_simulation_shows_partial_results_lets_tests_pass_and_can_be_cancelled(service):
    client = service.client
    job_id = start(client, "/v1/simulations", simulation(43, points=2000, replications=100))
    running = job_when(client, job_id, lambda job: job["result"] and job["seconds_left"])
    assert not running["result"]["complete"]
    result_of(client, samples(43))
    cancelled = client.post(f"/v1/jobs/{job_id}/cancel").json()
    assert cancelled["status"] == "cancelled" and cancelled["progress"] < 1
    assert all(cell in cancelled["result"]["cells"] for cell in running["result"]["cells"])
    assert client.get(f"/v1/simulations/{job_id}").json() == cancelled
    lines = client.get(f"/v1/jobs/{job_id}/csv").text.splitlines()
    assert len(lines) == 1 + len(cancelled["result"]["cells"])


def test_a_simulation_comes_as_csv_svg_png_and_a_page(service):
    job = service.client.post("/v1/simulations?wait=60", json=simulation(44)).json()

    def export(name):
        reply = service.client.get(f"/v1/jobs/{job['id']}/{name}")
        return reply.headers["content-type"].split(";")[0], reply.content

    kind, table = export("csv")
    powers = [float(row["power"]) for row in csv.DictReader(table.decode().splitlines())]
    assert (kind, powers) == ("text/csv", [cell["power"] for cell in job["result"]["cells"]])
    for name, expected, mark in [
        ("plot", "image/svg+xml", b"<svg"),
        ("plot?format=png", "image/png", b"\x89PNG"),
        ("plot?format=png&download=true", "application/octet-stream", b"\x89PNG"),
        ("report", "text/html", b"Power against effect"),
    ]:
        kind, content = export(name)
        assert kind == expected and mark in content

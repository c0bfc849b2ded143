"""The commands, here and against a server."""

import csv
import json
import socket
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from edgecount import two_sample_test
from edgecount_service.cli import app

X, Y = np.random.default_rng(0).normal(size=(2, 60, 2))
NAMES = ["=1+1", "b\x1b[31m"]
POWER = "--family normal_location --dimension 2 --theta1 0 --theta2 0.5,0.2 --k 3 --precision 0.1"
SIMULATION = {
    "model": {"family": "normal_location", "dimension": 2, "theta1": [0], "theta2": [1]},
    "n1": 20,
    "n2": 20,
    "tests": [{"graph": {"k": 3}}],
    "grid": {"effect": [0, 1]},
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frames = [pl.DataFrame(rows, NAMES, orient="row") for rows in (X, Y, Y + 2)]
    for name, frame in zip(("a", "same", "far"), frames, strict=True):
        frame.write_csv(f"{name}.csv")
    arms = [frame.with_columns(arm=pl.lit(k)) for k, frame in enumerate(frames)]
    pl.concat(arms).write_csv("all.csv", separator=";", decimal_comma=True)
    Path("simulation.json").write_text(json.dumps(SIMULATION))


def run(command, status=0):
    outcome = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert outcome.exit_code == status, outcome.output
    return outcome


def result_of(command):
    result = json.loads(run(f"{command} --json").stdout)
    result.pop("cached", None)
    return result


def test_flags_reach_the_library():
    result = result_of("test a.csv same.csv --graph mst --k 2 --scale rank --seed 3 --alpha 0.1")
    expected = two_sample_test(X, Y, graph="mst", k=2, scale="rank", seed=3, alpha=0.1)
    assert (result["p_value"], result["settings"]["alpha"]) == (expected.p_value, 0.1)


def test_a_pipeline_fails_only_when_asked_to():
    assert "The samples differ" in run("test a.csv far.csv").stdout
    run("test a.csv far.csv --fail-on-difference", 1)
    run("test a.csv same.csv --fail-on-difference --fail-on-copies")
    run("test a.csv a.csv --fail-on-copies", 1)
    run("test a.csv same.csv --fail-on-difference --margin 0.01", 3)
    assert "equivalent" in run("test a.csv same.csv --fail-on-difference --margin 0.9").stdout


def test_outputs_keep_names_as_text():
    assert "\x1b" not in run("test a.csv far.csv --report r.html --csv r.csv").stdout
    assert all(part in Path("r.html").read_text("utf-8") for part in ("<svg", "y: far.csv"))
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    assert {row["column"] for row in rows} == {"'=1+1", NAMES[1]}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("test a.csv", "two files, or one file and --group"),
        ("test a.csv absent.csv", "absent.csv: No such file"),
        ("test a.csv all.csv", "only y has column 'arm'"),
        ("test a.csv *.parquet", "*.parquet: found no files"),
        ("test a.csv same.csv --alpha 2", "alpha"),
        ("test a.csv same.csv --report a.csv", "write to another file"),
        ("test a.csv same.csv --report nowhere/r.html", "folder does not exist"),
        ("test dataset:abc same.csv", "give --url"),
        ("power --family normal_scale", "model.dimension"),
        ("simulate a.csv", "not JSON"),
    ],
)
def test_trouble_is_one_line_and_status_two(command, message):
    outcome = run(command, 2)
    assert message in outcome.stderr.splitlines()[-1]
    assert not outcome.stdout


def test_an_unreachable_server_is_reported():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot reach" in run(f"test a.csv same.csv --url {url}", 2).stderr


def test_power_and_simulate_print_and_write():
    assert "the power is" in run(f"power {POWER} --n1 30 --n2 30 --plot p.svg").stdout
    run("simulate simulation.json --replications 10 --csv s.csv --report s.html")
    assert pl.read_csv("s.csv")["replications"].to_list() == [10, 10]
    assert "<svg" in Path("p.svg").read_text("utf-8")


@pytest.mark.parametrize(
    "command",
    [
        "test a.csv far.csv --missing -999,lost",
        "test all.csv --group arm --groups 2,0 --decimal ,",
        "test all.csv --group arm",
        f"power {POWER} --n1 30 --n2 30",
        "power all.csv --group arm --groups 0,1 --k 3 --precision 0.1",
        "simulate simulation.json --replications 10 --seed 4",
    ],
)
def test_a_server_gives_the_same_result(command, embedded):
    assert result_of(f"{command} --url {embedded.url}") == result_of(command)


def test_batches_are_checked_against_a_stored_reference(embedded):
    upload = embedded.client.post("/v1/datasets", files={"file": Path("a.csv").read_bytes()})
    stored = f"dataset:{upload.json()['id']}"
    remote = f"--url {embedded.url}"
    assert result_of(f"test {stored} same.csv {remote}") == result_of("test a.csv same.csv")
    run(f"test {stored} far.csv {remote} --fail-on-difference", 1)
    assert "only y has column 'arm'" in run(f"test {stored} all.csv {remote}", 2).stderr


def test_monitor_says_when_a_history_changed():
    days = np.arange(44).repeat(40)
    size = np.random.default_rng(0).normal(size=len(days)) + 3 * (days >= 36)
    frame = pl.DataFrame({"date": np.datetime64("2024-01-01") + days, NAMES[1]: size})
    frame.write_parquet("history.parquet")
    command = "monitor history.parquet --time date --every 1d --fail-on-alarm"
    printed = run(f"{command} --report report.html", 1).stdout
    assert printed.startswith("Alarm since 2024-02-06.") and "\x1b" not in printed
    assert "Which columns alarmed when" in Path("report.html").read_text("utf-8")
    assert result_of(f"{command} --accept-after 4")["learned_from"] == ["2024-01-01", "2024-01-22"]
    assert "none to check" in run("monitor history.parquet", 2).stderr
    batches = result_of("monitor a.csv same.csv far.csv")["batches"]
    assert [(one["name"], one["alarm"]) for one in batches] == [
        ("same.csv", False),
        ("far.csv", True),
    ]

import csv
import io
import json
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scipy import stats

from edgecount import InvalidInput, predict_power, simulate
from edgecount.graphs import source
from edgecount.power import chunks
from edgecount.power.export import to_csv
from edgecount.power.plots import plot
from edgecount.power.simulation import run_chunk
from edgecount.power.spec import SimulationSpec
from edgecount.work import Work
from tests.cases.known_powers import normal

FIGURES = sorted((Path(__file__).parents[2] / "examples/figures").glob("*.json"))
HOTELLING = {"statistic": "hotelling", "calibration": "asymptotic"}
SPEC = {
    "model": normal("location", 2, 0, 0.5),
    "n1": 30,
    "n2": 20,
    "tests": [{"statistic": "directed", "graph": {"k": 3}}, HOTELLING, {}],
    "grid": {"effect": [0, 1], "n": [50, 100]},
    "replications": 30,
}


@pytest.fixture(scope="module")
def result():
    return simulate(SPEC, threads=1)


def test_chunks_in_any_order_on_any_threads_give_the_same_result(result, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_SECONDS", 0.03)
    spec = SimulationSpec.parse(SPEC)
    indices = reversed(range(len(chunks.Plan(spec))))
    finished = [json.loads(json.dumps(run_chunk(spec, index, Work(3)))) for index in indices]
    assert len(finished) > 8
    assert chunks.summarise(spec, finished) == result and result.complete

    partial = chunks.summarise(spec, finished[-5:])
    assert not partial.complete and len(partial.cells) == 12
    assert all(0 < cell.replications < 30 for cell in partial.cells)
    assert chunks.summarise(spec, []).cells == []
    assert simulate(SPEC, seed=1) != result


def test_the_plan_covers_each_replication_once():
    spec = SimulationSpec.parse(SPEC | {"grid": {"n": [50, 5000, 200_000]}, "replications": 333})
    plan = chunks.Plan(spec)
    covered = [(chunk.point, number) for chunk in plan for number in range(chunk.first, chunk.stop)]
    assert sorted(covered) == [(point, number) for point in range(3) for number in range(333)]
    assert sum(chunk.seconds for chunk in plan) == pytest.approx(spec.estimated_seconds)


def test_tests_share_one_search_and_do_not_affect_each_other(monkeypatch):
    searches, search = [], source.find_neighbours
    monkeypatch.setattr(
        source, "find_neighbours", lambda *given: searches.append(given[1]) or search(*given)
    )
    tests = [{"graph": {"k": k}} for k in (2, 6, 3)]
    together = simulate(SPEC, tests=tests, grid={})
    assert searches == [6] * 30
    assert together.cells[0] == simulate(SPEC, tests=tests[:1], grid={}).cells[0]


@pytest.mark.parametrize(("method", "replications"), [("plain", 1000), ("conditional", 60)])
def test_hotelling_has_its_exact_power(method, replications):
    (cell,) = simulate(
        SPEC, tests=[HOTELLING], grid={}, method=method, replications=replications
    ).cells
    exact = stats.ncf.sf(stats.f.isf(0.05, 2, 47), 2, 47, 12 * 0.5)
    assert cell.power == pytest.approx(exact, abs=0.05)
    assert cell.power_interval[1] - cell.power_interval[0] < 0.1
    assert cell.method == ("plain" if method == "plain" else "relabelling")
    assert cell.predicted_power == (pytest.approx(exact, abs=0.08) if method == "plain" else None)


def test_poisson_sizes_average_the_power_over_the_sizes():
    asked = SPEC | {"model": normal("location", 1, 0, 3), "n1": 4, "n2": 4, "grid": {}}
    (cell,) = simulate(asked, tests=[HOTELLING], sizes="poissonized", replications=2000).cells
    sizes, law = range(2, 15), stats.poisson(4)
    exact = sum(
        law.pmf(m) * law.pmf(n) / law.sf(1) ** 2
        * stats.ncf.sf(stats.f.isf(0.05, 1, m + n - 2), 1, m + n - 2, 9 * m * n / (m + n))
        for m in sizes
        for n in sizes
    )  # fmt: skip
    assert cell.power == pytest.approx(exact, abs=0.025)
    assert stats.ncf.sf(stats.f.isf(0.05, 1, 6), 1, 6, 18) > exact + 0.04


@pytest.mark.parametrize(
    "test",
    [
        {"graph": {"kind": "matching"}},
        {"graph": {"kind": "path"}},
        {"graph": {"kind": "delaunay"}},
        {"graph": {"kind": "mst", "k": 3}, "metric": "manhattan"},
        {"statistic": "likelihood_ratio"},
        {"statistic": "depth_mahalanobis", "calibration": "asymptotic"},
        {"statistic": "depth_spatial", "calibration": "asymptotic"},
        {"statistic": "kolmogorov_smirnov"},
        {"statistic": "mann_whitney"},
    ],
    ids=str,
)
def test_every_test_can_be_simulated_and_predicted(test):
    dimension = 1 if test.get("statistic", "").startswith(("kol", "mann")) else 2
    model = normal("scale", dimension, 1, 1.8)
    (cell,) = simulate(model=model, n1=21, n2=16, tests=[test], replications=150).cells
    predicted = predict_power(model=model, n1=21, n2=16, test=test, precision=0.06).power
    assert cell.power == pytest.approx(predicted, abs=0.13)


def test_the_papers_grid():
    grid = {"h": [2, -2], "b": [0.25, 0.5], "dimension": [4, 10]}
    spec = SimulationSpec.parse(
        {"model": normal("scale", 1, 3, 3), "n1": 6000, "n2": 4000, "grid": grid}
    )
    models = [point.scenario.model for point in spec.points]
    assert [model.dimension for model in models] == [4] * 4 + [10] * 4
    assert [model.theta2[0] for model in models[:4]] == pytest.approx([3.2, 3.02, 2.8, 2.98])


@pytest.mark.parametrize("path", FIGURES, ids=lambda path: path.stem)
def test_the_figure_specs_are_accepted(path):
    SimulationSpec.parse(json.loads(path.read_text())).check_cost(600)


def test_csv_holds_every_cell(result):
    lines = list(csv.DictReader(io.StringIO(to_csv(result))))
    assert [line["test"] for line in lines[:3]] == ["directed 3-NN", "hotelling", "adaptive"]
    for line, cell in zip(lines, result.cells, strict=True):
        numbers = [float(line[name]) for name in ("power", "power_low", "power_high", "effect")]
        assert numbers == [cell.power, *cell.power_interval, cell.effect]
    json.dumps(asdict(result), allow_nan=False)


def test_plots(result):
    svg = plot(result, "svg")
    text = " ".join(ElementTree.fromstring(svg).itertext())
    assert all(
        label in text for label in ("hotelling", "100 rows in all", "predicted", "two-term limit")
    )
    assert plot(result, "svg") == svg
    assert plot(chunks.summarise(SimulationSpec.parse(SPEC), []), "png").startswith(b"\x89PNG")

    asked = {name: SPEC[name] for name in ("model", "n1", "n2")}
    prediction = predict_power(asked, precision=0.1, curves=[{"over": "k", "values": [1, 2]}])
    assert b"Predicted power of adaptive" in plot(prediction)
    assert len(to_csv(prediction).splitlines()) == 4


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"replications": 10**10}, r"estimated cost is [\d,]+ (days|years)"),
        ({"grid": {"effect": [1] * 100, "n": [50] * 100}}, "10,000 points"),
        ({"grid": {"h": [1]}}, "give both"),
        ({"grid": {"h": [1], "b": [1], "effect": [1]}}, "one of them"),
        ({"grid": {"n": [4]}, "tests": [{"graph": {"k": 4}}]}, "lower k"),
        ({"model": normal("scale", 2, 1, 0.5), "grid": {"effect": [3]}}, "must be positive"),
        ({"model": normal("scale", 2, 1, 1) | {"theta2": None}}, "give model.theta2"),
        ({"tests": []}, "tests"),
    ],
)
def test_a_bad_or_absurd_spec_is_refused_with_its_cause(fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        simulate(SPEC | fields)

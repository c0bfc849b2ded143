"""What reports say. test_browser.py looks at how they are laid out."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from html.parser import HTMLParser

import numpy as np
import pytest

from edgecount import predict_power, simulate, two_sample_test
from edgecount.power.plots import plot
from edgecount_service.report import sheets
from edgecount_service.report.charts import Axis, colour, shape
from edgecount_service.report.page import Origin, render_report
from edgecount_worker.kinds import KINDS
from tests.support.tables import LONG_NAMES, awkward_trial

MARKUP = '"><script>document.title=7*6</script><img src=x>{{7*7}}'
MODEL = {"family": "normal_location", "dimension": 2, "theta1": [0], "theta2": [0.6]}
QUICK = {"statistic": "hotelling", "calibration": "asymptotic"}


class Page(HTMLParser):
    def __init__(self, kind, result, origin=None):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.html = render_report(KINDS[kind], result, origin)
        self.feed(self.html[self.html.index("</style>") :])
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f"{data} "

    def ends_with(self, pattern):
        return re.search(pattern + r" edgecount [\d.]+ Intervals are 95%\.$", self.text)


def test_a_test_report_names_its_origin_and_keeps_text_as_text():
    table = {
        MARKUP: np.random.default_rng(0).normal(size=80) + np.repeat([0, 3], 40),
        "kind": [MARKUP] * 20 + ["plain"] * 60,
        "arm": np.repeat([MARKUP, "b"], 40),
    }
    result = two_sample_test(data=table, group_column="arm", block_size=1)
    origin = Origin("f00d", datetime(2026, 3, 1, 9, 5, tzinfo=UTC), {"data": MARKUP}, {MARKUP: "1"})
    page = Page("test", result, origin)
    assert f"1 March 2026, 09:05 UTC id f00d The samples differ The groups of {MARKUP}" in page.text
    assert result.explanation.summary in page.text
    assert page.html.count('class="point"') == 80
    assert not {"script", "img"} & set(page.tags) and not page.links


@pytest.mark.parametrize(
    "options",
    [{}, {"explain": False}, {"statistic": "mann_whitney"}, {"calibration": "asymptotic"}],
)
@pytest.mark.parametrize("y", [[1] * 6, [5, 6, 7, 8, 9, 9], [1e308, 1.5e308] * 2 + [-1e308, 5]])
def test_every_kind_of_test_result_renders(y, options):
    result = two_sample_test([1] * 6, y, **options)
    page = Page("test", result)
    assert ("The samples differ" if result.reject else "No difference found") in page.text
    assert not re.search(r"<[^>]*(nan|inf)[^>]*>", page.html)


def test_long_names_and_large_numbers_are_written_out():
    text = Page("test", two_sample_test(data=awkward_trial(2), group_column="arm")).text
    assert all(repr(name) in text for name in LONG_NAMES)
    assert re.search(
        r"median: [\d,]{6,7} in '10 mg twice a day', [\d,]{6,7} in 'No treatment'", text
    )
    assert not re.search(r"\de\+", text)


def test_every_column_that_differs_is_listed_or_there_is_a_way_to_it():
    x, y = np.random.default_rng(1).normal(size=(2, 60, 110))
    page = Page("test", two_sample_test(x[:, :40], y[:, :40] + 2))
    unfolded = page.html[: page.html.index("<details")]
    assert all(re.search(f">(column )?{j}<", unfolded) for j in range(40))
    assert "set explain_all" not in page.text
    assert "110 of 110 differ" in (text := Page("test", two_sample_test(x, y + 2)).text)
    assert "set explain_all" in text


def test_no_two_groups_look_alike():
    assert len({colour(k) for k in range(10)}) == 10
    assert len({(colour(k), shape(k)) for k in range(50)}) == 50


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis.log("", 20, 700), ["20", "50", "100", "200", "500"]),
        (Axis.log("", 8, 5e6), ["100", "10,000", "1,000,000"]),
        (Axis.linear("", 2006.5, 2009.5, least_step=1), ["2007", "2008", "2009"]),
        (Axis.linear("", -0.11, 0.3), ["-0.1", "0", "0.1", "0.2", "0.3"]),
        (Axis.linear("", 20_000, 160_000), ["50,000", "100,000", "150,000"]),
        (Axis.dates("", 1.704e9, 1.712e9), ["2024-01", "2024-02", "2024-03", "2024-04"]),
        (Axis.dates("", 0, 0), ["1970-01-01 00:00:00"]),
    ],
)
def test_ticks_are_few_plain_numbers(axis, labels):
    assert [label for _, label in axis.ticks] == labels
    assert all(0 <= axis.at(value) <= 100 for value, _ in axis.ticks)


def test_rounding_makes_no_false_claim():
    shares = [0, 1e-6, 0.0066, 0.368, 0.996, 0.9999, 1]
    written = ["0%", "< 0.01%", "0.66%", "37%", "99.6%", "> 99.9%", "100%"]
    assert list(map(sheets.percent, shares)) == written
    assert list(map(sheets.number, [999.7, 51_820.4])) == ["1,000", "51,820"]


def test_a_power_report_states_its_difference_and_ends_in_a_plan():
    result = predict_power(model=MODEL, test=QUICK, target_power=0.8, precision=0.1)
    page = Page("power", result)
    assert "In every column, the mean is 0 in x and 0.6 in y" in page.text
    assert "Power is the chance that" in page.text
    # Hotelling's exact power is 0.8 at 29 rows in each group.
    assert 25 <= int(page.ends_with(r"plan for about (\d+) rows in each group\.")[1]) <= 33
    assert "rows in both groups together" in page.text
    assert b"mathdefault" not in plot(result)
    uneven = replace(result, n1=30, n2=10, power=0.616, power_interval=[0.6, 0.63], solution=None)
    assert Page("power", uneven).ends_with(r"30 rows in x and 10 in y, the power is about 62%\.")


@pytest.mark.parametrize(
    ("powers", "finding"),
    [
        ([0.3, 0.7, 0.9], "first reaches 80% power at about 45 rows in each group"),
        ([0.1, 0.2, 1.0], "between 20 rows in each group and 80 rows in each group"),
        ([0.9, 0.9, 1.0], "already at 5 rows in each group, the least tried"),
        ([0.1, 0.5, 0.4], "its highest is about 50%, at 20 rows in each group"),
    ],
)
def test_a_simulation_report_ends_in_what_its_grid_shows(powers, finding):
    grid = {"n": [10, 40, 160]}
    result = simulate(model=MODEL, n1=9, n2=9, tests=[QUICK], grid=grid, replications=2)
    cells = [replace(cell, power=p) for cell, p in zip(result.cells, powers, strict=True)]
    page = Page("simulation", replace(result, cells=cells))
    assert result.assumes.startswith("Each row has 2") and result.assumes in page.text
    assert page.ends_with(finding + r"\.")

"""The page is self-contained, and the user's text stays text."""

import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

from edgecount import predict_power, simulate, two_sample_test
from edgecount_service.report.page import render_report
from edgecount_worker.kinds import KINDS

MARKUP = '"><script>document.title=7*6</script><img src=x>{{7*7}}'
MODEL = {"family": "normal_location", "dimension": 2, "theta1": [0], "theta2": [0.6]}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def marked_up():
    random = np.random.default_rng(0)
    table = {
        MARKUP: random.normal(size=80) + np.repeat([0, 3], 40),
        "kind": [MARKUP] * 20 + ["plain"] * 60,
        "arm": np.repeat([MARKUP, "b"], 40),
    }
    return two_sample_test(data=table, group_column="arm", block_size=1)


def test_a_test_report_has_its_parts_and_keeps_text_as_text(marked_up):
    page = Page(render_report(KINDS["test"], marked_up))
    assert marked_up.explanation.summary in page.text
    assert (page.tags.count("svg"), page.tags.count("circle")) == (2, 80)
    assert not {"script", "img"} & set(page.tags)
    assert page.links == ["data:,"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_a_browser_shows_the_same(marked_up, tmp_path):
    path = tmp_path / "report.html"
    path.write_text(render_report(KINDS["test"], marked_up), "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path}", path.as_uri()]
    page = Page(subprocess.run(command, capture_output=True, text=True, timeout=60).stdout)
    assert "The samples differ · edgecount" in page.text
    assert MARKUP in page.text
    assert "script" not in page.tags


@pytest.mark.parametrize(
    "options",
    [{}, {"explain": False}, {"statistic": "mann_whitney"}, {"calibration": "asymptotic"}],
)
@pytest.mark.parametrize("y", [[1] * 6, [5, 6, 7, 8, 9, 9]])
def test_every_kind_of_test_result_renders(y, options):
    result = two_sample_test([1] * 6, y, **options)
    html = render_report(KINDS["test"], result)
    assert ("The samples differ" if result.reject else "No difference found") in html
    assert 'nan"' not in html


def test_power_and_simulation_reports_hold_their_curves():
    sizes = {"model": MODEL, "n1": 30, "n2": 30}
    power = predict_power(**sizes, test={"graph": {"k": 3}}, precision=0.1)
    grid = simulate(**sizes, tests=[{"graph": {"k": 3}}], grid={"effect": [0, 2]}, replications=10)
    for kind, result, figure in (
        ("power", power, power.power),
        ("simulation", grid, grid.cells[1].power),
    ):
        page = Page(render_report(KINDS[kind], result))
        assert page.links[1].startswith("data:image/svg+xml;base64,")
        assert f"{figure:.3f}" in page.text

"""The manual's links lead somewhere, and its job pages start with a command that runs."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from edgecount_service.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def links(page):
    """Each one's file, and its heading if it names one."""
    targets = (one.partition("#") for one in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, part) for path, _, part in targets]


def headings(page):
    titles = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{page.name}: {target.name}#{part}"
        for page in PAGES
        for target, part in links(page)
        if not target.exists() or (part and part not in headings(target))
    ]
    assert broken == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(index.parent.rglob("*.md")) - {target for target, _ in links(index)} == {index}


def words(text):
    """Without the numbers, which rest on random draws."""
    return " ".join(re.sub(r"\d[\d.e-]*", "0", text).split())


@pytest.mark.parametrize(
    ("name", "status"),
    [("comparing", 0), ("gating", 1), ("monitoring", 0), ("studies", 0), ("planning", 0)],
)
def test_a_job_page_starts_with_a_command_and_what_it_prints(name, status, tmp_path, monkeypatch):
    page = (ROOT / f"docs/{name}.md").read_text("utf-8")
    start = re.match(r"# .*\n\n```sh\nedgecount (.*)\n```\n\n```text\n([^`]+)", page)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    outcome = CliRunner().invoke(app, shlex.split(start[1]), catch_exceptions=False)
    assert outcome.exit_code == status
    assert words(outcome.stdout).startswith(words(start[2]))

"""Fill the templates. They escape every value, and the page forbids scripts and requests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from edgecount.monitor.options import MonitorOptions
from edgecount.monitor.results import Baseline, BatchSummary
from edgecount.power.panels import MAX_PANELS
from edgecount.version import __version__
from edgecount_service.report import charts, facts, opening, pictures, planning, sheets, timeline
from edgecount_worker.kinds.base import JobKind, Request, Result


@dataclass(frozen=True)
class Origin:
    """What a report is of."""

    id: str | None = None
    """None for what the command line computed itself."""
    made_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    sources: Mapping[str, str] = field(default_factory=dict)
    """The file or data set behind each of `x`, `y` and `data`."""
    labels: Mapping[str, str] = field(default_factory=dict)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    modules = (charts, facts, opening, pictures, planning, sheets, timeline)
    environment.globals.update({one.__name__.rpartition(".")[2]: one for one in modules})
    environment.globals.update(version=__version__, MAX_PANELS=MAX_PANELS)
    return environment


def render_page(template: str, origin: Origin, **values: object) -> str:
    """For any template that extends base.html."""
    return _environment().get_template(template).render(origin=origin, **values)


def render_report(
    kind: JobKind[Request, Result], result: Result, origin: Origin | None = None
) -> str:
    assert kind.report_template is not None
    return render_page(kind.report_template, origin or Origin(), result=result)


def render_monitor(
    origin: Origin,
    options: MonitorOptions,
    baseline: Baseline | None,
    log: Sequence[BatchSummary],
    *,
    note: str = "",
    error: str | None = None,
) -> str:
    values = {
        "alpha": options.alpha,
        "baseline": baseline,
        "log": log,
        "note": note,
        "error": error,
    }
    return render_page("monitor.html", origin, **values)

"""Fill the templates. They escape every value, and the page forbids scripts and requests."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from edgecount.version import __version__
from edgecount_service.report import charts, facts
from edgecount_worker.kinds.base import JobKind, Request, Result


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(charts=charts, facts=facts, version=__version__)
    return environment


def render_report(kind: JobKind[Request, Result], result: Result) -> str:
    """The kind's template is given `result` and, if the kind has them, `curves` as base64 SVG."""
    assert kind.report_template is not None
    curves = b64encode(kind.curves.plot(result, "svg")).decode() if kind.curves else None
    return _environment().get_template(kind.report_template).render(result=result, curves=curves)

"""Fill the templates. They escape every value, and the page forbids scripts and requests."""

from base64 import b64encode
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from edgecount.power.results import PowerResult, SimulationResult
from edgecount.results import TestResult
from edgecount.version import __version__
from edgecount_service.report import charts, facts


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


def render_report(result: TestResult | PowerResult | SimulationResult) -> str:
    if isinstance(result, TestResult):
        return _environment().get_template("test.html").render(result=result)
    from edgecount.power.plots import plot  # matplotlib takes half a second to import

    if isinstance(result, PowerResult):
        title, headline = "Predicted power", facts.power_headline(result)
        sheets, warnings = facts.power_sheets(result), result.warnings
    else:
        title, headline = "Simulated power", facts.simulation_headline(result)
        sheets, warnings = [facts.simulation_sheet(result)], []
    curves = b64encode(plot(result, "svg")).decode()
    template = _environment().get_template("power.html")
    return template.render(
        title=title, headline=headline, curves=curves, sheets=sheets, warnings=warnings
    )

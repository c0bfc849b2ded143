"""Results as CSV."""

import csv
import io
from dataclasses import asdict, fields

from edgecount.power.results import PowerResult, SimulationCell, SimulationResult


def to_csv(result: SimulationResult | PowerResult) -> str:
    """One line per cell of a simulation, or per point of a prediction and its curves."""
    text = io.StringIO()
    if isinstance(result, SimulationResult):
        _write_cells(text, result)
    else:
        _write_curves(text, result)
    return text.getvalue()


def _write_cells(text: io.StringIO, result: SimulationResult) -> None:
    others = [field.name for field in fields(SimulationCell) if not field.name.startswith("power")]
    columns = [*others, "power", "power_low", "power_high"]
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for cell in result.cells:
        low, high = cell.power_interval
        theta2 = " ".join(map(str, cell.theta2))
        writer.writerow(asdict(cell) | {"theta2": theta2, "power_low": low, "power_high": high})


def _write_curves(text: io.StringIO, result: PowerResult) -> None:
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["test", "over", "value", "power", "power_low", "power_high"])
    rows = result.n1 + result.n2
    writer.writerow([result.test, "request", rows, result.power, *result.power_interval])
    writer.writerows(
        [result.test, curve.over, point.value, point.power, *point.power_interval]
        for curve in result.curves
        for point in curve.points
    )

"""The difference that a power is for, in words that need no knowledge of the request's fields."""

from collections.abc import Sequence

import numpy as np

from edgecount.power.models.spec import FamilyName, ModelSpec
from edgecount.power.planted.spec import PlantSpec
from edgecount.power.spec import PowerSpec, SimulationSpec
from edgecount.tables.table import quoted

_COLUMNS: dict[FamilyName, str] = {
    "normal_location": "normally distributed",
    "normal_scale": "normally distributed",
    "normal": "normally distributed",
    "student_t": "heavy-tailed (Student's t)",
    "lognormal": "lognormal",
    "normal_mixture": "normal-mixture",
}
_LISTED = 6


def power_assumes(spec: PowerSpec) -> str:
    if spec.model is not None:
        return f"{_rows(spec.model)} {_difference(spec.model)}"
    if spec.plant is not None:
        return f"Both samples are drawn at random from your table. {_planted(spec.plant)}"
    return "The two groups differ in the way, and by as much, as the pilot samples suggest."


def simulation_assumes(spec: SimulationSpec) -> str:
    model, grid = spec.model, spec.grid
    rows = _rows(model, grid.dimension)
    if grid.h is not None:
        return (
            f"{rows} {_parameter(model)} is {_listed(model.theta1)} in x. In y it is greater by "
            "h N^-b, where N is the rows of both groups together."
        )
    scaled = " An effect of 1 is this difference, 0 is none, and 2 is twice as much."
    return f"{rows} {_difference(model)}" + scaled * bool(grid.effect)


def _rows(model: ModelSpec, dimensions: Sequence[int] | None = None) -> str:
    counts = dimensions or [model.dimension]
    columns = f"{_COLUMNS[model.family]} column{'s' * (max(counts) > 1)}"
    confined = f", confined to a {model.truncation.shape}" if model.truncation else ""
    span = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
    return f"Each row has {span} {columns}{confined}."


def _parameter(model: ModelSpec) -> str:
    plain = model.family.startswith("normal") and not (model.truncation or model.components)
    is_normal = plain or model.family == "lognormal"
    name = {
        "location": "mean" if is_normal else "location",
        "scale": "standard deviation" if is_normal else "scale",
        "variance": "variance" if is_normal else "squared scale",
        "weights": "weighting of the components",
        "degrees_of_freedom": "number of degrees of freedom",
    }[model.meaning]
    return f"The {name}" + " of the logarithms" * (model.family == "lognormal")


def _difference(model: ModelSpec) -> str:
    first, second = (
        np.broadcast_to(theta, model.theta_length)
        for theta in (model.theta1, model.theta2 or model.theta1)
    )
    changed, sentences = np.flatnonzero(first != second), []
    if len(changed) and model.meaning in ("weights", "degrees_of_freedom"):
        values = f"{_listed(first.tolist())} in x and {_listed(second.tolist())} in y"
        sentences.append(f"{_parameter(model)} is {values}.")
    elif len(changed):
        values = f"{_listed(first[changed].tolist())} in x and {_listed(second[changed].tolist())}"
        where = "every column" if len(changed) == len(first) else f"{len(changed):,} of the columns"
        where = f"In {where}, t" if len(first) > 1 else "T"
        unit = model.meaning == "location" and model.family in ("normal_location", "lognormal")
        spread = ", with a standard deviation of 1" * (unit and not model.truncation)
        sentences.append(f"{where}{_parameter(model)[1:]} is {values} in y{spread}.")
    if model.covariance2 is not None and not np.array_equal(*model.covariances()):
        one, two = model.covariances()
        row, column = np.unravel_index(np.abs(two - one).argmax(), one.shape)
        entry = (
            f"the variance of column {row + 1}"
            if row == column
            else f"the covariance of columns {row + 1} and {column + 1}"
        )
        sentences.append(
            f"The covariances differ: {entry}, which differs most, is {one[row, column]:g} in x "
            f"and {two[row, column]:g} in y."
        )
    return " ".join(sentences) or "The two groups have the same distribution."


def _listed(values: Sequence[float]) -> str:
    if len(set(values)) == 1:
        return f"{values[0]:,.10g}"
    return (
        f"({', '.join(f'{v:.10g}' for v in values[:_LISTED])}{', ...' * (len(values) > _LISTED)})"
    )


def _planted(plant: PlantSpec) -> str:
    column, amount = quoted(plant.column), f"{plant.amount or 0:,.10g}"
    value, rows = quoted(plant.value or ""), f"{100 * plant.share:.6g}% of the rows"
    if plant.change == "lose":
        return f"In y, {rows} in which {column} is {value} are lost."
    change = {
        "shift": f"is shifted by {amount}",
        "scale": f"is multiplied by {amount}",
        "blank": "is empty",
        "fill": f"is replaced by {value}",
    }[plant.change]
    return f"In {'every row' if plant.share == 1 else rows} of y, {column} {change}."

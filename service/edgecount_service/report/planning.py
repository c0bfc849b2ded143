"""A predicted or simulated power, in the terms of someone who plans a study."""

import math
from collections.abc import Sequence
from itertools import pairwise

from edgecount.power.panels import AXIS_TITLES, MAX_PANELS, Panel, Series, panels_of, setting
from edgecount.power.results import Limit, PowerResult, SimulationResult
from edgecount.power.spec import split_rows
from edgecount_service.report import charts
from edgecount_service.report.charts import Axis
from edgecount_service.report.sheets import Figure, Sheet, estimate, number, percent

USUAL_POWER = 0.8
POWER_AXIS = Axis.linear("power", 0, 1, charts.share)
_MOST_SENTENCES = 6
_WIDE_INTERVAL = 0.15
"""Past this width, a single figure would mislead."""


def sizes(n1: int, n2: int) -> str:
    if abs(n1 - n2) <= 1:
        return f"{max(n1, n2):,} rows in each group"
    return f"{n1:,} rows in x and {n2:,} in y"


def _chance(power: float) -> str:
    """An estimate, so never a certainty."""
    return "over 99%" if power > 0.99 else "under 1%" if power < 0.01 else f"about {power:.0%}"


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def power_title(result: PowerResult) -> str:
    solution = result.solution
    if solution is None:
        low, high = result.power_interval
        wide = f"between {low:.0%} and {high:.0%}" * (high - low > _WIDE_INTERVAL)
        return f"The power is {wide or _chance(result.power)}"
    if solution.status != "solved":
        return f"A power of {charts.share(solution.target_power)} is out of reach"
    if solution.n1 and solution.n2:
        return f"About {sizes(solution.n1, solution.n2)}"
    if solution.share is not None:
        return f"A change in about {percent(solution.share)} of the rows can be found"
    return f"About {number(solution.effect)} times this difference can be found"


def power_conclusion(result: PowerResult) -> str:
    solution, given = result.solution, f"With {sizes(result.n1, result.n2)}"
    if solution is None:
        low, high = result.power_interval
        doubt = f", but may be anything from {low:.0%} to {high:.0%}" * (
            high - low > _WIDE_INTERVAL
        )
        return f"{given}, the power is {_chance(result.power)}{doubt}."
    if solution.status != "solved":
        return solution.message
    target = charts.share(solution.target_power)
    if solution.n1 and solution.n2:
        needed = sizes(solution.n1, solution.n2)
        return f"To find this difference {target} of the time, plan for about {needed}."
    least = (
        f"about {number(solution.effect)} times this difference"
        if solution.share is None
        else f"this change in about {percent(solution.share)} of y's rows"
    )
    return f"{given}, the test finds {least} {target} of the time."


def solver_remarks(result: PowerResult) -> str:
    """What the solution's message says after its answer, such as the range that a pilot allows."""
    solved = result.solution and result.solution.status == "solved"
    return result.solution.message.partition(". ")[2] if result.solution and solved else ""


def power_figures(result: PowerResult) -> list[Figure]:
    low, high = result.power_interval
    at = f"with {sizes(result.n1, result.n2)}; its interval is {low:.0%} to {high:.0%}"
    figures = [
        Figure("Power", _chance(result.power), at),
        Figure(
            "False alarms",
            charts.share(result.alpha),
            "is the test's setting for groups that are alike",
        ),
    ]
    solution = result.solution
    if solution and solution.n1 and solution.n2 and solution.interval:
        low, high = solution.interval
        meaning = f"in both groups together; its interval is {low:,.0f} to {high:,.0f}"
        rows = solution.n1 + solution.n2 + (abs(solution.n1 - solution.n2) == 1)  # as in `sizes`
        figures.insert(0, Figure("Rows needed", f"{rows:,}", meaning))
    return figures


def power_sheets(result: PowerResult) -> list[Sheet]:
    rows = [
        ("Power", estimate(result.power, result.power_interval)),
        ("Rows", f"{result.n1:,} in x and {result.n2:,} in y"),
        ("Test", f"{result.test} at alpha = {result.alpha:g}"),
        ("Method", f"{result.method}, {result.draws:,} draws"),
    ]
    if (solution := result.solution) and solution.interval:
        what = {"sample_size": "Rows needed in all", "effect": "Effect", "share": "Share"}
        found = solution.effect or solution.share or (solution.n1 or 0) + (solution.n2 or 0)
        low, high = map(number, solution.interval)
        rows.append((what[solution.solve_for], f"{number(found)} ({low} to {high})"))
    curves = [
        Sheet(
            f"Power over {curve.over}",
            (AXIS_TITLES[curve.over], "power"),
            [(number(p.value), estimate(p.power, p.power_interval)) for p in curve.points],
        )
        for curve in result.curves
    ]
    limits = [_limit_sheet(result.limit)] if result.limit else []
    return [Sheet("Result", (), rows), *curves, *limits]


def _limit_sheet(limit: Limit) -> Sheet:
    rows = [
        ("Separation", number(limit.separation)),
        ("Henze-Penrose dissimilarity", number(limit.henze_penrose)),
        ("Direction", limit.direction or ""),
        ("Never detected below", f"N^-{limit.beta:.3g}" if limit.beta else ""),
        ("Always detected above", f"N^-{limit.gamma:.3g}" if limit.gamma else ""),
    ]
    return Sheet("As N grows", (), [row for row in rows if row[1]], " ".join(limit.notes))


def drawn_panels(result: PowerResult | SimulationResult) -> list[Panel]:
    """A single point makes no curve."""
    return [panel for panel in panels_of(result) if len(panel.values) > 1]


def axis_of(panel: Panel) -> Axis:
    title, low, high = AXIS_TITLES[panel.over], panel.values[0], panel.values[-1]
    if panel.logarithmic:
        return Axis.log(title, low, high)
    label = charts.share if panel.over == "share" else charts.plain
    whole = panel.over in ("n", "k", "dimension")
    return Axis.linear(title, low, high, label, margin=0.03, least_step=whole)


def simulation_conclusions(result: SimulationResult) -> list[str]:
    """A sentence for each test in each panel or, if those are many, for the best of each panel."""
    panels, sentences = panels_of(result)[:MAX_PANELS], []
    only_best = sum(len(panel.series) for panel in panels) > _MOST_SENTENCES
    several = len({cell.test_index for cell in result.cells}) > 1
    shapes = {(cell.n1, cell.n2) for cell in result.cells}
    for panel in panels:
        given = [sizes(*min(shapes))] * (len(shapes) == 1) + [panel.title] * bool(panel.title)
        ranked = sorted(panel.series, key=lambda one: -sum(point.power for point in one.points))
        for series in ranked[:1] if only_best else ranked:
            name = f"the test “{series.name}”" if several else "the test"
            name += ", whose mean power is highest," * (several and only_best)
            text = f"{name} {_finding(panel, series, max(shapes))}."
            sentences.append(f"With {' and '.join(given)}, {text}" if given else _capital(text))
    return sentences


def _finding(panel: Panel, series: Series, ratio: tuple[int, int]) -> str:
    def place(value: float) -> str:
        if panel.over == "n":
            return sizes(*split_rows(round(value), *ratio))
        if panel.over == "effect":
            return f"{value:.3g} times the assumed difference"
        return setting(panel.over, value)

    points, usual = series.points, f"{USUAL_POWER:.0%}"
    best = max(points, key=lambda point: point.power)
    if len(panel.values) == 1:
        return f"has a power of {_chance(best.power)}"
    if panel.over not in ("n", "effect") or points[0].value < 0:
        worst = min(points, key=lambda point: point.power)
        return (
            f"has a power from {_chance(worst.power)}, at {place(worst.value)}, to "
            f"{_chance(best.power)}, at {place(best.value)}"
        )
    if best.power < USUAL_POWER:
        most = f"{_chance(best.power)}, at {place(best.value)}"
        return f"does not reach {usual} power in this grid: its highest is {most}"
    if points[0].power >= USUAL_POWER:
        return f"has {usual} power or more already at {place(points[0].value)}, the least tried"
    under, over = next(pair for pair in pairwise(points) if pair[1].power >= USUAL_POWER)
    if over.power - under.power > 0.5:  # The grid is too coarse to read a value off.
        return f"first reaches {usual} power between {place(under.value)} and {place(over.value)}"
    part = (USUAL_POWER - under.power) / (over.power - under.power)
    root = math.sqrt(under.value) * (1 - part) + math.sqrt(over.value) * part
    return f"first reaches {usual} power at about {place(root**2)}"


def simulation_method(result: SimulationResult) -> str:
    draws = _span([cell.replications for cell in result.cells])
    return (
        f"Each power is from {draws} simulated data sets, by the {result.method} method with "
        f"{result.sizes} sizes and seed {result.seed}."
    ) + " The simulation is not complete." * (not result.complete)


def _span(counts: Sequence[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))


def simulation_sheet(result: SimulationResult) -> Sheet:
    cells = result.cells
    columns = {
        "test": [cell.test for cell in cells],
        "rows in x": [f"{cell.n1:,}" for cell in cells],
        "rows in y": [f"{cell.n2:,}" for cell in cells],
        "columns": [f"{cell.dimension:,}" for cell in cells],
        **{
            name: [number(getattr(cell, name)) for cell in cells]
            for name in ("effect", "h", "b", "replications")
        },
        "power": [estimate(cell.power, cell.power_interval) for cell in cells],
        "predicted": [number(cell.predicted_power) for cell in cells],
    }
    shown = {name: texts for name, texts in columns.items() if any(texts)}
    return Sheet("Every point of the grid", list(shown), list(zip(*shown.values(), strict=True)))

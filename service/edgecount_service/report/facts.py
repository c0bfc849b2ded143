"""A result as headlines and small tables of plain text, for both the page and the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from edgecount.power.results import Limit, PowerResult, SimulationResult
from edgecount.results import TestResult
from edgecount.tables.table import quoted
from edgecount.verdict.results import Verdict
from edgecount.verdict.rule import spelled

_VERDICTS: dict[Verdict, str] = {
    "different": "The samples differ",
    "no_difference_found": "No difference found",
    "equivalent": "The samples are equivalent",
    "inconclusive": "Inconclusive",
}


@dataclass(frozen=True)
class Sheet:
    title: str
    header: Sequence[str]
    """Empty for a list of names and values."""
    rows: Sequence[Sequence[str]]
    note: str = ""


def number(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.3g}"


def estimate(value: float, interval: list[float]) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def verdict(result: TestResult) -> str:
    return _VERDICTS[result.verdict]


def lead(result: TestResult) -> str:
    if result.explanation:
        return result.explanation.summary
    return result.inconclusive.message if result.inconclusive else ""


def readings_sheet(result: TestResult) -> Sheet:
    rows = [(one.assumes, number(one.p_value), spelled(one.options)) for one in result.readings]
    note = "The data can be read in two ways. A verdict needs both to agree."
    return Sheet("Readings", ("if", "p-value", "to choose it, set"), rows, note)


def overview(result: TestResult) -> Sheet:
    settings, effect = result.settings, result.effect
    method = f"statistic {settings.statistic}"
    if graph := settings.graph:
        method += f" on graph {graph.kind}, k = {graph.k}" + ", approximate" * graph.approximate
    relabellings = f", {settings.permutations:,} relabellings" if settings.permutations else ""
    floor = 1 / (1 + (settings.permutations or 0))
    at_floor = settings.calibration == "permutation" and result.p_value <= floor
    rows = [
        ("Samples", ", ".join(f"{g.name} ({g.rows:,} rows)" for g in result.data.groups)),
        ("p-value", f"{'at most ' * at_floor}{result.p_value:.3g} at alpha = {settings.alpha:g}"),
        ("Test", f"{method}; {settings.calibration}{relabellings}"),
    ]
    if effect is not None:
        scale = "on a scale from 0 (same) to 1 (disjoint)"
        rows.append(("Separation", f"{estimate(effect.separation, effect.interval)}, {scale}"))
    if effect is not None and effect.gap is not None and effect.gap_interval:
        low, high = effect.gap_interval
        meaning = "the largest difference between the samples' shares of any one set of rows tried"
        rows.append(("Gap", f"{effect.gap:.1%} ({low:.1%} to {high:.1%}), {meaning}"))
    if settings.margin is not None:
        rows.append(("Margin", f"{100 * settings.margin:g}% of the rows"))
    if result.explanation and (copies := result.explanation.copy_check):
        outcome = "copies suspected" if copies.suspected else "no sign of copies"
        evidence = (
            f"{copies.across:,} of {copies.pairs:,} equal or closest pairs join two samples, "
            f"{copies.expected_across:,.0f} expected; {copies.exact_copies:,} exact twins"
        )
        rows.append(("Copy check", f"{outcome}: {evidence}"))
    return Sheet("Result", (), rows)


def column_sheet(result: TestResult, limit: int) -> Sheet:
    columns = result.explanation.columns if result.explanation else []
    significant = result.explanation.significant_columns if result.explanation else 0
    rows = [
        (
            c.name,
            c.change if c.significant else "",
            number(c.p_value),
            _signed(c.standardised_difference),
            c.description,
        )
        for c in columns[:limit]
    ]
    note = (
        f"{significant:,} of {len(result.data.columns):,} differ. The p-values allow for "
        "searching all columns and pairs."
    )
    return Sheet("Columns", ("column", "change", "p-value", "std. diff.", "evidence"), rows, note)


def _signed(value: float | None) -> str:
    return "" if value is None else f"{value:+.2f}"


def finding_sheets(result: TestResult, limit: int) -> list[Sheet]:
    """What there is to say beyond the columns. A sheet with no rows is left out."""
    pairs = [
        (
            pair.x,
            pair.y,
            number(pair.adjusted_p_value),
            pair.verdict.replace("_", " "),
            estimate(pair.effect.separation, pair.effect.interval) if pair.effect else "",
        )
        for pair in result.pairwise or ()
    ]
    sheets = [Sheet("Pairs of groups", ("x", "y", "adjusted p", "verdict", "separation"), pairs)]
    if found := result.explanation:
        lone = [(c.column, c.category, c.sample, f"{c.rows:,}") for c in found.lone_categories]
        rows = [
            (row.sample, str(row.row), f"{row.local_share:.0%}", f"{row.overall_share:.0%}")
            for row in (found.rows if result.reject else ())
        ]
        copies = [
            (
                pair.sample,
                str(pair.row),
                pair.other_sample,
                str(pair.other_row),
                number(pair.distance),
            )
            for pair in (found.copy_check.closest if found.copy_check else ())
        ]
        counted = "Rows are counted from 0, below the header."
        sets = [
            (
                one.description,
                number(one.p_value),
                f"{one.sample}: {', '.join(map(str, one.example_rows))}",
            )
            for one in found.sets
        ]
        sheets += [
            Sheet(
                "Sets of rows that differ",
                ("set", "p-value", "example rows"),
                sets[:limit],
                counted,
            ),
            Sheet(
                "Categories in one sample only",
                ("column", "category", "sample", "rows"),
                lone[:limit],
            ),
            Sheet(
                "Rows where the samples differ most",
                ("sample", "row", "its sample's share nearby", "overall"),
                rows[:limit],
                counted,
            ),
            Sheet(
                "Possible copies",
                ("sample", "row", "sample", "row", "distance"),
                copies[:limit],
                counted,
            ),
        ]
    return [sheet for sheet in sheets if sheet.rows]


def input_sheet(result: TestResult) -> Sheet:
    data = result.data
    filled = [f"{quoted(entry.column)} ({entry.cells:,})" for entry in data.filled]
    left_out = [f"{quoted(entry.column)} ({entry.reason})" for entry in data.left_out]
    rows = [
        ("Compared", quoted(*data.columns)),
        (f"Scaled ({result.settings.scale})", quoted(*data.scaled)),
        ("Categories", quoted(*data.categorical)),
        ("Free text", quoted(*data.text)),
        ("Missing cells", _some(filled)),
        ("Left out", _some(left_out)),
    ]
    if (dependence := data.dependence) is not None:
        by = quoted(dependence.column) if dependence.column else f"{dependence.block_size} rows"
        how = "Paired" if dependence.paired else "Permuted whole"
        rows.append((how, f"{dependence.units:,} {dependence.kind} ({by})"))
    if data.strata is not None:
        rows.append(("Within strata", f"{data.strata.count:,} of {quoted(data.strata.column)}"))
    shared = [f"{quoted(entry.column)} ({entry.shared:,})" for entry in data.ids if entry.shared]
    rows.append(("Ids in several samples", _some(shared)))
    return Sheet("Input", (), [row for row in rows if row[1]])


def _some(entries: list[str]) -> str:
    return ", ".join(entries[:12]) + (f" and {len(entries) - 12} more" if entries[12:] else "")


def statistics_sheet(result: TestResult) -> Sheet:
    rows = [
        (name, *map(number, (one.value, one.null_mean, one.null_variance, one.z, one.p_value)))
        for name, one in result.statistics.items()
    ]
    note = f"The verdict rests on {result.settings.statistic} alone."
    header = ("statistic", "value", "null mean", "null variance", "z", "p-value")
    return Sheet("Statistics", header, rows, note)


def power_headline(result: PowerResult) -> str:
    if result.solution is not None:
        return result.solution.message
    return (
        f"With {result.n1:,} and {result.n2:,} rows, the power is "
        f"{estimate(result.power, result.power_interval)}."
    )


def power_sheets(result: PowerResult) -> list[Sheet]:
    rows = [
        ("Power", estimate(result.power, result.power_interval)),
        ("Rows", f"{result.n1:,} and {result.n2:,}"),
        ("Test", f"{result.test} at alpha = {result.alpha:g}"),
        ("Method", f"{result.method}, {result.draws:,} draws"),
    ]
    curves = [
        Sheet(
            f"Power over {curve.over}",
            (curve.over, "power"),
            [(number(p.value), estimate(p.power, p.power_interval)) for p in curve.points],
        )
        for curve in result.curves
    ]
    return [
        Sheet("Result", (), rows),
        *curves,
        *([_limit_sheet(result.limit)] if result.limit else []),
    ]


def _limit_sheet(limit: Limit) -> Sheet:
    rows = [
        ("Separation", number(limit.separation)),
        ("Henze-Penrose dissimilarity", number(limit.henze_penrose)),
        ("Direction", limit.direction or ""),
        ("Never detected below", f"N^-{limit.beta:.3g}" if limit.beta else ""),
        ("Always detected above", f"N^-{limit.gamma:.3g}" if limit.gamma else ""),
    ]
    return Sheet("As N grows", (), [row for row in rows if row[1]], " ".join(limit.notes))


def simulation_headline(result: SimulationResult) -> str:
    tests = len({cell.test_index for cell in result.cells})
    points = len({cell.point_index for cell in result.cells})
    return (
        f"{tests} test(s) at {points} grid point(s), by the {result.method} method with "
        f"{result.sizes} sizes and seed {result.seed}."
    ) + " The result is partial." * (not result.complete)


def simulation_sheet(result: SimulationResult) -> Sheet:
    cells = result.cells
    columns = {
        "test": [cell.test for cell in cells],
        "n1": [f"{cell.n1:,}" for cell in cells],
        "n2": [f"{cell.n2:,}" for cell in cells],
        **{
            name: [number(getattr(cell, name)) for cell in cells]
            for name in ("dimension", "effect", "h", "b", "replications")
        },
        "power": [estimate(cell.power, cell.power_interval) for cell in cells],
        "predicted": [number(cell.predicted_power) for cell in cells],
    }
    shown = {name: texts for name, texts in columns.items() if any(texts)}
    return Sheet("Cells", list(shown), list(zip(*shown.values(), strict=True)))

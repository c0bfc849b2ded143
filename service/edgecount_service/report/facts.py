"""A test's result as headlines and small tables of plain text, for the page and the terminal."""

from edgecount.explain.results import ColumnDifference
from edgecount.results import TestResult
from edgecount.tables.table import quoted, sample_name
from edgecount.verdict.results import Verdict
from edgecount.verdict.rule import spelled
from edgecount_service.report.sheets import Sheet, estimate, number, p_value

_COUNTED = "Rows are counted from 0, below the header."
_VERDICTS: dict[Verdict, str] = {
    "different": "The samples differ",
    "no_difference_found": "No difference found",
    "equivalent": "The samples are equivalent",
    "inconclusive": "Inconclusive",
}


def verdict(result: TestResult) -> str:
    return _VERDICTS[result.verdict]


def lead(result: TestResult) -> str:
    if result.explanation:
        return result.explanation.summary
    return result.inconclusive.message if result.inconclusive else ""


def is_at_floor(result: TestResult) -> bool:
    """Whether the relabellings were too few to tell how much smaller the p-value is."""
    settings = result.settings
    floor = 1 / (1 + (settings.permutations or 0))
    return settings.calibration == "permutation" and result.p_value <= floor


def readings_sheet(result: TestResult) -> Sheet:
    rows = [(one.assumes, p_value(one.p_value), spelled(one.options)) for one in result.readings]
    note = "The data can be read in two ways. A verdict needs both to agree."
    return Sheet("Readings", ("if", "p-value", "to choose it, set"), rows, note)


def overview(result: TestResult) -> Sheet:
    settings, effect = result.settings, result.effect
    method = f"statistic {settings.statistic}"
    if graph := settings.graph:
        method += f" on graph {graph.kind}, k = {graph.k}" + ", approximate" * graph.approximate
    relabellings = f", {settings.permutations:,} relabellings" if settings.permutations else ""
    at_floor = is_at_floor(result)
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
            f"{copies.expected_across:,.0f} expected; "
        ) * bool(copies.pairs) + f"{copies.exact_copies:,} exact twins"
        rows.append(("Copy check", f"{outcome}: {evidence}"))
    return Sheet("Result", (), rows)


def column_sheet(result: TestResult, start: int, stop: int | None) -> Sheet:
    """Part of the ranking."""
    names = [group.name for group in result.data.groups]
    against = f", from {' to '.join(map(sample_name, names))}" * (len(names) == 2)
    columns = result.explanation.columns if result.explanation else []
    significant = result.explanation.significant_columns if result.explanation else 0
    rows = [
        (
            c.name,
            c.change if c.significant else "",
            p_value(c.p_value),
            _shift(c, names),
            c.description,
        )
        for c in columns[start:stop]
    ]
    note = (
        f"{significant:,} of {len(result.data.columns):,} differ. The p-values allow for "
        f"searching all columns and pairs. A shift is in standard deviations{against}."
    )
    if significant > len(columns):
        note += f" The first {len(columns)} are ranked; set explain_all to get all."
    elif significant > start + len(rows):
        note += f" These are the first {len(rows)}; --report and --csv give all."
    return Sheet("Columns", ("column", "change", "p-value", "shift", "evidence"), rows, note)


def _shift(column: ColumnDifference, names: list[str]) -> str:
    """Of the second of two samples, or else of the one that stands out."""
    if (shift := column.standardised_difference) is None:
        return ""
    if len(names) > 2:
        return f"{shift:+.2f} in {sample_name(column.sample)}"
    return f"{shift if column.sample == names[1] else -shift:+.2f}"


def pairs_sheet(result: TestResult) -> Sheet:
    pairs = result.pairwise or []
    rows = [
        (
            f"{sample_name(pair.x)} and {sample_name(pair.y)}",
            pair.verdict.replace("_", " "),
            p_value(pair.adjusted_p_value),
            estimate(pair.effect.separation, pair.effect.interval) if pair.effect else "",
        )
        for pair in pairs
    ]
    title = (
        f"Pairs of groups: {sum(p.verdict == 'different' for p in pairs)} of {len(pairs)} differ"
    )
    return Sheet(title, ("groups", "verdict", "adjusted p", "separation"), rows)


def finding_sheets(result: TestResult, limit: int) -> list[Sheet]:
    """What there is to say beyond the columns."""
    if (found := result.explanation) is None:
        return []
    lone = [(c.column, c.category, c.sample, f"{c.rows:,}") for c in found.lone_categories]
    sets = [
        (
            one.description,
            p_value(one.p_value),
            f"{one.sample}: {', '.join(map(str, one.example_rows))}",
        )
        for one in found.sets
    ]
    copies = [
        (pair.sample, str(pair.row), pair.other_sample, str(pair.other_row), number(pair.distance))
        for pair in (found.copy_check.closest if found.copy_check else ())
    ]
    return [
        Sheet(
            "Sets of rows that differ", ("set", "p-value", "example rows"), sets[:limit], _COUNTED
        ),
        Sheet(
            "Categories in one sample only", ("column", "category", "sample", "rows"), lone[:limit]
        ),
        Sheet(
            "Possible copies",
            ("sample", "row", "sample", "row", "distance"),
            copies[:limit],
            _COUNTED,
        ),
    ]


def rows_sheet(result: TestResult, limit: int) -> Sheet:
    rows = [
        (row.sample, str(row.row), f"{row.local_share:.0%}", f"{row.overall_share:.0%}")
        for row in (result.explanation.rows if result.explanation and result.reject else ())
    ]
    header = ("sample", "row", "similar rows from its sample", "expected")
    return Sheet("Rows where the samples differ most", header, rows[:limit], _COUNTED)


def input_sheet(result: TestResult) -> Sheet:
    data = result.data
    filled = [f"{quoted(entry.column)} ({entry.cells:,})" for entry in data.filled]
    left_out = [f"{quoted(entry.column)} ({entry.reason})" for entry in data.left_out]
    rows = [
        ("Compared", _some(list(map(quoted, data.columns)))),
        (
            f"Scaled ({result.settings.scale})",
            "all" if data.scaled == data.columns else _some(list(map(quoted, data.scaled))),
        ),
        ("Categories", _some(list(map(quoted, data.categorical)))),
        ("Free text", _some(list(map(quoted, data.text)))),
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
    rows.append(("Reading the files", " ".join(data.notes)))
    return Sheet("What was compared", (), [row for row in rows if row[1]])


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

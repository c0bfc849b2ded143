"""What a monitor's report says and draws: its batches over time, and its runs of alarms."""

from collections import Counter
from collections.abc import Sequence

from edgecount.monitor.results import Baseline, BatchResult, BatchSummary, runs_of_alarms
from edgecount_service.report import sheets
from edgecount_service.report.charts import Axis
from edgecount_service.report.sheets import Sheet

Log = Sequence[BatchSummary]
"""Oldest first."""

NO_COLUMN = "(the batch as a whole)"
_LANES = 20
_HIGHEST_SCORE = 5.0
_LONGEST_TICK = 12
_WHY_LEFT_OUT = {"id": "an id", "time_index": "it stamps the time", "empty": "empty"}


def name_of(batch: BatchSummary | BatchResult) -> str:
    return batch.name or f"batch {batch.number:,}"


def is_alarming(log: Log) -> bool:
    return bool(log) and log[-1].alarm and not log[-1].accepted


def headline(log: Log) -> str:
    if not log:
        return "No batch has been checked yet"
    if is_alarming(log):
        return f"Alarm since {_start(runs_of_alarms(log)[-1])}"
    return "The new normal was accepted" if log[-1].accepted else "The last batch did not alarm"


def lead(log: Log) -> str:
    alarms, runs = sum(batch.alarm for batch in log), runs_of_alarms(log)
    some = "the last " * (log[0].number > 1)
    text = f"{alarms:,} of {some}{len(log):,} batch{'es' * (len(log) != 1)} alarmed."
    if is_alarming(log):
        return f"{text} In the last one, {log[-1].cause}."
    if len(longest := max(runs, key=len, default=[])) > 1:
        text += (
            f" The longest run of alarms began with {_start(longest)} and lasted {len(longest):,}."
        )
    return text


def _start(run: Log) -> str:
    """The log may no longer reach back to it."""
    return (
        name_of(run[0]) if run[0].number == run[0].alarm_since else f"batch {run[0].alarm_since:,}"
    )


def runs_sheet(log: Log) -> Sheet:
    rows = [
        (
            _start(run),
            f"{run[-1].number + 1 - (run[0].alarm_since or 0):,}" + ", accepted" * run[-1].accepted,
            run[0].cause or "",
        )
        for run in runs_of_alarms(log)
    ]
    return Sheet("Runs of alarms", ("began", "batches", "what was unusual at first"), rows)


def batches_sheet(log: Log) -> Sheet:
    rows = [
        (name_of(one), f"{one.rows:,}", sheets.p_value(one.p_value), one.cause or "no alarm")
        for one in reversed(log)
    ]
    return Sheet("Every batch", ("batch", "rows", "p-value", "what was unusual"), rows)


def baseline_sheet(baseline: Baseline) -> Sheet:
    method = f"{baseline.history_batches:,} earlier batches"
    left_out = (
        f"{one.column} ({_WHY_LEFT_OUT.get(one.reason, one.reason)})" for one in baseline.left_out
    )
    rows = [
        (
            "compared with",
            method if baseline.method == "learned" else "the reference, by the ordinary test",
        ),
        ("columns watched", _some(baseline.columns)),
        ("columns left out", _some(list(left_out))),
    ]
    return Sheet("The baseline", (), [row for row in rows if row[1]])


def unusual_sheet(result: BatchResult) -> Sheet:
    rows = [(one.description, ", ".join(map(str, one.example_rows))) for one in result.unusual]
    return Sheet("What was unusual", ("finding", "such rows, from 0"), rows)


def _some(names: list[str], most: int = 30) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")


def batch_axis(log: Log) -> Axis:
    low, high = log[0].number - 0.5, log[-1].number + 0.5
    marked = {one.number: one.name or "" for one in (log[0], log[len(log) // 2], log[-1])}
    if all(0 < len(name) <= _LONGEST_TICK for name in marked.values()):
        return Axis("", low, high, list(marked.items()))
    return Axis.linear("batch", low, high, least_step=1)


def height(batch: BatchSummary) -> float | None:
    """A batch that lacks a column has no score, and is drawn at the top."""
    if batch.score is None:
        return _HIGHEST_SCORE if batch.p_value == 0 else None
    return min(batch.score, _HIGHEST_SCORE)


def heights(log: Log) -> list[float | None]:
    return list(map(height, log))


def score_axis(log: Log) -> Axis | None:
    if not (drawn := [found for found in heights(log) if found is not None]):
        return None
    title = "how unusual; above 1 is an alarm" + f", and the scale ends at {_HIGHEST_SCORE:g}" * (
        _HIGHEST_SCORE in drawn
    )
    return Axis.linear(title, 0, max(*drawn, 1.5))


def lanes(log: Log) -> dict[str, list[int]]:
    """The batches in which each column alarmed, for the columns that did so most often."""
    alarms = [(name, one.number) for one in log if one.alarm for name in one.columns or [NO_COLUMN]]
    leading = [name for name, _ in Counter(name for name, _ in alarms).most_common(_LANES)]
    found: dict[str, list[int]] = {name: [] for name in leading}
    for name, number in alarms:
        found.setdefault(name if name in leading else "(other columns)", []).append(number)
    return found

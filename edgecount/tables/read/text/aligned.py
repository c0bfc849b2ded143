"""Text whose columns are set apart by runs of spaces, rewritten with a tab between its cells."""

import io
import re
from itertools import groupby, pairwise

import polars as pl

from edgecount.tables.read.layout import is_figure
from edgecount.tables.read.text.delimiters import content_lines, split, words
from edgecount.tables.read.text.encoding import Text

Span = tuple[int, int]

_TWO_NUMBERS = re.compile(r"(^| )[+-]?[\d.,]+ +[+-]?[\d.,]+$")


def is_aligned(head: list[str]) -> bool:
    """False if each single space is a delimiter, so that two in a row enclose an empty cell."""
    rows = split(content_lines(head), " ")[0]
    irregular = len(set(map(len, rows))) > 1 or "\t" in "".join(head)
    return irregular or not all(rows[0]) or head[0].startswith("# ")


def with_tabs(text: Text, head: list[str]) -> Text:
    content = content_lines(head)
    rows = [words(line) for line in content]
    if len(set(map(len, rows))) > 1 and (by_position := _cut_by_position(text)):
        return Text(by_position.encode(), text.notes)
    line = pl.col("line").str.strip_chars("\ufeff \t\r")
    comment = "".join(head[: head.index(content[0])][-1:]).strip()
    if len(comment.split()) == len(rows[0]) + 1 and all(map(is_figure, rows[0])):
        line = line.replace(comment, comment.lstrip("# "))  # numpy writes the names as a comment
    cells = (
        pl.when(line.str.starts_with("# ")).then(line).otherwise(line.str.replace_all(r"\s+", "\t"))
    )
    tabbed, lines = io.BytesIO(), pl.scan_lines(text.source, name="line", glob=False)
    lines.select(cells).sink_csv(tabbed, include_header=False, quote_style="never")
    return Text(tabbed.getvalue(), text.notes)


def _cut_by_position(text: Text) -> str | None:
    """Cells may be blank or hold spaces if some positions are blank in every line of the table."""
    with text.lines() as file:
        lines = [line.rstrip() for line in file]
    runs = groupby(range(len(lines)), lambda i: lines[i][:2] not in ("", "# "))
    block = max((list(run) for filled, run in runs if filled), key=len, default=[])
    table = [lines[i] for i in block]
    if len(table) < 2 or any("\t" in line for line in table):
        return None
    spans = _filled_spans(table)
    if not all(map(is_figure, words(table[0]))):
        spans = _under_names(spans, table)
    rows = [[line[begin:end].strip() for begin, end in spans] for line in table]
    if len(spans) < 2 or any(_TWO_NUMBERS.search(cell) for row in rows for cell in row):
        return None
    lines = [line if line.startswith("# ") else "\t".join(words(line)) for line in lines]
    lines[block[0] : block[-1] + 1] = [
        "\t".join(rows[0]),
        *("\t".join(cell or "NA" for cell in row) for row in rows[1:]),
    ]
    return "\n".join(lines) + "\n"


def _filled_spans(lines: list[str]) -> list[Span]:
    used = bytearray(max(map(len, lines)))
    for begin, end in {word.span() for line in lines for word in re.finditer("[^ ]+", line)}:
        used[begin:end] = b"x" * (end - begin)
    return [run.span() for run in re.finditer(b"x+", used)]


def _under_names(spans: list[Span], lines: list[str]) -> list[Span]:
    """A span with no name or no cells is one word of a column. No spans, if it is unclear which."""
    gaps = [after[0] - before[1] for before, after in pairwise(spans)]
    joins_next = [False] * len(spans)
    for j, (begin, end) in enumerate(spans):
        name, *cells = (line[begin:end].strip() for line in lines)
        row_names = j == 0 and all(cells) and len(set(cells)) == len(cells)  # R leaves them unnamed
        if not ((name or row_names) and any(cells)):
            near = [k for k in (j - 1, j) if 0 <= k < len(gaps) and gaps[k] == 1]
            if len(near) > 1:
                return []
            for k in near:
                joins_next[k] = True
    begins = [begin for j, (begin, _) in enumerate(spans) if not joins_next[j - 1]]
    ends = [end for j, (_, end) in enumerate(spans) if not joins_next[j]]
    return list(zip(begins, ends, strict=True))

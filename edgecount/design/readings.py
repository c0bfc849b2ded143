"""Ways to read the data, where it cannot settle which one is right."""

from dataclasses import dataclass

from edgecount.base.notice import Notice
from edgecount.design.rows.units import Grouping
from edgecount.design.summary import Settling

INDEPENDENT = Settling(block_size=1)


@dataclass(frozen=True)
class Trial:
    """One permutation test."""

    columns: tuple[int, ...]
    grouping: Grouping
    share: float = 1.0
    """Of alpha. A reading's trials look for different things, and Bonferroni joins them."""


@dataclass(frozen=True)
class Reading:
    trials: tuple[Trial, ...]
    """The first one compares all the reading's columns."""
    assumes: str = ""
    """A clause that can follow "if". Empty when there is no other reading."""
    options: Settling = Settling()  # noqa: RUF009
    confirms_only: bool = False
    """True if it may reject by mistake when the other reading is right, and so must not alone."""


@dataclass(frozen=True)
class Structure:
    """What was found in the rows."""

    readings: tuple[Reading, ...]
    """The cautious reading, and a bolder one if the data leaves room for it."""
    notices: tuple[Notice, ...] = ()
    subjects: tuple[int, ...] = ()
    """The columns that say which rows go together."""
    maybe_ids: tuple[int, ...] = ()


def settled(*trials: Trial, notice: str | None = None, subjects: tuple[int, ...] = ()) -> Structure:
    return Structure((Reading(trials),), dependence_notice(notice), subjects)


def dependence_notice(message: str | None) -> tuple[Notice, ...]:
    return (Notice("dependent_rows", message),) if message else ()

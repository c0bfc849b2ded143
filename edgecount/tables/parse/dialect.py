"""How one source writes its cells."""

from dataclasses import dataclass
from functools import cached_property

from edgecount.tables.options import ReadOptions
from edgecount.tables.parse.numerals import Mark
from edgecount.tables.table import name_key


@dataclass(frozen=True)
class Dialect:
    options: ReadOptions = ReadOptions()  # noqa: RUF009
    from_file: bool = False
    """Only then can the user set `options`."""
    mark: Mark | None = None
    """The decimal mark that the rest of the source uses, if it shows one."""
    points_may_group: bool = False
    """True where 1.234 could well mean 1234, as in a file with semicolons."""

    @cached_property
    def missing(self) -> list[str]:
        return [spelling.strip().lower() for spelling in self.options.missing or ()]

    @cached_property
    def text(self) -> set[str]:
        return set(map(name_key, self.options.text or ()))

    def remedy(self, for_files: str, otherwise: str) -> str:
        return for_files if self.from_file else otherwise

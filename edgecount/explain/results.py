"""The explanation as it appears in a result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Explanation:
    pass

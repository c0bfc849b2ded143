"""What was done to the input before the test."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DataSummary:
    pass

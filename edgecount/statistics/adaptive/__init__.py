"""The default statistic, and its parts."""

"""From any statistic to its p-value: relabelling, known null laws and multiplicity."""

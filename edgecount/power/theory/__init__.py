"""The paper's limits, corrected."""

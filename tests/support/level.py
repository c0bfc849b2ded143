"""The bar for quick tests of a 5% level."""

from scipy.stats import binom

RUNS = 500
MOST_ALARMS = binom.ppf(0.995, RUNS, 0.05)
"""A test whose level is 10% gets past this less than one time in twenty."""

"""From a graph and labels to counts, moments, statistics and p-values."""

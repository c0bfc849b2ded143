"""Power, sample size and curves from a model."""

"""Power and sample size from pilot samples."""

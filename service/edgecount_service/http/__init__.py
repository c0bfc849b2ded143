"""What all routes share: access, refusals, metrics, waiting and the process pool."""

"""Benchmarks and long studies. Run them with `python -m benchmarks`."""

"""Families of distributions, and the pair that a request describes."""

"""The test statistics, each declared once in `catalogue`."""

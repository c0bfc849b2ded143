"""Predicted power beside simulation, and the paper's figures."""

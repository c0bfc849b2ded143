"""Monitors on real streams of batches."""

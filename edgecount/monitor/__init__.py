"""Alarm when a batch differs by more than batches usually do."""

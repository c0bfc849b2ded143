"""The service under load and under faults, with real processes."""

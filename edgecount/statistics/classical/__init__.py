"""The tests that use no graph."""

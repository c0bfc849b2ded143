"""One simulated data set, and the ways to learn a test's power from it."""

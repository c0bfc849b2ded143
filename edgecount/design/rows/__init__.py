"""Which rows go together: subjects, pairs, and stretches of a series."""

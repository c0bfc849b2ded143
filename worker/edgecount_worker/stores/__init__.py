"""Where jobs, data sets and the cache are kept."""

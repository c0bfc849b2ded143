"""The two stores, and what is kept in them besides jobs: data sets and the cache, in a quota."""

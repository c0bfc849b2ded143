"""Large values in an S3-compatible object store, beside either store."""

"""A sample as a typed table: from frames, records and files, and as stored bytes."""

"""From matrices, tables and files to the pooled points that a test runs on."""

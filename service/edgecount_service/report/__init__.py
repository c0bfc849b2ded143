"""A result as a self-contained HTML page, as tables of text, and as files to download."""

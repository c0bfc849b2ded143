"""Cells of text as numbers, dates or categories."""

"""Geometric graphs on pooled rows. Nothing here sees which sample a row came from."""

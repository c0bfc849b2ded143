"""Columns encoded and scaled as points, without regard to which sample a row is in."""

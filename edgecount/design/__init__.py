"""What each column is for, and which rows go together."""

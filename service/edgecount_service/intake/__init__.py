"""From what a caller sent to a job or a data set. Nothing here knows about HTTP."""

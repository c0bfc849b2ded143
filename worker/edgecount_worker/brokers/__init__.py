"""How job ids reach workers, and how news of a job reaches those who wait for it."""

"""Power on the caller's own table, with a change planted in it."""

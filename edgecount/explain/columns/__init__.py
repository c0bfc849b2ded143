"""Which columns differ, and how."""

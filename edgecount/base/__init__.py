"""What every folder uses: array types, errors, notices and the base of all options."""

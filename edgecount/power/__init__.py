"""What a test will detect: predicted power, limit theory and simulation."""

"""What a test concludes, for two samples and for each pair of several."""

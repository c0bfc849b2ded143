"""Where and how the samples differ."""

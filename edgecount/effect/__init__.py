"""By how much the samples differ."""

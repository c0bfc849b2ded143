"""Whether verdicts, levels, powers and effect sizes are right."""

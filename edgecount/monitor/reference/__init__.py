"""What a monitor prepares once: the sets of rows whose shares it follows."""

"""HTTP routes, the HTML report and the command line."""

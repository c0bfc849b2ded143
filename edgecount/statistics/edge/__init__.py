"""The six statistics that count edges inside the samples."""

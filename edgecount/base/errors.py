"""The exceptions that the library raises on purpose."""


class EdgecountError(Exception):
    """Root of all edgecount's own exceptions."""


class InvalidInput(EdgecountError, ValueError):
    """The data or the options cannot be used. The message names the cause and the remedy."""


class Cancelled(EdgecountError):
    """Raised by a progress callback to stop the computation."""

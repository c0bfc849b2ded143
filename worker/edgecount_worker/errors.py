"""Why a well-formed request can still be refused."""

from edgecount.base.errors import EdgecountError


class NotFound(EdgecountError):
    """There is no such job or data set, or it belongs to another key."""


class QueueFull(EdgecountError):
    """Too many jobs are unfinished."""


class StoreFull(EdgecountError):
    """The store has no room for more."""

    def __str__(self) -> str:
        return (
            "the store is full; delete jobs or data sets that you no longer need, "
            "or retry when some have expired"
        )


class StoreUnavailable(EdgecountError):
    """The store did not answer. The same call may succeed later."""

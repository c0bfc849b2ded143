"""Why a well-formed request can still be refused."""

from edgecount.base.errors import EdgecountError


class NotFound(EdgecountError):
    """There is no such job, data set or monitor, or it belongs to another key."""


class Conflict(EdgecountError):
    """The request does not fit the present state of what it names."""


class Outdated(EdgecountError):
    """What a job read has changed since, so its work must be done again."""


class TooLarge(EdgecountError):
    """A body is over the limit, which is the one argument."""

    def __str__(self) -> str:
        return (
            f"the body is over the limit of {self.args[0]:,} bytes; send fewer rows, or "
            "upload a compact format such as Parquet to /v1/datasets"
        )


class QueueFull(EdgecountError):
    """Too many jobs are unfinished."""


class StoreFull(EdgecountError):
    """The store has no room for more."""

    cause = "the store is full"

    def __str__(self) -> str:
        return (
            f"{self.cause}; delete jobs or data sets that you no longer need, "
            "or retry when some have expired"
        )


class ShareFull(StoreFull):
    """What room there is belongs to other keys."""

    cause = "this key's share of the store is full"


class StoreUnavailable(EdgecountError):
    """The store did not answer. The same call may succeed later."""


class StoreRefuses(StoreUnavailable):
    """The store answers, but cannot be used until an operator changes something."""


class CannotWork(EdgecountError):
    """No worker process can start here."""

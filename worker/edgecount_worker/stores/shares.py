"""How keys share a limit. Half of it is set aside in equal parts, and half goes to whoever asks."""

from collections.abc import Callable, Collection

from edgecount_worker.stores.base import Store


def set_aside_for_others(
    store: Store, limit: float, owner: str, owners: Collection[str], total_of: Callable[[str], str]
) -> int:
    """What the other keys have not used of their parts. `total_of` names the total of a key."""
    others = [total_of(other) for other in owners if other != owner]
    if not others:
        return 0
    part = int(limit) // (2 * len(owners))
    return sum(max(part - used, 0) for used in store.totals(others))

"""How kernels are compiled: cached on disk, and free of the GIL so that threads can share them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """A numba decorator with the project's settings, which keeps the function's annotations."""
    decorator = njit(nogil=True, cache=True, error_model="numpy", **options)
    return cast(Callable[[Function], Function], decorator)


kernel = compiled()

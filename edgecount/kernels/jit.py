"""How kernels are compiled: cached on disk, and free of the GIL so that threads can share them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

from edgecount.kernels.disk_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: Any) -> Callable[[Function], Function]:
    """A numba decorator with the project's settings, which keeps the function's annotations."""

    def decorate(function: Function) -> Function:
        dispatcher = njit(nogil=True, error_model="numpy", **options)(function)
        dispatcher._cache = KernelCache(function)
        return cast(Function, dispatcher)

    return decorate


kernel = compiled()
expanded = compiled(inline="always")
"""Pasted into its caller before typing, so that it shares the caller's options."""


# Kernels that allocate nothing need no reference counts, which would cost more than their work.
entry = compiled(_nrt=False, no_cfunc_wrapper=True)
inner = compiled(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
inlined = compiled(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)

signed = cast(Callable[[Any], int], np.int64)
"""One type for every integer argument, so that a callee compiles once."""

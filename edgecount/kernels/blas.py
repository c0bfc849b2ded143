"""Keep BLAS on one thread while a test runs.

The library threads its own work. BLAS threads on top of that fight over the cores, and their
number changes the last bits of a sum.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock = Lock()
_restore = ExitStack()
_callers = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is global to the process, so only the last caller to leave lifts it."""
    global _callers
    with _lock:
        if _callers == 0:
            _restore.enter_context(_controller().limit(limits=1, user_api="blas"))
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if _callers == 0:
                _restore.close()

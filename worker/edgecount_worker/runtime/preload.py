"""Importing this module readies the fork server: it loads all that a consumer will need."""

import gc

from edgecount_worker.runtime.forkserver import follow_parent


def _preload() -> None:
    from edgecount.kernels.fingerprint import code_version
    from edgecount.warm_up import warm_up
    from edgecount_worker.runtime import consumer, supervisor  # noqa: F401

    warm_up()
    code_version()


follow_parent()  # First, since compiling can take minutes.
try:
    _preload()
except ImportError as error:  # The fork server would pass over it in silence.
    raise SystemExit(f"edgecount: cannot load the kernels: {error}") from None
# Collections in a consumer then skip these objects, which keeps their pages shared.
gc.freeze()

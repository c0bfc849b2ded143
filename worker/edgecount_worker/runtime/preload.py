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
_preload()
# Collections in a consumer then skip these objects, which keeps their pages shared.
gc.freeze()

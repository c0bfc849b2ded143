"""Somewhere for temporary files, even when the root file system is read-only."""

import os
import tempfile
from contextlib import suppress

from edgecount_worker.errors import CannotWork


def choose_temporary_folder() -> None:
    """For this process and its children. Python's own last resort is the working folder."""
    given = [os.environ.get(name) for name in ("TMPDIR", "TEMP", "TMP")]
    spare = [os.environ.get("EDGECOUNT_DATA_DIR"), "/dev/shm", "."]
    for folder in filter(None, [*given, "/tmp", "/var/tmp", *spare]):
        with suppress(OSError), tempfile.TemporaryFile(dir=folder):
            os.environ["TMPDIR"] = tempfile.tempdir = os.path.realpath(folder)
            return
    raise CannotWork("no folder for temporary files can be written to; set TMPDIR to one")

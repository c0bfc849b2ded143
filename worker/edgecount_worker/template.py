"""Importing this module turns a process into the template from which workers are forked."""

import gc
from importlib import import_module

from edgecount_worker.processes import follow_parent

follow_parent()
import_module("edgecount_worker.slot")
import_module("edgecount_worker.supervisor")
import_module("edgecount.warm_up").warm_up()
import_module("edgecount.fingerprint").code_version()
# Collections in a worker then skip these objects, which keeps their pages shared.
gc.freeze()

"""A package of its own, so that none of the library's kernels has to compile again."""

import os
import subprocess
import sys

FILES = {
    "__init__.py": "",
    "sizes.py": "STEP = 1\n\ndef wording():\n    return 'a step'\n",
    "callee.py": (
        "from edgecount.kernels.jit import kernel\nfrom toy.sizes import STEP, wording\n\n"
        "@kernel\ndef step(x):\n    return x + STEP\n"
    ),
    "caller.py": (
        "from edgecount.kernels.jit import kernel\nfrom toy.callee import step\n\n"
        "@kernel\ndef twice(x):\n    return 2 * step(x)\n"
    ),
}
# Each step imports the package afresh, as a new process would.
STEPS = """
import shutil, sys
from pathlib import Path
from numba.core import config
from edgecount.kernels import disk_cache

def run(name="__init__.py", old="", new=""):
    path = Path("toy", name)
    path.write_text(path.read_text().replace(old, new))
    for module in [module for module in sys.modules if module.startswith("toy")]:
        del sys.modules[module]
    for memo in (disk_cache.source_stamp, disk_cache._source_hash, disk_cache._read_sources):
        memo.cache_clear()
    from toy.caller import twice
    return twice(10), "loaded" if twice.stats.cache_hits else "compiled"

assert run() == (22, "compiled")
assert run("sizes.py", "a step", "one step") == (22, "loaded")
assert run("callee.py", "x + STEP", "x - STEP") == (18, "compiled")
assert run("sizes.py", "STEP = 1", "STEP = 2") == (16, "compiled")
assert len(list(Path("toy/__pycache__").glob("*twice*.nbi"))) == 1

config.CACHE_DIR = "toy/sizes.py/no folder can be here"
assert run() == (16, "loaded")
config.BOUNDSCHECK = 1
shutil.rmtree("toy/__pycache__")
Path("toy/__pycache__").touch()
assert run() == run() == (16, "compiled")
"""


def test_kernels_follow_their_callees_and_constants_and_need_no_writable_folder(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, text in FILES.items():
        (tmp_path / "toy" / name).write_text(text)
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": os.devnull}
    command = [sys.executable, "-B", "-c", STEPS]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

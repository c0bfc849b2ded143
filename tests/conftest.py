"""Running services, for any test that needs one, and how tests are chosen and grouped."""

import os
import shutil
import subprocess
from collections import Counter

import pytest

from tests.support.deployment import MODES, Deployment
from tests.support.objects import Minio

SHARED = {"embedded", "distributed", "service", "keyed"}


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run every case of the long tests")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A service is slow to start, so all files that use a shared one go to one process."""
    sharing = {item.path for item in items if SHARED & set(item.fixturenames)}
    cases, kept = Counter(), []
    for item in items:
        if item.path in sharing:
            item.add_marker(pytest.mark.xdist_group("shared"))
        cases[item.function] += 1
        limit = None if config.option.thorough else item.get_closest_marker("usually_first")
        if limit is None or cases[item.function] <= limit.args[0]:
            kept.append(item)
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = kept


def _require(program):
    if path := shutil.which(program):
        return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return None


@pytest.fixture(scope="session")
def require():
    """Gives a program's path. Without the program the test skips, or fails in CI."""
    return _require


@pytest.fixture(scope="session")
def in_own_mounts():
    """The start of a command whose mounts no other process sees."""
    command = ["unshare", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        pytest.skip("this user cannot make a mount namespace")
    return command


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    _require("minio")
    server = Minio(tmp_path_factory.mktemp("minio"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def embedded(tmp_path_factory):
    with Deployment("embedded", tmp_path_factory.mktemp("embedded")) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def distributed(tmp_path_factory):
    _require("redis-server")
    with Deployment("distributed", tmp_path_factory.mktemp("distributed")) as deployment:
        yield deployment


@pytest.fixture(scope="session", params=MODES)
def mode(request):
    if request.param == "distributed":
        _require("redis-server")
    return request.param


@pytest.fixture
def service(request, mode):
    """Each way to run in turn. Other tests share it, so do it no harm."""
    return request.getfixturevalue(mode)


@pytest.fixture(scope="session")
def keyed(tmp_path_factory):
    """Its keys are `key-of-ann` and `key-of-bob`. Its client sends neither by itself."""
    folder, keys = tmp_path_factory.mktemp("keyed"), "key-of-ann,key-of-bob"
    with Deployment("embedded", folder, api_keys=keys, log_level="debug") as deployment:
        yield deployment

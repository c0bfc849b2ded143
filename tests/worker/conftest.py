"""One contract for both stores: every test here runs against SQLite and a real Redis."""

import pytest

from edgecount_worker.backend import Backend
from edgecount_worker.brokers.pipes import PipeBroker
from edgecount_worker.settings import Settings
from edgecount_worker.stores.redis_link import connect
from tests.support.deployment import Redis


@pytest.fixture(scope="session")
def redis_server(require, tmp_path_factory):
    require("redis-server")
    server = Redis(tmp_path_factory.mktemp("redis"))
    yield server
    server.stop()


@pytest.fixture
def redis_client(redis_server):
    client = connect(redis_server.url)
    client.flushall()
    yield client
    client.config_set("maxmemory", 0)


@pytest.fixture
def make_backend(request, mode, tmp_path):
    """A backend with no workers, whose clock moves on by `backend.skip(seconds)`."""
    where = {"data_dir": tmp_path, "redis_url": None}
    if mode == "distributed":
        request.getfixturevalue("redis_client")
        where["redis_url"] = request.getfixturevalue("redis_server").url

    def make(**settings):
        backend = Backend(Settings(**where, **settings))

        def skip(seconds):
            before = backend.store.now
            backend.store.now = lambda: before() + seconds

        def lose_messages():
            if mode == "distributed":
                client = request.getfixturevalue("redis_client")
                client.delete(*client.keys("*queue*"))
            else:
                vars(backend.broker).update(vars(PipeBroker()))

        backend.skip, backend.lose_messages = skip, lose_messages
        return backend

    return make


@pytest.fixture
def backend(make_backend):
    return make_backend()

"""The two ways to run, each a pairing of a store and a broker. Nothing else tells them apart."""

from edgecount_worker.brokers.base import Broker
from edgecount_worker.errors import StoreFull, StoreRefuses, StoreUnavailable
from edgecount_worker.jobs.leases import Leases
from edgecount_worker.jobs.manager import JobManager
from edgecount_worker.jobs.monitors import MonitorManager
from edgecount_worker.jobs.repository import JobRepository
from edgecount_worker.settings import Settings
from edgecount_worker.stores.base import OBJECTS, Batch, Store
from edgecount_worker.stores.cache import Cache
from edgecount_worker.stores.datasets import Datasets
from edgecount_worker.stores.monitors import Monitors
from edgecount_worker.stores.quota import Quota


def open_store(settings: Settings) -> Store:
    if settings.blob_url:
        from edgecount_worker.stores.objects.store import ObjectStore

        return ObjectStore(_open_records(settings), settings.blob_url.get_secret_value())
    return _open_records(settings)


def _open_records(settings: Settings) -> Store:
    if settings.redis_url:
        from edgecount_worker.stores.redis import RedisStore

        return RedisStore(settings.redis_url.get_secret_value())
    from edgecount_worker.stores.sqlite import SqliteStore

    return SqliteStore(settings.data_dir)


def open_broker(settings: Settings) -> Broker:
    if settings.redis_url:
        from edgecount_worker.brokers.celery import CeleryBroker

        return CeleryBroker(settings.redis_url.get_secret_value())
    from edgecount_worker.brokers.pipes import PipeBroker

    return PipeBroker()


class Backend:
    """One process's handle on everything stored. A child process is given its parent's broker."""

    def __init__(self, settings: Settings, broker: Broker | None = None) -> None:
        self.settings = settings
        self.store = open_store(settings)
        self.broker = broker or open_broker(settings)
        self.quota = Quota(self.store, settings.max_store_bytes, settings.owners)
        self.repository = JobRepository(self.store, self.broker, settings.job_ttl_seconds)
        self.jobs = JobManager(self.store, self.repository, self.quota, settings, self.cache_of)
        self.leases = Leases(self.store, self.repository, settings.lease_seconds)
        self.datasets = Datasets(self.store, self.quota, settings)
        self.monitors = Monitors(self.store, self.quota)
        self.monitor_manager = MonitorManager(self.monitors, self.datasets, self.jobs)

    def check(self) -> None:
        """Refuse a store that can never work. One that is only away for now is waited for."""
        try:
            self.store.ping()
            self.store.commit(Batch(erase=["probe"], unindex=[("probe", "probe")]))
            self.broker.check()
            if not self.settings.blob_url and self.store.total(OBJECTS):
                raise StoreRefuses("stored data lies in an object store; set EDGECOUNT_BLOB_URL")
            self.store.check_objects()
        except StoreRefuses:
            raise
        except (StoreUnavailable, StoreFull):
            pass

    def cache_of(self, owner: str) -> Cache:
        return Cache(self.store, self.quota, self.settings, owner)

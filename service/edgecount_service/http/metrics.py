"""Prometheus metrics. Latency is this server's own; the rest is read from the shared store."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from edgecount_worker.brokers.base import LANES
from edgecount_worker.errors import StoreUnavailable
from edgecount_worker.jobs.indexes import open_index
from edgecount_worker.runtime.workers import WORKERS
from edgecount_worker.stores.base import OBJECTS, Store
from edgecount_worker.stores.monitors import Monitors
from edgecount_worker.stores.quota import CACHED, KEPT

BUCKETS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)
CACHES = ("graph", "result")
ENDINGS = ("succeeded", "failed", "cancelled")

MetricSources = dict[str, tuple[str, str, dict[str, str]]]
"""Each metric's help, its label, and the store's total behind each value of the label."""

GAUGES: MetricSources = {
    "queue_depth": ("Jobs that have not ended.", "lane", {n: open_index(n) for n in LANES}),
    "stored_bytes": ("Bytes in the store.", "use", {"kept": KEPT, "cache": CACHED}),
    "object_bytes": ("Of those, the bytes in the object store.", "", {"": OBJECTS}),
    "workers": ("Workers that are ready.", "", {"": WORKERS}),
}
COUNTERS: MetricSources = {
    "cache_hits": ("Look-ups that found an entry.", "cache", {c: f"{c}-hit" for c in CACHES}),
    "cache_misses": ("Entries that were computed.", "cache", {c: f"{c}-miss" for c in CACHES}),
    "jobs_ended": ("Jobs by how they ended.", "status", {s: f"ended-{s}" for s in ENDINGS}),
    "job_retries": ("Pieces started again after a worker was lost.", "", {"": "retries"}),
}
MONITOR_GAUGES = {
    "p_value": "The p-value of a monitor's last batch.",
    "alarm": "Whether its last batch alarmed, and has not been accepted as the new normal.",
    "last_batch_timestamp_seconds": "When its last batch was checked, or else when it was made.",
}


class Metrics:
    def __init__(self, store: Store, monitors: Monitors) -> None:
        self._store, self._monitors = store, monitors
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self._latency = Histogram(
            "edgecount_request_duration_seconds",
            "Time to answer a request, with any wait for its job.",
            ["route", "method", "status"],
            buckets=BUCKETS,
            registry=self._registry,
        )

    def observe(self, route: str, method: str, status: int, seconds: float) -> None:
        self._latency.labels(route, method, status).observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        up = 1
        try:
            yield from self._totals()
            yield from self._of_monitors()
        except StoreUnavailable:
            up = 0
        yield GaugeMetricFamily("edgecount_store_up", "Whether the store answers.", up)

    def _totals(self) -> Iterator[Metric]:
        for family, table in ((GaugeMetricFamily, GAUGES), (CounterMetricFamily, COUNTERS)):
            for name, (meaning, label, totals) in table.items():
                metric = family(f"edgecount_{name}", meaning, labels=[label] if label else [])
                for value, total in totals.items():
                    metric.add_metric([value], self._store.total(total))
                yield metric

    def _of_monitors(self) -> Iterator[Metric]:
        p_value, alarm, moment = gauges = [
            GaugeMetricFamily(f"edgecount_monitor_{name}", meaning, labels=["monitor"])
            for name, meaning in MONITOR_GAUGES.items()
        ]
        for monitor in self._monitors.published():
            name, last = [str(monitor.published)], monitor.last
            alarm.add_metric(name, monitor.alarm)
            moment.add_metric(name, last.checked_at.timestamp() if last else monitor.created_at)
            if last:
                p_value.add_metric(name, last.p_value)
        return iter(gauges)

"""The distributed broker: Celery queues on Redis, and a Redis channel for announcements."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import redis
from celery import Celery
from kombu.exceptions import OperationalError
from kombu.transport import redis as redis_transport

from edgecount_worker.brokers.base import LANES, Lane
from edgecount_worker.stores.redis import PREFIX, PROBES
from edgecount_worker.stores.redis_link import connect, connection_keywords, translated_errors

log = logging.getLogger(__name__)

TASK = "edgecount.run"
NEWS = f"{PREFIX}news"

CONFIGURATION = {
    "accept_content": ["json"],
    "task_serializer": "json",
    "task_ignore_result": True,
    "task_publish_retry_policy": {"max_retries": 1, "interval_start": 0, "interval_step": 0},
    "worker_disable_prefetch": True,
    "worker_enable_remote_control": False,
    # A consumer that loses Redis exits and is replaced, which is quicker than Celery's back-off.
    "broker_connection_retry": False,
    "broker_connection_retry_on_startup": False,
    "broker_transport": f"{__name__}:_Transport",
}
TRANSPORT_OPTIONS = {
    # Leases recover lost work. Celery's redelivery is either too late or runs a job twice.
    "ack_emulation": False,
    "priority_steps": [0],
    "max_retries": 0,
}
LISTEN_SECONDS = 2


class _Channel(redis_transport.Channel):  # type: ignore[misc]
    """It connects as the store does. Left alone, Celery reads a URL by rules of its own."""

    def __init__(self, connection: Any, **keywords: Any) -> None:
        self._keywords = dict(connection.client.transport_options["keywords"])
        self.connection_class = self._keywords.pop("connection_class")
        super().__init__(connection, **keywords)

    def _connparams(self, asynchronous: bool = False) -> dict[str, Any]:
        return {**super()._connparams(asynchronous), **self._keywords}


class _Transport(redis_transport.Transport):  # type: ignore[misc]
    Channel = _Channel


def _queue(lane: Lane) -> str:
    return f"{PREFIX}queue:{lane}"


class CeleryBroker:
    def __init__(self, url: str) -> None:
        self._url = url
        self._redis = connect(url)
        # They are meant for some other program, and Celery would put them before its arguments.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            del os.environ[name]
        options = TRANSPORT_OPTIONS | {"keywords": connection_keywords(url)}
        changes = CONFIGURATION | {"broker_transport_options": options}
        # Celery asks for a host, which `_Channel` then replaces.
        self._app = Celery("edgecount", broker="localhost", changes=changes, fixups=[])

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process opens connections of its own."""
        return CeleryBroker, (self._url,)

    def send(self, lane: Lane, job_id: str) -> None:
        try:
            self._app.send_task(TASK, [job_id], queue=_queue(lane), ignore_result=True)
        except (OperationalError, redis.RedisError):
            log.warning("job left for the sweeper to queue", extra={"job_id": job_id})

    def backlog(self, lane: Lane) -> int:
        with translated_errors():
            return int(self._redis.llen(_queue(lane)))

    def check(self) -> None:
        with translated_errors(), suppress(OperationalError):
            with self._app.connection_for_write() as connection:
                for lane in LANES:
                    self._app.amqp.queues[_queue(lane)](connection.default_channel).declare()
            self._redis.pipeline().lpush(PROBES[0], "").brpop(PROBES[0]).execute()

    def consume(self, lane: Lane, handle: Callable[[str], None], ready: Callable[[], None]) -> None:
        @self._app.task(name=TASK, shared=False)  # type: ignore[untyped-decorator]
        def run(job_id: str) -> None:
            handle(job_id)

        worker = self._app.WorkController(
            pool_cls="solo",
            concurrency=1,
            queues=[_queue(lane)],
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
            ready_callback=lambda _: ready(),
        )
        # Celery logs why it stopped, and exits. That must not be taken for a broken program.
        with suppress(SystemExit, OperationalError, redis.RedisError):
            worker.start()

    def announce(self, job_id: str) -> None:
        with suppress(redis.RedisError):
            self._redis.publish(NEWS, job_id)

    def announcements(self) -> Iterator[str]:
        while True:
            with suppress(redis.RedisError), self._redis.pubsub() as channel:
                channel.subscribe(NEWS)
                while True:
                    news = channel.get_message(timeout=LISTEN_SECONDS)
                    if news is None:
                        channel.subscribe(NEWS)  # Sending is what moves it after a failover.
                    elif news["type"] == "message":
                        yield news["data"].decode()
            time.sleep(0.5)

"""The distributed broker: Celery queues on Redis, and a Redis channel for announcements."""

import logging
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import redis
from celery import Celery
from kombu.exceptions import OperationalError

from edgecount_worker.brokers.base import Lane
from edgecount_worker.stores.redis import PREFIX, TIMEOUT_SECONDS, connect, translated_errors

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
    "broker_transport_options": {
        # Leases recover lost work. Celery's redelivery is either too late or runs a job twice.
        "ack_emulation": False,
        "priority_steps": [0],
        "max_retries": 0,
        "socket_timeout": TIMEOUT_SECONDS,
        "socket_connect_timeout": TIMEOUT_SECONDS,
        # Else a consumer would wait for ever on a Redis host that vanished without a word.
        "socket_keepalive": True,
        "socket_keepalive_options": {
            getattr(socket, name): 3
            for name in ("TCP_KEEPIDLE", "TCP_KEEPINTVL", "TCP_KEEPCNT")
            if hasattr(socket, name)
        },
    },
}


def _queue(lane: Lane) -> str:
    return f"{PREFIX}queue:{lane}"


class CeleryBroker:
    def __init__(self, url: str) -> None:
        self._url = url
        self._redis = connect(url)
        self._app = Celery("edgecount", broker=url, changes=CONFIGURATION)
        if url.startswith("rediss://"):  # Left alone, Celery would accept any certificate.
            self._app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}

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

    def consume(self, lane: Lane, handle: Callable[[str], None]) -> None:
        @self._app.task(name=TASK, shared=False)  # type: ignore[untyped-decorator]
        def run(job_id: str) -> None:
            handle(job_id)

        self._app.WorkController(
            pool_cls="solo",
            concurrency=1,
            queues=[_queue(lane)],
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()

    def announce(self, job_id: str) -> None:
        with suppress(redis.RedisError):
            self._redis.publish(NEWS, job_id)

    def announcements(self) -> Iterator[str]:
        while True:
            with suppress(redis.RedisError), self._redis.pubsub() as channel:
                channel.subscribe(NEWS)
                while True:
                    if news := channel.get_message(ignore_subscribe_messages=True, timeout=30):
                        yield news["data"].decode()
            time.sleep(0.5)

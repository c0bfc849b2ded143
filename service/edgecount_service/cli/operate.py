"""Commands for running the service. `EDGECOUNT_*` variables hold the other settings."""

import json
import os
import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from edgecount_worker.settings import Settings

REDIS_URL = "EDGECOUNT_REDIS_URL"
CELERY_CONSUMER = ("celery.worker.consumer", "celery.worker.components", "kombu.transport.redis")

Threads = Annotated[
    int | None, typer.Option(min=1, help="Cores to compute on.", show_default="all")
]


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    threads: Threads = None,
    allow_anonymous: Annotated[
        bool, typer.Option("--allow-anonymous", help="Serve other machines without keys.")
    ] = False,
) -> None:
    """Serve the HTTP API. Without EDGECOUNT_REDIS_URL, it runs its own workers."""
    _prepare_for_children()
    if not any(value for name, value in os.environ.items() if name.upper() == REDIS_URL):
        _load_kernels_meanwhile()
    from edgecount_service import server

    server.serve(_settings(threads=threads, allow_anonymous=allow_anonymous), host, port)


def worker(
    threads: Threads = None,
    check: Annotated[
        bool, typer.Option("--check", help="Only ask whether a worker on this host is ready.")
    ] = False,
) -> None:
    """Run jobs from the Redis at EDGECOUNT_REDIS_URL."""
    if check:
        from edgecount_worker.runtime.daemon import has_ready_worker

        raise typer.Exit(0 if has_ready_worker(_settings()) else 1)
    _prepare_for_children()
    _load_kernels_meanwhile("edgecount_worker.brokers.celery", *CELERY_CONSUMER)
    from edgecount_worker.runtime.daemon import run_worker

    run_worker(_settings(threads=threads))


def compile_kernels() -> None:
    """Compile the numerical kernels now, so that no later start has to."""
    print("Compiling the kernels; the first time takes a minute or two.", file=sys.stderr)
    from edgecount.warm_up import warm_up

    warm_up()


def openapi() -> None:
    """Print the OpenAPI document."""
    from edgecount_service.app import create_app

    print(json.dumps(create_app().openapi(), indent=1))


def _prepare_for_children() -> None:
    from edgecount_worker.runtime.scratch import choose_temporary_folder

    choose_temporary_folder()
    # Else a file such as random.py in the working folder would replace that module in them.
    os.environ["PYTHONSAFEPATH"] = "1"


def _load_kernels_meanwhile(*modules: str) -> None:
    """That takes longest, so it starts first, on another core than this process's imports."""
    from edgecount_worker.runtime.forkserver import start_forkserver

    start_forkserver(__package__, *modules)


def _settings(**given: Any) -> "Settings":
    from edgecount_worker.settings import read_settings

    return read_settings(**{name: value for name, value in given.items() if value})

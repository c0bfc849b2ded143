"""Run a job on a server."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO
from uuid import uuid4
from zipfile import ZipFile

import httpx
from pydantic import TypeAdapter

from edgecount.base.errors import EdgecountError, InvalidInput
from edgecount.tables.options import ReadOptions
from edgecount.tables.read.sources import File, find_files
from edgecount.work import Progress
from edgecount_schemas.requests import DATASET_FIELDS
from edgecount_service.cli.samples import STORED, print_notes, shown, source_of
from edgecount_worker.kinds.base import JobKind, Request, Result

_FIELD_OF_SAMPLE = {sample: field for field, sample in DATASET_FIELDS.items()}
_MOST_PARTS = 100
"""Each part holds a file open at both ends, so more go as one archive."""
_PATIENCE_SECONDS = 60
"""How long to keep asking about an accepted job while the server is away."""


class ServerError(EdgecountError):
    """The server refused the request, failed the job, or could not be reached."""


class _Unavailable(ServerError):
    pass


class Server:
    def __init__(self, client: httpx.Client, cleanup: ExitStack) -> None:
        self._client, self._cleanup = client, cleanup

    def upload(self, files: Mapping[str, str], options: ReadOptions) -> dict[str, str]:
        """The request's fields that name the samples. What is uploaded is erased afterwards."""
        fields = {}
        for sample, name in files.items():
            identifier = name.removeprefix(STORED)
            if identifier == name:
                with _file_parts(name) as parts:
                    form = options.model_dump(exclude_none=True)
                    reply = self._call("POST", "/v1/datasets", shown(name), files=parts, data=form)
                identifier = reply["id"]
                self._cleanup.callback(self._try, "DELETE", f"/v1/datasets/{identifier}")
                print_notes(name, reply["notes"])
            fields[_FIELD_OF_SAMPLE[sample]] = identifier
        return fields

    def run(
        self, kind: JobKind[Request, Result], body: Mapping[str, Any], progress: Progress
    ) -> tuple[Result, str]:
        """The result, and the job's id."""
        assert kind.route is not None
        route, headers = kind.route.path, {"Idempotency-Key": uuid4().hex}
        job = self._call("POST", route, json=body, params={"wait": 1}, headers=headers)
        try:
            while job["status"] in ("queued", "running"):
                progress(job["progress"])
                job = self._poll(f"{route}/{job['id']}")
        except KeyboardInterrupt:
            self._try("POST", f"/v1/jobs/{job['id']}/cancel")
            raise
        if job["status"] != "succeeded":
            raise ServerError(job["error"]["message"] if job["error"] else "the job was cancelled")
        return TypeAdapter(kind.result).validate_python(job["result"]), job["id"]

    def _poll(self, path: str) -> Any:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return self._call("GET", path, params={"wait": 1})
            except _Unavailable as error:
                if time.monotonic() > deadline:
                    raise ServerError(f"{error}; the job is at {path}") from None
                time.sleep(1)

    def _try(self, method: str, path: str) -> None:
        with suppress(httpx.HTTPError):
            self._client.request(method, path)

    def _call(self, method: str, path: str, subject: str | None = None, **request: Any) -> Any:
        try:
            response = self._client.request(method, path, **request)
        except httpx.HTTPError as error:
            raise _Unavailable(f"cannot reach the server: {error}") from None
        try:
            reply = response.json()
            if response.is_success and reply["id"]:
                return reply
            cause = f"{subject}: {reply['detail']}" if subject else reply["detail"]
        except (ValueError, KeyError, TypeError):
            cause = f"the reply (status {response.status_code}) is not edgecount's; check --url"
        raise (_Unavailable if response.is_server_error else ServerError)(cause)


@contextmanager
def _file_parts(name: str) -> Iterator[list[tuple[str, tuple[str, BinaryIO]]]]:
    """The files of one sample, as parts of a form."""
    with TemporaryDirectory(prefix="edgecount-") as scratch, ExitStack() as stack:
        with source_of(name) as source:
            files = find_files(source, Path(scratch))
        if len(files) > _MOST_PARTS:
            packed = File("parts.zip", Path(scratch, "parts.zip"))
            with ZipFile(packed.path, "w", strict_timestamps=False) as archive:
                for file in files:
                    archive.write(file.path, file.name)
            files = [packed]
        yield [("file", (one.name, stack.enter_context(one.path.open("rb")))) for one in files]


@contextmanager
def connect(url: str, api_key: str | None) -> Iterator[Server]:
    headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
    try:
        client = httpx.Client(base_url=url, headers=headers, timeout=httpx.Timeout(600, connect=10))
    except (httpx.InvalidURL, UnicodeError):
        raise InvalidInput("--url or the key is malformed; try http://127.0.0.1:8000") from None
    with client, ExitStack() as cleanup:
        yield Server(client, cleanup)

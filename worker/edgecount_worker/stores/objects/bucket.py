"""Values in a bucket, each as a folder of numbered objects.

Plain objects of a few megabytes can be sent and fetched side by side, each with a time limit. And
unlike the parts of a multipart upload, those that a killed writer leaves can be listed and deleted.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from obstore import exceptions
from obstore.store import S3Store

from edgecount.work import Work, spans
from edgecount_worker.blob_url import parse_blob_url
from edgecount_worker.errors import StoreFull, StoreRefuses, StoreUnavailable
from edgecount_worker.stores.base import SLOWEST_BYTES_PER_SECOND, Buffer

OBJECT_BYTES = 8 << 20
TRANSFERS = 4
SILENCE_SECONDS = 5.0
DELETED_AT_ONCE = 100
PROBE = "probe"

_FULL = re.compile(
    r"507 Insufficient|no space left on device|<Code>\w*(StorageFull|Quota\w*Exceeded)"
)
_ANSWER = re.compile(r"status code: (\d{3})(?:.*?<Code>([A-Za-z]{1,60})</Code>)?", re.DOTALL)
_KEY = re.compile(r"([0-9a-f]+)/(.+)/([0-9a-f]+)-(\d+)")


class Key(NamedTuple):
    """Where one value lies. No key is written twice, so a late request harms no later value."""

    folder: str
    name: str
    token: str
    size: int

    def __str__(self) -> str:
        return f"{self.folder}/{self.name}/{self.token}-{self.size}"

    @classmethod
    def parse(cls, text: str) -> "Key | None":
        found = _KEY.fullmatch(text)
        return cls(found[1], found[2], found[3], int(found[4])) if found else None

    def objects(self) -> list[tuple[str, int, int]]:
        """Each one's path, and the span of the value that it holds."""
        return [(f"{self}/{n}", *span) for n, span in enumerate(spans(self.size, OBJECT_BYTES))]


class Bucket:
    def __init__(self, url: str) -> None:
        self._address = parse_blob_url(url)

    @cached_property
    def _client(self) -> S3Store:
        return self._connect(read_timeout=timedelta(seconds=SILENCE_SECONDS))

    @cached_property
    def _sender(self) -> S3Store:
        """A server is silent for as long as it takes to send it an object."""
        return self._connect()

    def _connect(self, **limits: timedelta) -> S3Store:
        address = self._address
        variables = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
        endpoints = [address.options.get("endpoint"), *map(os.environ.get, variables)]
        config: Any = address.options
        options: Any = {
            "allow_http": next(filter(None, endpoints), "").startswith("http://"),
            "connect_timeout": timedelta(seconds=SILENCE_SECONDS),
            "timeout": timedelta(seconds=SILENCE_SECONDS + OBJECT_BYTES / SLOWEST_BYTES_PER_SECOND),
            **limits,
        }
        try:
            return S3Store(
                address.bucket,
                prefix=address.prefix,
                config=config,
                client_options=options,
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=2)},
            )
        except (exceptions.BaseError, ValueError):
            raise StoreRefuses("the AWS_* variables do not fit EDGECOUNT_BLOB_URL") from None

    def probe(self) -> bool:
        """Try every kind of request that is needed. Says whether the bucket keeps old versions."""
        with _translated_errors():
            written = self._client.put(PROBE, b"")
            self._fetch(PROBE)
            self._client.list(PROBE).collect()
            self._client.delete(PROBE)
        return written["version"] not in (None, "null")

    def write(self, key: Key, parts: Sequence[Buffer]) -> None:
        starts = list(accumulate(map(len, parts), initial=0))

        def send(one: tuple[str, int, int]) -> None:
            path, begin, end = one
            slices = (
                memoryview(part)[max(begin - start, 0) : max(end - start, 0)]
                for part, start in zip(parts, starts, strict=False)
            )
            self._sender.put(path, b"".join(slices), use_multipart=False)

        with _translated_errors():
            self._client.delete(PROBE)  # A server that hangs shows it sooner this way.
            Work(TRANSFERS).map(send, key.objects())

    def read(self, key: Key) -> bytearray | None:
        """None if an object is missing, or of the wrong size."""
        value = bytearray(key.size)

        def fill(one: tuple[str, int, int]) -> bool:
            path, begin, end = one
            found = self._fetch(path)
            if whole := (len(found) == end - begin):
                memoryview(value)[begin:end] = found
            return whole

        with _translated_errors():
            return value if all(Work(TRANSFERS).map(fill, key.objects())) else None

    def _fetch(self, path: str) -> memoryview:
        try:
            return memoryview(self._client.get(path).bytes())
        except FileNotFoundError as error:
            if "NoSuchBucket" in str(error):
                raise
            return memoryview(b"")

    def delete(self, key: Key) -> None:
        paths = [path for path, *_ in key.objects()]
        with _translated_errors():
            for begin, end in spans(len(paths), DELETED_AT_ONCE):
                self._client.delete(paths[begin:end])

    def keys(self, folder: str, *, written_before: float) -> set[Key]:
        with _translated_errors():
            found = (
                Key.parse(one["path"].rpartition("/")[0])
                for page in self._client.list(folder, chunk_size=1000)
                for one in page
                if one["last_modified"].timestamp() < written_before
            )
            return set(filter(None, found))


@contextmanager
def _translated_errors() -> Iterator[None]:
    """In words of our own, and with no cause attached: a server's answer can quote the key."""
    try:
        yield
    except (exceptions.BaseError, OSError) as error:
        raise _translated(error) from None


def _translated(error: Exception) -> Exception:
    text = str(error)
    status, code = found.groups() if (found := _ANSWER.search(text)) else (None, None)
    answer = " ".join(filter(None, [status, code]))
    if _FULL.search(text):
        return StoreFull()
    if status == "404":
        return StoreRefuses("the object store has no bucket of the name in EDGECOUNT_BLOB_URL")
    if status in ("401", "403"):
        return StoreRefuses(
            f"the object store denies access ({answer}); check the credentials, and that they "
            "may put, get, list and delete objects"
        )
    if "redirect without LOCATION" in text or code == "AuthorizationHeaderMalformed":
        return StoreRefuses("the bucket is in another region; set region in EDGECOUNT_BLOB_URL")
    if "InvalidCertificate" in text:
        return StoreRefuses("the object store's certificate is not trusted; set SSL_CERT_FILE")
    return StoreUnavailable(f"the object store is not available ({answer or 'no answer'})")

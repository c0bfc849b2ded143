"""A real S3-compatible server on loopback. Benchmarks use this too."""

import os
from collections.abc import Sequence
from pathlib import Path

import httpx
from obstore.store import S3Store

from tests.support.deployment import Program, eventually, free_port

KEY, SECRET, BUCKET = "key-of-the-tests", "secret-of-the-tests", "bucket"
QUIET = {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}


class Minio(Program):
    """With one bucket. Given a `disk`, such as "64m", it has a file system of its own that size."""

    def __init__(self, folder: Path, own_mounts: Sequence[str] = (), disk: str = "") -> None:
        self.port, self.data = free_port(), folder / "objects"
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.data.mkdir()
        mount = f"mount -t tmpfs -o size={disk} none objects && " if disk else ""
        serve = f"minio server --quiet --certs-dir certs --address 127.0.0.1:{self.port} objects"
        script = f"{mount}mkdir -p objects/{BUCKET} && exec {serve}"
        variables = os.environ | QUIET | {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET}
        super().__init__([*own_mounts, "sh", "-c", script], folder / "minio.log", variables)
        self.client = S3Store(
            BUCKET,
            endpoint=self.endpoint,
            access_key_id=KEY,
            secret_access_key=SECRET,
            client_options={"allow_http": True},
        )

    def start(self) -> None:
        super().start()
        with httpx.Client(base_url=self.endpoint, trust_env=False, verify=False) as client:
            eventually(lambda: client.get("/minio/health/cluster").is_success)

    def url(self, prefix: str, *, secret: str = SECRET, bucket: str = BUCKET, port: int = 0) -> str:
        return (
            f"s3://{KEY}:{secret}@{bucket}/{prefix}?endpoint=http://127.0.0.1:{port or self.port}"
        )

    def sizes(self, prefix: str) -> list[int]:
        """Of the objects under the prefix, less any that a probe has just put there."""
        return [one["size"] for one in self.client.list(prefix).collect() if one["size"]]

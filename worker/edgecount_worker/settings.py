"""Settings of the server and the workers, read from `EDGECOUNT_*` environment variables."""

import hashlib
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import psutil
from pydantic import (
    BeforeValidator,
    ByteSize,
    Field,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from edgecount.base.cgroups import memory_limit
from edgecount.base.errors import InvalidInput
from edgecount.base.options import describe_errors
from edgecount.work import available_cores
from edgecount_worker.blob_url import parse_blob_url
from edgecount_worker.redis_url import parse_redis_url

GIB = 1 << 30
DAY = 86_400
PATH_PREFIX = re.compile(r"(/[\w~-][\w.~-]{0,99}){0,10}", re.ASCII)


def owner_of(key: bytes) -> str:
    """Only this hash is stored or compared, so neither the store nor timing gives a key away."""
    return hashlib.sha256(key).hexdigest()[:32]


def _split(value: str | list[str]) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value
    filled = [item.strip() for item in items if item.strip()]
    if items and not filled:
        # Most likely a variable that did not expand. Reading it as no keys would open the server.
        raise ValueError("is set, but lists nothing")
    return filled


def _default_data_dir() -> Path:
    home = Path("/")
    with suppress(RuntimeError):  # A container's user may have no entry in /etc/passwd.
        home = Path.home()
    return Path(os.environ.get("XDG_DATA_HOME") or home / ".local/share") / "edgecount"


def _most_of_memory() -> ByteSize:
    return ByteSize(min(psutil.virtual_memory().total, memory_limit()) * 3 // 4)


class Settings(BaseSettings):
    """docs/deploying.md describes each setting."""

    model_config = SettingsConfigDict(
        env_prefix="EDGECOUNT_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    redis_url: SecretStr | None = None
    blob_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=_default_data_dir)
    threads: PositiveInt = Field(default_factory=available_cores)
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_split)] = []
    allow_anonymous: bool = False
    allowed_hosts: Annotated[list[str], NoDecode, BeforeValidator(_split)] = []
    root_path: str = ""
    client_seconds: PositiveFloat = 20

    max_body_bytes: ByteSize = ByteSize(2 * GIB)
    max_store_bytes: ByteSize = ByteSize(32 * GIB)
    max_cache_bytes: ByteSize = ByteSize(GIB)
    max_queue_depth: PositiveInt = 1000
    job_memory_bytes: ByteSize = Field(default_factory=_most_of_memory)
    job_seconds: PositiveFloat = 3600

    job_ttl_seconds: PositiveFloat = DAY
    dataset_ttl_seconds: PositiveFloat = 30 * DAY
    cache_ttl_seconds: PositiveFloat = DAY
    piece_seconds: PositiveFloat = 0.5
    lease_seconds: PositiveFloat = 10
    drain_seconds: float = Field(default=20, ge=0)

    @cached_property
    def owners(self) -> frozenset[str]:
        return frozenset(owner_of(key.get_secret_value().encode()) for key in self.api_keys)

    @property
    def shared(self) -> bool:
        """Whether there are several keys, which must be kept out of each other's way."""
        return len(self.owners) > 1

    @field_validator("redis_url", "blob_url")
    @classmethod
    def _check_url(cls, url: SecretStr | None, about: ValidationInfo) -> SecretStr | None:
        if url:
            parse = parse_redis_url if about.field_name == "redis_url" else parse_blob_url
            parse(url.get_secret_value())
        return url

    @field_validator("root_path")
    @classmethod
    def _check_prefix(cls, prefix: str) -> str:
        if not PATH_PREFIX.fullmatch(prefix := prefix.removesuffix("/")):
            raise ValueError("must be a plain path, such as /tools/edgecount")
        return prefix


def read_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        named = [
            {**one, "loc": [f"EDGECOUNT_{str(one['loc'][0]).upper()}"]} for one in error.errors()
        ]
        raise InvalidInput(describe_errors(named)) from None

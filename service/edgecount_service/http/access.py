"""Who may call the service, and whose data they see."""

import hashlib
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers

from edgecount.base.errors import InvalidInput
from edgecount_worker.settings import Settings

ANONYMOUS = "anonymous"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def check_bind(host: str, settings: Settings) -> None:
    if not (is_loopback(host) or settings.api_keys or settings.allow_anonymous):
        raise InvalidInput(
            f"other machines could reach {host}, and no keys are set; set EDGECOUNT_API_KEYS, "
            "or EDGECOUNT_ALLOW_ANONYMOUS=true to let every caller see every job"
        )


def _owner_of(key: bytes) -> str:
    """Only this hash is stored or compared, so neither the store nor timing gives a key away."""
    return hashlib.sha256(key).hexdigest()[:32]


def _host_of(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


class Access:
    def __init__(self, settings: Settings) -> None:
        self._owners = {_owner_of(key.get_secret_value().encode()) for key in settings.api_keys}
        self._hosts = {
            _host_of(host if "//" in host else f"//{host}") or host
            for host in settings.allowed_hosts
        }

    def check_hosts(self, headers: Headers) -> None:
        """Without keys, this is what stops a web page from calling through a visitor's browser."""
        if self._owners:
            return
        for name, prefix in (("Host", "//"), ("Origin", "")):
            if name in headers and not self._allows(_host_of(prefix + headers[name])):
                raise HTTPException(
                    403,
                    f"the {name} header names a host that is not allowed; add it to "
                    "EDGECOUNT_ALLOWED_HOSTS, or set EDGECOUNT_API_KEYS",
                )

    def _allows(self, host: str) -> bool:
        return is_loopback(host) or host in self._hosts

    def owner(self, headers: Headers) -> str:
        if not self._owners:
            return ANONYMOUS
        scheme, _, key = headers.get("authorization", "").partition(" ")
        owner = _owner_of(key.strip().encode("latin-1"))
        if scheme.lower() != "bearer" or owner not in self._owners:
            detail = "send a valid API key in the header `Authorization: Bearer KEY`"
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        return owner

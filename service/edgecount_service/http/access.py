"""Who may call the service, and whose data they see."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers, QueryParams
from starlette.types import Scope

from edgecount.base.errors import InvalidInput
from edgecount_service.http.links import ReportLinks
from edgecount_service.http.pages import REPORT_SUFFIX
from edgecount_worker.settings import Settings, owner_of

ANONYMOUS = "anonymous"
PROBED_PATHS = ("/healthz", "/readyz", "/metrics")
CHALLENGE = {"WWW-Authenticate": "Bearer"}
BAD_LINK = (
    "this link is incomplete, or the key that it was made for has been withdrawn; open the whole "
    "`report_url`, or send the header `Authorization: Bearer KEY`"
)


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


def _is_address(host: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(host))
    return False


def _host_of(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


class Access:
    def __init__(self, settings: Settings, links: ReportLinks) -> None:
        self._links = links
        self._owners = settings.owners
        self._probes_by_address = settings.allow_anonymous
        self._hosts = {
            _host_of(host if "//" in host else f"//{host}") or host
            for host in settings.allowed_hosts
        }

    def check_hosts(self, headers: Headers, path: str) -> None:
        """Without keys, this is what stops a web page from calling through a visitor's browser."""
        if self._owners:
            return
        for name, prefix in (("Host", "//"), ("Origin", "")):
            host = _host_of(prefix + headers[name]) if name in headers else "localhost"
            if not (self._allows(host) or (name == "Host" and self._is_probe(host, path))):
                raise HTTPException(
                    403,
                    f"the {name} header names a host that is not allowed; add it to "
                    "EDGECOUNT_ALLOWED_HOSTS, or set EDGECOUNT_API_KEYS",
                )

    def _allows(self, host: str) -> bool:
        return is_loopback(host) or host in self._hosts

    def _is_probe(self, host: str, path: str) -> bool:
        """A page can point its own name at this server, but it cannot pass for an address."""
        return self._probes_by_address and path in PROBED_PATHS and _is_address(host)

    def owner(self, scope: Scope, headers: Headers, path: str) -> str:
        if not self._owners:
            return ANONYMOUS
        is_report = scope["method"] == "GET" and path.endswith(REPORT_SUFFIX)
        if is_report and "authorization" not in headers:
            token = QueryParams(scope["query_string"]).get("token", "")
            if signer := self._links.signer(path, token):
                return signer
            raise HTTPException(401, BAD_LINK, CHALLENGE)
        scheme, _, key = headers.get("authorization", "").partition(" ")
        owner = owner_of(key.strip().encode("latin-1"))
        if scheme.lower() != "bearer" or owner not in self._owners:
            detail = "send a valid API key in the header `Authorization: Bearer KEY`"
            raise HTTPException(401, detail, CHALLENGE)
        return owner

"""The Redis URL, read once for the store and the queue. No message quotes it."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

OPTIONS = (
    "db",
    "username",
    "password",
    "client_name",
    "protocol",
    "socket_timeout",
    "socket_connect_timeout",
    "socket_keepalive",
    "health_check_interval",
    "ssl_cert_reqs",
    "ssl_check_hostname",
    "ssl_ca_certs",
    "ssl_ca_path",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_password",
)
MALFORMED = (
    "must look like redis://USER:PASSWORD@HOST:PORT/DB, with any of / ? # [ ] in the password "
    "percent-encoded"
)


def parse_redis_url(url: str) -> dict[str, Any]:
    """Keywords for a redis-py connection. Raises ValueError."""
    from redis.connection import parse_url  # An embedded server has no use for redis-py.

    if not url.startswith(("redis://", "rediss://")):
        raise ValueError("must start with redis:// or rediss://")
    try:
        parts = urlsplit(url)
        keywords: dict[str, Any] = parse_url(url)  # type: ignore[no-untyped-call]
    except ValueError:
        raise ValueError(f"{MALFORMED}, and a valid value for each option") from None
    database = parts.path.strip("/") or "0"
    if parts.fragment or not database.isdecimal() or keywords.get("db", 0) < 0:
        raise ValueError(MALFORMED)
    names = [name for name, _ in parse_qsl(parts.query, keep_blank_values=True)]
    if not {*names} <= {*OPTIONS}:
        raise ValueError(f"takes only the options {', '.join(OPTIONS)}")
    if parts.scheme == "redis" and any(name.startswith("ssl_") for name in names):
        raise ValueError("has ssl_ options, which need rediss://")
    if keywords.get("ssl_cert_reqs", "none") not in ("none", "optional", "required"):
        raise ValueError("ssl_cert_reqs must be none, optional or required")
    if keywords.get("protocol", 2) not in (2, 3):
        raise ValueError("protocol must be 2 or 3")
    timeouts = [keywords.get(name, 1) for name in ("socket_timeout", "socket_connect_timeout")]
    if not all(1 <= seconds <= 3600 for seconds in timeouts):
        raise ValueError("timeouts must be from 1 to 3600 seconds")
    return keywords

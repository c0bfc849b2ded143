"""Links that open one report in a browser, which cannot send a key.

A link's token is a signature of the report's path, made with a secret that is derived from the
owner's key. Nothing is stored, so every server with that key honours the link, and none without.
"""

import hashlib
import hmac

from edgecount_service.http.pages import REPORT_SUFFIX
from edgecount_service.http.turns import CALLER
from edgecount_worker.settings import Settings, owner_of


def _secret_of(key: bytes) -> bytes:
    """Slow on purpose: whoever holds a link could otherwise try guesses of a weak key quickly."""
    return hashlib.scrypt(key, salt=b"edgecount report links", n=1 << 14, r=8, p=1)


class ReportLinks:
    def __init__(self, settings: Settings) -> None:
        keys = {key.get_secret_value().encode() for key in settings.api_keys}
        self._secrets = {owner_of(key): _secret_of(key) for key in keys}

    def to(self, resource: str) -> str:
        """The link to the report of the caller's resource, whose path is like `/v1/jobs/ID`."""
        caller, path = CALLER.get(), resource + REPORT_SUFFIX
        query = f"?token={self._token(caller.owner, path)}" if self._secrets else ""
        return caller.prefix + path + query

    def signer(self, path: str, token: str) -> str | None:
        """The owner who was given this token for this path."""
        given = token.encode(errors="replace")
        for owner in self._secrets:
            if hmac.compare_digest(given, self._token(owner, path).encode()):
                return owner
        return None

    def _token(self, owner: str, path: str) -> str:
        return hmac.digest(self._secrets[owner], path.encode(errors="replace"), "sha256")[:16].hex()

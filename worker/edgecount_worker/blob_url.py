"""The URL of the object store. No message quotes it."""

import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

OPTIONS = ("endpoint", "region", "virtual_hosted_style_request")
MALFORMED = (
    "must look like s3://BUCKET/PREFIX or s3://KEY:SECRET@BUCKET/PREFIX, with any of / ? # [ ] in "
    "the secret percent-encoded"
)
_BUCKET = re.compile(r"[a-z0-9][a-z0-9._-]{1,254}")
_PREFIX = re.compile(r"(/[\w=-][\w.=-]*)*/?", re.ASCII)
_ENDPOINT = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.-]+)*/?", re.ASCII)
_WORD = re.compile(r"[\w.=+/-]+", re.ASCII)


@dataclass(frozen=True)
class BucketAddress:
    bucket: str
    prefix: str | None
    options: dict[str, str] = field(repr=False)
    """By obstore's names. What is left out comes from the `AWS_*` variables."""


def parse_blob_url(url: str) -> BucketAddress:
    """Raises ValueError."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ValueError(MALFORMED) from None
    credentials, _, bucket = parts.netloc.rpartition("@")
    if parts.scheme != "s3" or parts.fragment:
        raise ValueError(MALFORMED)
    if not (_BUCKET.fullmatch(bucket) and _PREFIX.fullmatch(parts.path)):
        raise ValueError(MALFORMED)
    options = dict(parse_qsl(parts.query, keep_blank_values=True))
    if not {*options} <= {*OPTIONS}:
        raise ValueError(f"takes only the options {', '.join(OPTIONS)}")
    if "endpoint" in options and not _ENDPOINT.fullmatch(options["endpoint"]):
        raise ValueError("endpoint must look like https://HOST:PORT")
    if "region" in options and not _WORD.fullmatch(options["region"]):
        raise ValueError("region must be a name, such as eu-west-1")
    if options.get("virtual_hosted_style_request", "true") not in ("true", "false"):
        raise ValueError("virtual_hosted_style_request must be true or false")
    if credentials:
        key, _, secret = map(unquote, credentials.partition(":"))
        if not (_WORD.fullmatch(key) and secret):
            raise ValueError(MALFORMED)
        options |= {"access_key_id": key, "secret_access_key": secret}
    return BucketAddress(bucket, parts.path.strip("/") or None, options)

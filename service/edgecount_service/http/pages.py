"""Replies for a browser that follows a report's link."""

from collections.abc import Mapping
from html import escape

from fastapi.responses import HTMLResponse
from starlette.datastructures import Headers
from starlette.types import Scope

REPORT_SUFFIX = "/report"
# Column names are the caller's text. They are escaped, and could not run even if they were not.
INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}
# The address may hold a token, and an erased report must not live on in a cache.
_PRIVATE = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
}
_TITLES = {401: "This link does not open a report", 404: "There is no report here"}
_REFUSAL = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · edgecount</title>
<link rel="icon" href="data:,">
<main style="font: 16px/1.5 system-ui, sans-serif; max-width: 40rem; margin: 4rem auto; \
padding: 0 1rem">
<h1>{title}</h1>
<p>{text}</p>
</main>
</html>
"""


class ReportPage(HTMLResponse):
    def __init__(
        self, page: str, status: int = 200, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(page, status, {**INERT, **_PRIVATE, **(headers or {})})


def is_browsing_report(scope: Scope) -> bool:
    """By its list of types: a generated client asks for `text/html` too, and expects a problem."""
    accepted = Headers(scope=scope).get("accept", "")
    return bool(scope["path"].endswith(REPORT_SUFFIX)) and "application/xhtml+xml" in accepted


def refusal_page(status: int, detail: str, headers: Mapping[str, str]) -> ReportPage:
    """It loads again by itself if the refusal is one that passes."""
    title, text = _TITLES.get(status, "There is no report"), f"{detail[:1].upper()}{detail[1:]}."
    if seconds := headers.get("Retry-After"):
        title, text = "The report is not ready yet", f"{text} This page will load it when it is."
        headers = {**headers, "Refresh": seconds}
    return ReportPage(_REFUSAL.format(title=title, text=escape(text)), status, headers)

"""How the results pages and their files are sent."""

import hashlib

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from vdp_chain.results.pages import CONTENT_SECURITY_POLICY

API_PREFIX = "/api/v1"

_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": f"{CONTENT_SECURITY_POLICY}; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def root_of(request: Request) -> str:
    """The way to the site's top. Being relative, it holds behind a proxy that adds a prefix."""
    return "../" * (request.scope["path"].count("/") - 1) or "./"


def page_reply(request: Request, html: str, status: int = 200) -> Response:
    """Open pages ask every few seconds, so one that hasn't changed isn't sent again."""
    tag = f'"{hashlib.sha256(html.encode()).hexdigest()[:32]}"'
    headers = _HEADERS | {"ETag": tag}
    if status == 200 and tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return HTMLResponse(html, status, headers)


def download(name: str, media_type: str, content: bytes) -> Response:
    headers = _HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, media_type=media_type, headers=headers)

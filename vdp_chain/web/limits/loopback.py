"""Tells a request that was made on this machine from one that only passed through it."""

import ipaddress

from fastapi import Request

#: Proxies add these. A browser adds `Origin` when a page from elsewhere makes the request.
_SIGNS_OF_ANOTHER_SOURCE = ("forwarded", "x-forwarded-", "x-real-ip", "via", "origin")


def is_from_this_machine(request: Request) -> bool:
    """Whether the request came over loopback, and shows no sign of having been passed on.

    A reverse proxy on this machine connects from loopback too. It gives itself away by a header
    that it adds, by the public name in `Host`, or by speaking HTTP/1.0, as a bare nginx does.
    """
    return (
        request.client is not None
        and _is_loopback(request.client.host)
        and _is_loopback(_host_named_in(request.headers.get("host", "")))
        and request.scope["http_version"] != "1.0"
        and not any(name.startswith(_SIGNS_OF_ANOTHER_SOURCE) for name in request.headers)
    )


def _host_named_in(header: str) -> str:
    name, colon, port = header.lower().rpartition(":")
    return (name if colon and port.isdecimal() else header.lower()).strip("[]")


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False

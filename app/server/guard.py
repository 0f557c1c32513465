"""Who may ask, and how much."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from fastapi import HTTPException, Request

# The page runs its own script and nothing else, and no other site can frame it.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def check_caller(request: Request, token: str | None) -> None:
    """Refuse the pages of other sites, and callers without the token."""
    headers = request.headers
    host, origin = headers.get("host", ""), headers.get("origin")
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none") or (
        "sec-fetch-site" not in headers and origin is not None and origin.partition("://")[2] != host
    ):
        raise HTTPException(403, "Pages of other sites may not use this server.")
    if token is None:
        if not _is_loopback(host):  # another site can point its own name at this machine
            raise HTTPException(403, "Without a token, this server answers only to localhost and 127.0.0.1.")
        return
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.encode(), token.encode()):
        raise HTTPException(401, "Send the token, as `Authorization: Bearer TOKEN`.", {"WWW-Authenticate": "Bearer"})


async def read_body(request: Request, max_bytes: int) -> bytes:
    """The body, which is not read past the limit."""
    too_large = HTTPException(413, f"The request is over {max_bytes:,} bytes, the limit. Send it in parts.")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise too_large
    return bytes(body)

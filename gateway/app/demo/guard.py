"""Keeping other web pages out: the demo can sign a browser in, and listens on a known host."""

import hmac
import secrets

from fastapi import Request

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Every address starts with a secret. Knowing it is still not enough for another site."""

    def __init__(self, host: str) -> None:
        self._host = host
        self.root = f"/{secrets.token_urlsafe(12)}/"
        self.url = f"http://{host}{self.root}"

    def admits(self, request: Request) -> bool:
        path: str = request.scope["path"]
        knows_secret = hmac.compare_digest(path[: len(self.root)].encode(), self.root.encode())
        if not knows_secret or request.headers.get("host") != self._host:
            return False
        if request.method != "GET":
            return request.headers.get("origin") == f"http://{self._host}"
        # The link to the page itself may be clicked anywhere, as in a terminal inside a browser.
        is_ours = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        return is_ours or path == self.root

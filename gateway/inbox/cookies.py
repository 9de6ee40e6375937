"""The inbox's cookies, and the token by which a form proves that it came from our own page."""

import hashlib
import hmac
from datetime import timedelta
from enum import StrEnum

from fastapi import Request, Response

from gateway.inbox.forms import Form
from gateway.model.errors import ForbiddenError

_FORGED = "This form did not come from your current session, so nothing was changed. Try again."


class Cookie(StrEnum):
    SESSION = "session"
    VISITOR = "visitor"  # ties the sign-in button to this browser, before there is a session
    WANTED = "wanted"  # the page that a signed-out visitor asked for


class Cookies:
    def __init__(self, url: str, secret_key: bytes) -> None:
        self._secret_key = secret_key
        self._secure = url.lower().startswith("https://")
        # Browsers share cookies among a host's ports, so each gateway names its own.
        gateway = hashlib.sha256(url.encode()).hexdigest()[:8]
        self._prefix = f"{'__Host-' if self._secure else ''}sayso_{gateway}_"

    def get(self, request: Request, cookie: Cookie) -> str:
        return request.cookies.get(self._prefix + cookie, "")

    def set(self, response: Response, cookie: Cookie, value: str, life: timedelta) -> None:
        # Lax, as a link in a chat or a mail must arrive signed in.
        response.set_cookie(
            self._prefix + cookie,
            value,
            max_age=int(life.total_seconds()),
            secure=self._secure,
            httponly=True,
            samesite="lax",
        )

    def drop(self, response: Response, cookie: Cookie) -> None:
        self.set(response, cookie, "", timedelta())

    def form_token(self, cookie_value: str) -> str:
        message = f"inbox form:{cookie_value}".encode(errors="replace")
        return hmac.new(self._secret_key, message, "sha256").hexdigest()

    def check_form(self, request: Request, form: Form, cookie: Cookie) -> None:
        value = self.get(request, cookie)
        has_token = hmac.compare_digest(form.text("csrf").encode(), self.form_token(value).encode())
        from_our_page = request.headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        if not (value and has_token and from_our_page):
            raise ForbiddenError(_FORGED, "csrf")

"""What every page of the inbox shares: sign-in, cookies, safe headers and static files."""

import hashlib
import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum
from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from gateway.core.context import AppContext
from gateway.core.http.replies import error_reply
from gateway.core.streaming import stream_position
from gateway.features.login.service import person_logged_in
from gateway.frontends.inbox.forms import Form, read_form
from gateway.frontends.inbox.templating import page_templates
from gateway.model.actors import PersonActor
from gateway.model.errors import ForbiddenError, NotFoundError, SaysoError, UnauthorizedError

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_SAFE_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_SUCH_ROUTE = {
    404: "There is no page at this address.",
    405: "This address is not a page, so nothing was changed.",
}
_FORGED = "This form did not come from your current session, so nothing was changed. Try again."

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_CACHE_FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable"}


@dataclass(frozen=True, slots=True)
class Visit:
    """One call by someone who is signed in. A POST's form has passed the CSRF check."""

    request: Request
    actor: PersonActor
    form: Form
    csrf: str
    position: int  # where the event stream stood before anything was read for the page


_Handler = Callable[[Visit], Awaitable[Response]]
_PublicHandler = Callable[[Request], Awaitable[Response]]


class Site:
    """Declares the inbox's routes, and renders their pages."""

    def __init__(self, app: FastAPI, ctx: AppContext) -> None:
        self._app = app
        self._ctx = ctx
        # A proxy may serve the gateway under a path, which it strips from each call.
        self._base = urlsplit(ctx.config.server.url).path
        self.cookies = Cookies(ctx.config.server.url, ctx.secret_key)
        static_files = _StaticFiles()
        self._templates = page_templates(ctx, self._base, static_files.version)
        self.public("GET /static/{version}/{name}")(static_files.serve)
        for status in _NO_SUCH_ROUTE:
            app.add_exception_handler(status, partial(self._no_such_route, status))

    def public(self, line: str) -> Callable[[_PublicHandler], _PublicHandler]:
        """A route for anyone. `line` reads like `GET /login`."""
        method, path = line.split()

        def register(handler: _PublicHandler) -> _PublicHandler:
            async def endpoint(request: Request) -> Response:
                try:
                    response = await handler(request)
                except SaysoError as error:
                    response = self._error_page(None, error.status, error.message)
                return _with_safe_headers(response)

            self._app.add_route(path, endpoint, [method], include_in_schema=False)
            return handler

        return register

    def private(self, line: str) -> Callable[[_Handler], _Handler]:
        """A route for people who are signed in."""

        def register(handler: _Handler) -> _Handler:
            @self.public(line)
            async def once_signed_in(request: Request) -> Response:
                try:
                    visit = await self._visit(request)
                except UnauthorizedError:
                    return self._ask_to_sign_in(request)
                try:
                    return await handler(visit)
                except SaysoError as error:
                    return self._error_page(visit, error.status, error.message)

            return handler

        return register

    async def authenticate(self, request: Request) -> PersonActor:
        return await person_logged_in(self._ctx, self.cookies.get(request, Cookie.SESSION))

    def page(self, template: str, visit: Visit | None, status: int = 200, **facts: Any) -> Response:
        html = self._templates.get_template(template).render(visit=visit, **facts)
        return HTMLResponse(html.encode(errors="replace"), status)

    def redirect(self, path: str) -> Response:
        return RedirectResponse(self._base + path, 303)

    async def _visit(self, request: Request) -> Visit:
        actor = await self.authenticate(request)
        form = Form()
        if request.method == "POST":
            form = await read_form(request)
            self.cookies.check_form(request, form, Cookie.SESSION)
            actor = await self.authenticate(request)  # the form may have been slow to arrive
        csrf = self.cookies.form_token(self.cookies.get(request, Cookie.SESSION))
        return Visit(request, actor, form, csrf, await stream_position(self._ctx))

    def _ask_to_sign_in(self, request: Request) -> Response:
        if request.method == "POST":
            notice = "You are signed out, so nothing was changed."
            return self.page("sign_in.html", None, 401, notice=notice)
        if request.headers.get("accept") == "text/event-stream":
            return Response(status_code=204)  # which tells a browser to stop reconnecting
        query = urlencode(request.query_params.multi_items())
        wanted = quote(request.scope["path"]) + (f"?{query}" if query else "")
        return self.redirect(f"/login?{urlencode({'next': wanted})}" if wanted != "/" else "/login")

    async def _no_such_route(self, status: int, request: Request, error: Exception) -> Response:
        """A browser gets a page. Programs, and all calls to the API, get the API's error."""
        is_api = f"{request.scope['path']}/".startswith("/v1/")
        if is_api or "text/html" not in request.headers.get("accept", ""):
            return await error_reply(request, error)
        return _with_safe_headers(self._error_page(None, status, _NO_SUCH_ROUTE[status]))

    def _error_page(self, visit: Visit | None, status: int, message: str) -> Response:
        return self.page("error.html", visit, status, http_status=status, message=message)


class Cookie(StrEnum):
    SESSION = "session"
    VISITOR = "visitor"  # ties the sign-in button to this browser, before there is a session
    WANTED = "wanted"  # the page that a signed-out visitor asked for


class Cookies:
    """The inbox's cookies, and the CSRF tokens that are derived from them."""

    def __init__(self, url: str, secret_key: bytes) -> None:
        self._secret_key = secret_key
        self._secure = url.lower().startswith("https://")
        # Browsers share cookies among a host's ports, so each gateway names its own.
        gateway = hashlib.sha256(url.encode()).hexdigest()[:8]
        self._prefix = f"{'__Host-' if self._secure else ''}sayso_{gateway}_"

    def get(self, request: Request, cookie: Cookie) -> str:
        return request.cookies.get(self._prefix + cookie, "")

    def set(self, response: Response, cookie: Cookie, value: str, life: timedelta) -> None:
        # SameSite is lax, so that someone who follows a link from a chat or a mail is signed in.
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


class _StaticFiles:
    """Their addresses hold a hash of their contents, so browsers may cache them for ever."""

    def __init__(self) -> None:
        folder = files("templates").joinpath("inbox", "static")
        self._contents = {
            file.name: file.read_bytes()
            for file in sorted(folder.iterdir(), key=lambda file: file.name)
            if PurePath(file.name).suffix in _MEDIA_TYPES
        }
        self.version = hashlib.sha256(b"".join(self._contents.values())).hexdigest()[:10]

    async def serve(self, request: Request) -> Response:
        name = request.path_params["name"]
        if name not in self._contents:
            raise NotFoundError("There is no such file.")
        headers = _CACHE_FOR_EVER if request.path_params["version"] == self.version else None
        return Response(self._contents[name], 200, headers, _MEDIA_TYPES[PurePath(name).suffix])


def _with_safe_headers(response: Response) -> Response:
    for name, value in _SAFE_HEADERS.items():
        response.headers.setdefault(name, value)
    return response

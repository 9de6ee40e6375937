"""What every route of the inbox gets: sign-in, the CSRF check, safe headers and error pages."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from gateway.api.replies import error_reply
from gateway.inbox.assets import Assets
from gateway.inbox.cookies import Cookie, Cookies
from gateway.inbox.forms import Form, read_form
from gateway.inbox.templating import page_templates
from gateway.model.actors import PersonActor
from gateway.model.errors import SaysoError, UnauthorizedError
from gateway.services.core import Core
from gateway.services.events import Events
from gateway.services.login import Login

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_DEAD_ENDS = {
    404: "There is no page at this address.",
    405: "This address is not a page, so nothing was changed.",
}


@dataclass(frozen=True, slots=True)
class Visit:
    """One call by someone who is signed in. A POST's form has passed the CSRF check."""

    request: Request
    actor: PersonActor
    form: Form
    csrf: str
    position: int  # where the event stream stood before anything was read for the page


PublicHandler = Callable[[Request], Awaitable[Response]]
Handler = Callable[[Visit], Awaitable[Response]]


class Site:
    def __init__(self, app: FastAPI, core: Core) -> None:
        self._app = app
        self._sign_in = Login(core)
        self._events = Events(core)
        # A proxy may serve the gateway under a path, which it strips from each call.
        self._base = urlsplit(core.config.server.url).path
        self.cookies = Cookies(core.config.server.url, core.secret_key)
        assets = Assets()
        self._templates = page_templates(core, self._base, assets.version)
        self.public("GET /static/{version}/{name}")(assets.serve)
        for status in _DEAD_ENDS:
            app.add_exception_handler(status, partial(self._no_such_route, status))

    def public(self, line: str) -> Callable[[PublicHandler], PublicHandler]:
        """A route for anyone. `line` reads like `GET /login`."""
        method, path = line.split()

        def register(handler: PublicHandler) -> PublicHandler:
            async def endpoint(request: Request) -> Response:
                try:
                    response = await handler(request)
                except SaysoError as error:
                    response = self._error_page(None, error.status, error.message)
                return _with_safe_headers(response)

            self._app.add_route(path, endpoint, [method], include_in_schema=False)
            return handler

        return register

    def private(self, line: str) -> Callable[[Handler], Handler]:
        """A route for people who are signed in."""

        def register(handler: Handler) -> Handler:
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
        return await self._sign_in.authenticate(self.cookies.get(request, Cookie.SESSION))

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
        csrf = self.cookies.form_token(self.cookies.get(request, Cookie.SESSION))
        return Visit(request, actor, form, csrf, await self._events.position())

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
        return _with_safe_headers(self._error_page(None, status, _DEAD_ENDS[status]))

    def _error_page(self, visit: Visit | None, status: int, message: str) -> Response:
        return self.page("error.html", visit, status, http_status=status, message=message)


def _with_safe_headers(response: Response) -> Response:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response

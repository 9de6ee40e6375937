"""Signing in and out."""

import re
from datetime import timedelta
from urllib.parse import quote, unquote

from fastapi import Request, Response

from gateway.inbox.cookies import Cookie
from gateway.inbox.forms import read_form
from gateway.inbox.site import Site, Visit
from gateway.model.errors import UnauthorizedError
from gateway.model.tokens import new_id
from gateway.services.core import Core
from gateway.services.login import Login

_SIGNING_IN_TAKES = timedelta(hours=1)
_OUR_PAGE = re.compile(
    r"/(?:status|settings|requests/\w+(?:/widgets/\d+)?)?(?:\?[\w%&=+.~-]{0,1000})?", re.ASCII
)


def add_sign_in_routes(site: Site, core: Core) -> None:
    sign_in, cookies = Login(core), site.cookies

    @site.public("GET /login")
    async def explain(request: Request) -> Response:
        wanted = _our_page(request.query_params.get("next", ""))
        try:
            await site.authenticate(request)
        except UnauthorizedError:
            response = site.page("sign_in.html", None, notice=None)
            if wanted:
                cookies.set(response, Cookie.WANTED, quote(wanted, safe=""), _SIGNING_IN_TAKES)
            return response
        return site.redirect(wanted or "/")

    @site.public("GET /login/{token}")
    async def offer(request: Request) -> Response:
        try:
            person = await sign_in.invited_by(request.path_params["token"])
        except UnauthorizedError as refusal:
            return site.page("sign_in.html", None, 401, notice=refusal.message)
        visitor = cookies.get(request, Cookie.VISITOR) or new_id()
        csrf = cookies.form_token(visitor)
        response = site.page("sign_in_link.html", None, person=person, csrf=csrf)
        cookies.set(response, Cookie.VISITOR, visitor, _SIGNING_IN_TAKES)
        return response

    @site.public("POST /login/{token}")
    async def spend(request: Request) -> Response:
        cookies.check_form(request, await read_form(request), Cookie.VISITOR)
        try:
            session = await sign_in.spend(request.path_params["token"])
        except UnauthorizedError as refusal:
            return site.page("sign_in.html", None, 401, notice=refusal.message)
        if replaced := cookies.get(request, Cookie.SESSION):
            await sign_in.sign_out(replaced)
        wanted = _our_page(unquote(cookies.get(request, Cookie.WANTED)))
        response = site.redirect(session.landing or wanted or "/")
        cookies.set(response, Cookie.SESSION, session.token, session.life)
        cookies.drop(response, Cookie.WANTED)
        return response

    @site.private("POST /logout")
    async def sign_out(visit: Visit) -> Response:
        await sign_in.sign_out(cookies.get(visit.request, Cookie.SESSION))
        response = site.redirect("/login")
        cookies.drop(response, Cookie.SESSION)
        return response


def _our_page(path: str) -> str | None:
    """Signing in must never lead on to another site."""
    return path if _OUR_PAGE.fullmatch(path) else None

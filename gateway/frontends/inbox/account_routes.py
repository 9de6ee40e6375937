"""Signing in and out, and a person's own settings."""

import re
from datetime import date, datetime, time, timedelta
from urllib.parse import quote, unquote
from zoneinfo import ZoneInfo

from fastapi import Request, Response

from gateway.core.context import AppContext
from gateway.features.login.service import log_in, log_out, person_of_link
from gateway.features.preferences.cards import cover_line
from gateway.features.preferences.logic import LONGEST_ABSENCE
from gateway.features.preferences.model import PreferencesChange
from gateway.features.preferences.service import change_own_preferences, own_preferences
from gateway.frontends.inbox.forms import Form, read_form
from gateway.frontends.inbox.site import Cookie, Site, Visit
from gateway.model import clock
from gateway.model.errors import InvalidInputError, UnauthorizedError
from gateway.model.tokens import new_id

_TIME_TO_SIGN_IN = timedelta(hours=1)
_OUR_PAGE = re.compile(
    r"/(?:status|settings|requests/\w+(?:/widgets/\d+)?)?(?:\?[\w%&=+.~-]{0,1000})?", re.ASCII
)


def add_sign_in_routes(site: Site, ctx: AppContext) -> None:
    cookies = site.cookies

    @site.public("GET /login")
    async def explain_signing_in(request: Request) -> Response:
        wanted = _our_page(request.query_params.get("next", ""))
        try:
            await site.authenticate(request)
        except UnauthorizedError:
            response = site.page("sign_in.html", None, notice=None)
            if wanted:
                cookies.set(response, Cookie.WANTED, quote(wanted, safe=""), _TIME_TO_SIGN_IN)
            return response
        return site.redirect(wanted or "/")

    @site.public("GET /login/{token}")
    async def show_sign_in_button(request: Request) -> Response:
        """Opening a link does not spend it, because a chat may fetch it for a preview."""
        try:
            person = await person_of_link(ctx, request.path_params["token"])
        except UnauthorizedError as refusal:
            return site.page("sign_in.html", None, 401, notice=refusal.message)
        visitor = cookies.get(request, Cookie.VISITOR) or new_id()
        csrf = cookies.form_token(visitor)
        response = site.page("sign_in_link.html", None, person=person, csrf=csrf)
        cookies.set(response, Cookie.VISITOR, visitor, _TIME_TO_SIGN_IN)
        return response

    @site.public("POST /login/{token}")
    async def sign_in(request: Request) -> Response:
        cookies.check_form(request, await read_form(request), Cookie.VISITOR)
        try:
            session = await log_in(ctx, request.path_params["token"])
        except UnauthorizedError as refusal:
            return site.page("sign_in.html", None, 401, notice=refusal.message)
        if replaced := cookies.get(request, Cookie.SESSION):
            await log_out(ctx, replaced)
        wanted = _our_page(unquote(cookies.get(request, Cookie.WANTED)))
        response = site.redirect(session.landing or wanted or "/")
        cookies.set(response, Cookie.SESSION, session.token, session.life)
        cookies.drop(response, Cookie.WANTED)
        return response

    @site.private("POST /logout")
    async def sign_out(visit: Visit) -> Response:
        await log_out(ctx, cookies.get(visit.request, Cookie.SESSION))
        response = site.redirect("/login")
        cookies.drop(response, Cookie.SESSION)
        return response


def add_preference_routes(site: Site, ctx: AppContext) -> None:
    async def settings_page(visit: Visit, mistake: str | None) -> Response:
        config = ctx.config
        today = clock.now().astimezone(config.timezone).date()
        return site.page(
            "settings.html",
            visit,
            422 if mistake else 200,
            here="/settings",
            chosen=await own_preferences(ctx, visit.actor),
            saved="saved" in visit.request.query_params,
            mistake=mistake,
            cover=cover_line(visit.actor.person, config, ctx.say),
            days=(today + timedelta(days=1), today + LONGEST_ABSENCE),
            timezone=config.timezone,
        )

    @site.private("GET /settings")
    async def show(visit: Visit) -> Response:
        return await settings_page(visit, mistake=None)

    @site.private("POST /settings")
    async def save(visit: Visit) -> Response:
        try:
            change = _change_in(visit.form, ctx.config.timezone)
            await change_own_preferences(ctx, visit.actor, change)
        except InvalidInputError as error:
            return await settings_page(visit, error.message)
        return site.redirect("/settings?saved=1")

    @site.private("POST /settings/back")
    async def come_back(visit: Visit) -> Response:
        await change_own_preferences(ctx, visit.actor, PreferencesChange(away_until=None))
        return site.redirect("/settings")


def _change_in(form: Form, timezone: ZoneInfo) -> PreferencesChange:
    """An empty date changes nothing, so a page that was left open cannot end an absence."""
    clarify, day = bool(form.text("clarify")), form.text("awayUntil").strip()
    if not day:
        return PreferencesChange(ask_clarifying_questions=clarify)
    try:
        until = datetime.combine(date.fromisoformat(day), time.min, timezone)
    except ValueError:
        raise InvalidInputError("Write the day on which you are back as 2030-01-31.") from None
    return PreferencesChange(ask_clarifying_questions=clarify, away_until=until)


def _our_page(path: str) -> str | None:
    """Signing in must never lead on to another site."""
    return path if _OUR_PAGE.fullmatch(path) else None

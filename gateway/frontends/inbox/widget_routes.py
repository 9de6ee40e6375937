"""A widget's page, and the sandboxed frame in which one from the brain runs."""

from fastapi import Response
from fastapi.responses import HTMLResponse

from gateway.core.context import AppContext
from gateway.core.http.routing import path_id
from gateway.core.logic.access import check_access
from gateway.core.reading import read_full_row, read_request
from gateway.features.revisions.service import readable_versions
from gateway.flows.answer_request import answer_request
from gateway.frontends.inbox.answers import response_with_note
from gateway.frontends.inbox.forms import Form
from gateway.frontends.inbox.site import POLICY, Site, Visit
from gateway.frontends.inbox.widget_pages import WidgetPage
from gateway.model.errors import InvalidResponseError, NotFoundError, SaysoError, TurnedAwayError
from gateway.model.requests import Verb

# The frame has `sandbox` too. It is repeated here so that it holds wherever the address is opened.
_FRAME_HEADERS = {
    "Content-Security-Policy": (
        "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; "
        "style-src 'unsafe-inline'; img-src data:; font-src data:; form-action 'none'; "
        "base-uri 'none'; frame-ancestors 'self'"
    ),
    "X-Frame-Options": "SAMEORIGIN",
    "X-DNS-Prefetch-Control": "off",
}


def add_widget_routes(site: Site, ctx: AppContext) -> None:
    @site.private("POST /requests/{id}/widgets/{position}/open")
    @site.private("GET /requests/{id}/widgets/{position}")
    async def show(visit: Visit) -> Response:
        """The request's page opens a widget by POST, to bring the note that was typed on it."""
        page = await _find_page(ctx, visit)
        request = page.request
        if not request.pending or check_access(request, visit.actor, Verb.ANSWER):
            # An open page reads itself again on each event, so this also dismisses it.
            return site.redirect(f"/requests/{request.id}")
        if page.widget.brain_name:
            _source_of(ctx, page)  # an empty frame would not say that its file has gone
        return await _draw(site, ctx, visit, page)

    @site.private("POST /requests/{id}/widgets/{position}")
    async def answer(visit: Visit) -> Response:
        page = await _find_page(ctx, visit)
        try:
            response = response_with_note(page.answer(visit.form), visit.form)
            await answer_request(ctx, visit.actor, page.request.id, response)
        except (InvalidResponseError, TurnedAwayError) as error:
            return await _draw(site, ctx, visit, page, error)
        return site.redirect(f"/requests/{page.request.id}?sent=answer")

    @site.private("GET /requests/{id}/widgets/{position}/frame")
    async def frame(visit: Visit) -> Response:
        page = await _find_page(ctx, visit)
        return HTMLResponse(_source_of(ctx, page), headers=_FRAME_HEADERS)


async def _find_page(ctx: AppContext, visit: Visit) -> WidgetPage:
    request = await read_request(ctx, visit.actor, path_id(visit.request))
    return WidgetPage.at(request, visit.request.path_params["position"])


def _source_of(ctx: AppContext, page: WidgetPage) -> str:
    source = ctx.brain().widgets.get(page.widget.brain_name or "")
    if source is None:
        raise NotFoundError(f"The brain has no file for the widget {page.widget.file}.")
    return source


async def _draw(
    site: Site, ctx: AppContext, visit: Visit, page: WidgetPage, error: SaysoError | None = None
) -> Response:
    request = page.request
    response = site.page(
        "widget/page.html",
        visit,
        error.status if error else 200,
        here=page.path,
        back=f"/requests/{request.id}",
        request=request,
        row=await read_full_row(ctx, visit.actor, request.id),
        versions=await readable_versions(ctx, visit.actor, request),
        page=page,
        typed=visit.form if error else _initial_fields(page, visit),
        error=error,
    )
    response.headers["Content-Security-Policy"] = f"{POLICY}; frame-src 'self'"
    return response


def _initial_fields(page: WidgetPage, visit: Visit) -> Form:
    request = page.request
    votes = request.votes_and_advice.votes if request.rules.owners_only else ()
    filled = page.filled_like(votes[-1].response if votes else None)
    return Form((*filled.fields, ("note", visit.form.text("note"))))

"""One request: its page, and answering, commenting on, passing on or cancelling it."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal

from fastapi import Response

from gateway.core.cards.moves import editor_line
from gateway.core.context import AppContext
from gateway.core.decisions import cancel_request, escalate_request
from gateway.core.http.routing import path_id
from gateway.core.kinds import allowed_verbs
from gateway.core.logic.access import check_access, may_read
from gateway.core.logic.tiers import may_escalate
from gateway.core.logic.votes import approvers
from gateway.core.reading import read_full_row, read_request
from gateway.features.comments.logic import invites_a_secret
from gateway.features.comments.model import NewComment
from gateway.features.comments.service import comment_on_request
from gateway.features.queue.model import Sort
from gateway.features.queue.service import read_following
from gateway.features.reassignment.logic import targets_to_suggest
from gateway.features.reassignment.service import reassign_request
from gateway.features.revisions.service import readable_versions
from gateway.flows.answer_request import answer_request
from gateway.frontends.inbox.answers import answer_from, reason_from, reassignment_from, reply_from
from gateway.frontends.inbox.listing import Listing
from gateway.frontends.inbox.site import Site, Visit
from gateway.model.actors import PersonActor
from gateway.model.comments import LONGEST_COMMENT
from gateway.model.errors import (
    InvalidInputError,
    InvalidResponseError,
    NoNextTierError,
    RuleError,
    SaysoError,
    TurnedAwayError,
)
from gateway.model.requests import Request, Verb
from gateway.model.responses import Handover

_SHOWN_ON_THE_PAGE = (
    InvalidInputError,
    InvalidResponseError,
    NoNextTierError,
    RuleError,
    TurnedAwayError,
)


def add_request_routes(site: Site, ctx: AppContext) -> None:
    @site.private("GET /requests/{id}")
    async def show(visit: Visit) -> Response:
        return await _request_page(site, ctx, visit)

    @site.private("POST /requests/{id}/answer")
    async def answer(visit: Visit) -> Response:
        def act(request: Request) -> Awaitable[Request]:
            return answer_request(ctx, visit.actor, request.id, answer_from(request, visit.form))

        return await _act_on_request(site, ctx, visit, act, sent="answer")

    @site.private("POST /requests/{id}/reply")
    async def reply(visit: Visit) -> Response:
        def act(request: Request) -> Awaitable[Request]:
            return answer_request(ctx, visit.actor, request.id, reply_from(visit.form))

        return await _act_on_request(site, ctx, visit, act, sent="note")

    _add_routes_that_give_no_answer(site, ctx)


def _add_routes_that_give_no_answer(site: Site, ctx: AppContext) -> None:
    @site.private("POST /requests/{id}/comment")
    async def comment(visit: Visit) -> Response:
        def act(request: Request) -> Awaitable[Request]:
            # Unchecked here, as the service words its refusals for people.
            sent = NewComment.model_construct(
                text=visit.form.text("comment"), for_asker=visit.form.text("for") == "asker"
            )
            return comment_on_request(ctx, visit.actor, request.id, sent)

        return await _act_on_request(site, ctx, visit, act, sent="comment")

    @site.private("POST /requests/{id}/escalate")
    async def escalate(visit: Visit) -> Response:
        def act(request: Request) -> Awaitable[Request]:
            handover = Handover(reason=reason_from(visit.form))
            return escalate_request(ctx, visit.actor, request.id, handover)

        return await _act_on_request(site, ctx, visit, act, sent="note")

    @site.private("POST /requests/{id}/reassign")
    async def reassign(visit: Visit) -> Response:
        def act(request: Request) -> Awaitable[Request]:
            return reassign_request(ctx, visit.actor, request.id, reassignment_from(visit.form))

        return await _act_on_request(site, ctx, visit, act, sent="reassignment")

    @site.private("POST /requests/{id}/cancel")
    async def cancel(visit: Visit) -> Response:
        def act(request: Request) -> Awaitable[Request]:
            return cancel_request(ctx, visit.actor, request.id, reason_from(visit.form))

        return await _act_on_request(site, ctx, visit, act, sent="note")


async def _act_on_request(
    site: Site,
    ctx: AppContext,
    visit: Visit,
    act: Callable[[Request], Awaitable[Request]],
    sent: Literal["answer", "note", "reassignment", "comment"],
) -> Response:
    """If the act fails, the request's page says why, and still holds what was typed.

    `sent` tells the next page how much of its draft to forget.
    """
    request = await read_request(ctx, visit.actor, path_id(visit.request))
    try:
        after = await act(request)
    except _SHOWN_ON_THE_PAGE as error:
        return await _request_page(site, ctx, visit, error)
    moved = editor_line(request, after, visit.actor.name, ctx.say)
    if moved and not may_read(after, visit.actor):
        return site.page("request/moved.html", visit, message=moved, back=_listing(visit).path)
    path = _listing(visit).carried_to(f"/requests/{request.id}")
    separator = "&" if "?" in path else "?"
    place = f"#comment-{len(after.comments)}" if sent == "comment" else ""
    return site.redirect(f"{path}{separator}sent={sent}{place}")


async def _request_page(
    site: Site, ctx: AppContext, visit: Visit, error: SaysoError | None = None
) -> Response:
    actor, listing = visit.actor, _listing(visit)
    request = await read_request(ctx, actor, path_id(visit.request))
    offered = [*allowed_verbs(request)]
    if may_escalate(request, ctx.config):
        offered.append(Verb.ESCALATE)
    refusals = {verb: check_access(request, actor, verb) for verb in offered}
    verbs = [verb for verb, rule in refusals.items() if rule is None]
    if verbs == [Verb.CANCEL]:  # an owner whom it does not ask; Cancel is then beside Reassign
        verbs = []
    has_approved = request.pending and actor.name in approvers(request)
    if has_approved:
        verbs = [verb for verb in verbs if verb is not Verb.APPROVE]
    may_reassign = request.pending and check_access(request, actor, Verb.REASSIGN) is None
    following = await _next_open(ctx, actor, listing, request)
    path = f"/requests/{request.id}"
    return site.page(
        "request/page.html",
        visit,
        error.status if error else 200,
        here=listing.carried_to(path),
        back=listing.path,
        next_open=listing.carried_to(f"/requests/{following.id}") if following else None,
        action=lambda verb: listing.carried_to(f"{path}/{verb}"),
        request=request,
        row=await read_full_row(ctx, actor, request.id),
        versions=await readable_versions(ctx, actor, request),
        verbs=verbs,
        refusal=refusals.get(Verb.APPROVE) if verbs else next(iter(refusals.values()), None),
        has_approved=has_approved,
        may_comment=_may_comment(request, actor),
        longest_comment=LONGEST_COMMENT,
        may_reassign=may_reassign,
        targets=targets_to_suggest(request, ctx.config) if may_reassign else (),
        typed=visit.form,
        error=error,
        sent=visit.request.query_params.get("sent"),
    )


def _may_comment(request: Request, actor: PersonActor) -> bool:
    is_allowed = check_access(request, actor, Verb.COMMENT) is None
    return request.pending and is_allowed and not invites_a_secret(request)


async def _next_open(
    ctx: AppContext, actor: PersonActor, listing: Listing, request: Request
) -> Request | None:
    """The open request after this one, in the order of the list that the person came from."""
    query = (listing if listing.view == "open" else listing.in_view("open")).query
    came_by = listing.query.sort
    sort = Sort.OLDEST if came_by is Sort.DECIDED else came_by
    return await read_following(ctx, actor, replace(query, sort=sort), request)


def _listing(visit: Visit) -> Listing:
    return Listing.carried_in(visit.request.query_params)

"""Selecting requests in the queue: which can be ticked, what a post names, and what came of it.

"Select all" posts the ids that its page was drawn with, and not the page's filters. So it never
takes a request that arrived, or came to match, after the person looked.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

from gateway.core.cards import lines
from gateway.core.context import AppContext
from gateway.core.http.bodies import validated
from gateway.core.logic.access import check_access
from gateway.core.logic.bulk import why_not_in_bulk
from gateway.core.reading import read_request
from gateway.features.queue.model import LARGEST_PAGE
from gateway.flows.answer_in_bulk import BulkOrder, BulkResult, Counted, Skipped
from gateway.frontends.inbox.forms import Form
from gateway.infra.text.wording import Words
from gateway.model.actors import Actor
from gateway.model.errors import InvalidResponseError, NotFoundError
from gateway.model.json_model import Name, item_limit
from gateway.model.requests import Request, Verb

# They are closed while the browser waits, and a proxy would give up on many more.
MOST_MATCHING = 5000
_MOST_EXPLAINED = 50


class _Order(BulkOrder):
    ids: Annotated[tuple[Name, ...], item_limit(MOST_MATCHING + LARGEST_PAGE)]


@dataclass(frozen=True, slots=True)
class Report:
    verdict: str
    result: BulkResult
    counted: list[tuple[Counted | Skipped, str]]  # the first few, each with its headline
    skipped: list[tuple[Counted | Skipped, str]]


def selectable(requests: Iterable[Request], actor: Actor, say: Words) -> dict[str, str | None]:
    """The ids that get a tick box, each with any reason why it cannot be approved from a list."""
    return {
        request.id: _why_not_approved(request, actor, say)
        for request in requests
        if _may_stop(request, actor)
    }


def order_from(form: Form) -> BulkOrder:
    ticked, verdict = form.all("ids"), form.text("verdict")
    ids = list(dict.fromkeys([*ticked, *form.text("matching").split()]))
    if not ids:
        raise InvalidResponseError("Select at least one request.", param="ids")
    if verdict == "approve" and set(ids) != set(ticked):
        message = "You can approve only what this page shows, so nothing was changed."
        raise InvalidResponseError(message, param="ids")
    order = {"ids": ids, "verdict": verdict, "note": form.filled("note")}
    return validated(_Order, order, InvalidResponseError)


async def report_of(ctx: AppContext, actor: Actor, order: BulkOrder, result: BulkResult) -> Report:
    async def explained(
        entries: Sequence[Counted | Skipped],
    ) -> list[tuple[Counted | Skipped, str]]:
        return [(it, await _headline(ctx, actor, it.hitl_id)) for it in entries[:_MOST_EXPLAINED]]

    counted, skipped = await explained(result.counted), await explained(result.skipped)
    return Report(order.verdict, result, counted, skipped)


def _may_stop(request: Request, actor: Actor) -> bool:
    refusals = (check_access(request, actor, verb) for verb in (Verb.DENY, Verb.CANCEL))
    return request.pending and None in refusals


def _why_not_approved(request: Request, actor: Actor, say: Words) -> str | None:
    if refusal := check_access(request, actor, Verb.APPROVE):
        return lines.refusal_line(request, refusal, Verb.APPROVE, say, is_person=True)
    return why_not_in_bulk(request)


async def _headline(ctx: AppContext, actor: Actor, request_id: str) -> str:
    try:
        return lines.headline(await read_request(ctx, actor, request_id), ctx.say)
    except NotFoundError:
        return request_id

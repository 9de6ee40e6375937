"""The command `pending`: a list of what waits for a person, whose buttons bring up each card."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from gateway.core import decisions, lifecycle, posting
from gateway.core.cards.fitting import notice
from gateway.core.cards.lines import headline
from gateway.core.context import AppContext
from gateway.core.kinds import KINDS
from gateway.core.logic.access import check_access
from gateway.core.logic.tiers import is_delegated
from gateway.core.logic.votes import has_approved
from gateway.core.sql.tables import Tables
from gateway.core.transaction import Transaction
from gateway.features.queue.logic import visibility_of
from gateway.features.queue.model import Filters, Position, Selection, Sort
from gateway.features.queue.sql import Pages
from gateway.frontends.chat.presses import write_or_refuse
from gateway.infra.text.escaping import shorten
from gateway.infra.text.units import moment
from gateway.model import clock
from gateway.model.actors import PersonActor
from gateway.model.cards import Aside, Block, Button, Card, Quoted, Said, Span
from gateway.model.chats import Chat
from gateway.model.errors import NotFoundError
from gateway.model.requests import Request, Status, Verb
from gateway.model.routes import Audience
from gateway.ports.desk import Command, Press, Reaction
from gateway.ports.surface import Surface

_PAGE = 10
# Who may answer is no column, so a page is picked out of this many open requests.
MOST_READ = 500
_OPEN = Filters(status=(Status.PENDING,))
_DATA = re.compile(r"(open|previous|refresh|next):([0-9]{1,18})(?::(\w{1,40}))?", re.ASCII)


@dataclass(frozen=True, slots=True)
class ListButton:
    """What a button of the list sends back. It comes from outside, so it is untrusted.

    A page is named by the `seq` after which it starts, so it skips nothing when the requests
    before it are decided.
    """

    name: str  # it only keeps the data of one list's buttons apart
    after: int  # the page to show
    request_id: str | None = None  # whose card to bring up

    @classmethod
    def parse(cls, data: str) -> Self | None:
        match = _DATA.fullmatch(data)
        return cls(match[1], int(match[2]), match[3]) if match else None

    def __str__(self) -> str:
        return ":".join(filter(None, (self.name, str(self.after), self.request_id)))


@dataclass(frozen=True, slots=True)
class _Waiting:
    """What waits for a person, from the start of one page on."""

    after: int
    requests: list[Request]
    read_to: int | None  # the last `seq` that was read, if more follow it
    previous: int | None  # the page before this one


async def list_pending(
    ctx: AppContext, surfaces: Mapping[str, Surface], command: Command, actor: PersonActor
) -> Card:
    return await _page(ctx, surfaces[command.chat.bot], actor, after=0)


async def handle_list_press(
    ctx: AppContext, surface: Surface, press: Press, button: ListButton, actor: PersonActor
) -> Reaction:
    """Each press also brings the list up to date, unless others could read it there."""
    reaction = Reaction()
    if request_id := button.request_id:
        try:
            reaction = await write_or_refuse(
                ctx, lambda txn: _bring_up(txn, request_id, press, actor)
            )
        except NotFoundError:
            reaction = notice(ctx.say("chat.pending_gone"), refused=True)
    if not press.private:
        return reaction
    return replace(reaction, page=await _page(ctx, surface, actor, button.after))


def _bring_up(txn: Transaction, request_id: str, press: Press, actor: PersonActor) -> Reaction:
    request, bot = lifecycle.lock_request(txn, request_id), press.card.chat.bot
    if not txn.chat_input.mark_seen(request.id, bot, press.update_id):
        return Reaction()
    if _is_kept_from(request, actor):
        return notice(txn.say("chat.pending_gone"), refused=True)
    decisions.authorize(txn, request, actor, Verb.ANSWER)
    posting.send_on_demand(txn, request, Chat(bot, press.user), actor.name)
    return notice(txn.say("chat.pending_sent"))


# What waits


def _is_kept_from(request: Request, actor: PersonActor) -> bool:
    """Whether the person must get no card, even if they may answer."""
    # The addressee of a `business` request may be the outside counterpart whom it is about.
    if request.context.business and not (actor.person.owner or is_delegated(request)):
        return True
    return request.audience is Audience.PARENT


def waits_for(request: Request, actor: PersonActor) -> bool:
    if _is_kept_from(request, actor) or has_approved(request, actor.person):
        return False
    return check_access(request, actor, Verb.ANSWER) is None


def _read_waiting(tables: Tables, actor: PersonActor, after: int) -> _Waiting:
    requests, read_to = _read(tables, actor, Sort.OLDEST, after)
    if not after:
        return _Waiting(after, requests, read_to, previous=None)
    if not (requests or read_to):  # they have cleared the last page
        return _read_waiting(tables, actor, after=0)
    earlier, read_back_to = _read(tables, actor, Sort.NEWEST, after + 1)
    if len(earlier) > _PAGE:
        return _Waiting(after, requests, read_to, previous=earlier[_PAGE].seq)
    return _Waiting(after, requests, read_to, previous=0 if earlier or read_back_to else None)


def _read(
    tables: Tables, actor: PersonActor, sort: Sort, beyond: int
) -> tuple[list[Request], int | None]:
    selection = Selection(_OPEN, visibility_of(actor), clock.now(), window=None)
    found, last = Pages(tables.db).read(selection, sort, Position(beyond, beyond), MOST_READ)
    return [it for it in found if waits_for(it, actor)], last.seq if last else None


# Drawing a page


async def _page(ctx: AppContext, surface: Surface, actor: PersonActor, after: int) -> Card:
    """It lists as many as fit in one message."""
    waiting = await ctx.read(lambda tables: _read_waiting(tables, actor, after))
    for count in range(_PAGE, 0, -1):
        card = _draw(ctx, waiting, waiting.requests[:count], actor, surface.turns_pages)
        if surface.fits(card):
            break
    return card


def _draw(
    ctx: AppContext,
    waiting: _Waiting,
    shown: Sequence[Request],
    actor: PersonActor,
    turns_pages: bool,
) -> Card:
    say, has_inbox = ctx.say, ctx.config.listed(actor.name) is not None
    heading = say(
        "chat.pending",
        count=len(waiting.requests),
        at_least=waiting.read_to is not None,
        is_later=waiting.previous is not None,
    )
    blocks: list[Block] = [Said.bold(heading)]
    entries = []
    for number, request in enumerate(shown, 1):
        title = headline(request, say) or "…"
        blocks += _entry_blocks(ctx, number, request, title, has_inbox)
        data = ListButton("open", waiting.after, request.id)
        entries.append(Button(shorten(f"{number}. {title}", 34), str(data)))
    if left_out := len(waiting.requests) - len(shown):
        in_the_inbox = has_inbox and not turns_pages
        blocks.append(Aside(say("chat.pending_left_out", count=left_out, has_inbox=in_the_inbox)))
    if shown:
        blocks.append(Aside(say("chat.pending_how")))
    following = shown[-1].seq if left_out else waiting.read_to
    paging = tuple(_paging_buttons(ctx, waiting, following)) if turns_pages else ()
    return Card(heading, tuple(blocks), tuple(filter(None, (tuple(entries), paging))))


def _entry_blocks(
    ctx: AppContext, number: int, request: Request, title: str, has_inbox: bool
) -> Iterator[Block]:
    config = ctx.config
    about = ctx.say(
        "chat.pending_item",
        kind=KINDS[request.kind].in_words,
        risk=request.rules.risk.value,
        expires=request.expires_at and moment(request.expires_at, config.timezone),
    )
    spans = [Span(f"{number}. ", bold=True), Span(about)]
    if has_inbox and config.server.public_url:
        spans += [Span("\n"), Span(f"{config.server.url}/requests/{request.id}", link=True)]
    yield Said(tuple(spans))
    yield Quoted((Span(title),))


def _paging_buttons(ctx: AppContext, waiting: _Waiting, following: int | None) -> Iterator[Button]:
    pages = {"previous": waiting.previous, "refresh": waiting.after, "next": following}
    for name, after in pages.items():
        if after is not None:
            yield Button(ctx.say(f"buttons.{name}"), str(ListButton(name, after)))

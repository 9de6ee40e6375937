"""One person acting on one card, and what they are told. Presses, replies and forms share it."""

from dataclasses import dataclass

from gateway.core import decisions
from gateway.core.cards.fitting import notice
from gateway.core.cards.lines import headline, outcome_line
from gateway.core.cards.moves import editor_line
from gateway.core.cards.votes import approval_counted_line
from gateway.core.kinds import KINDS
from gateway.core.kinds.base import Kind, OpenPage
from gateway.core.transaction import Transaction
from gateway.features.clarifications.cards import closing_note
from gateway.features.evidence.logic import shortened
from gateway.features.login.service import LINK_MINUTES, issue_link
from gateway.features.login.sql import Visitor
from gateway.flows.draw_card import asked_blocks
from gateway.model.actors import PersonActor
from gateway.model.cards import Card, Quoted, Said, Span
from gateway.model.chats import CardDelivery
from gateway.model.requests import Request, Status, Verb
from gateway.model.responses import Draft
from gateway.ports.desk import Reaction


@dataclass(frozen=True, slots=True)
class CardAction:
    txn: Transaction
    request: Request  # locked, and as it was before the person acted
    delivery: CardDelivery
    actor: PersonActor

    @property
    def kind(self) -> Kind:
        return KINDS[self.request.kind]

    def authorize(self, verb: Verb) -> None:
        """Raise `TurnedAwayError` if the person may not do this, or the request is closed."""
        decisions.authorize(self.txn, self.request, self.actor, verb)

    def own_draft(self) -> Draft:
        return self.txn.chat_input.draft(self.request.id, self.actor.name)

    def shown_draft(self) -> Draft:
        """The draft that the card shows, which may be someone else's."""
        return self.txn.chat_input.draft(self.request.id, self.delivery.draft_by)

    def refuse(self, phrase: str) -> Reaction:
        return notice(self.txn.say(phrase), refused=True)

    def confirm(self, after: Request) -> Reaction:
        """Tell the person what their answer did to the request."""
        config, say = self.txn.config, self.txn.say
        if after.status is Status.ANSWERED and (words := closing_note(after, say, config)):
            return notice(words)
        if after.resolution:
            return notice(say("chat.recorded", outcome=outcome_line(after.resolution, say)))
        moved = editor_line(self.request, after, self.actor.name, say)
        return notice(moved or approval_counted_line(after, say))

    def dialog_context(self) -> Card:
        """What a dialog shows of the card."""
        asked = tuple(asked_blocks(self.request, self.txn.say, styled=False))
        return Card(headline(self.request, self.txn.say), shortened(asked, 300, self.txn.say))

    def send_inbox_link(self, page: OpenPage) -> Reaction:
        """Only someone who could answer gets one. If they are not listed, it opens nothing else."""
        request, name = self.request, self.actor.name
        config, say = self.txn.config, self.txn.say
        self.authorize(Verb.ANSWER)
        is_listed = config.listed(name) is not None
        if not config.server.public_url:
            where = say("chat.no_public_url", url=config.server.url, listed=is_listed)
            return Reaction(where, refused=True)
        visitor = Visitor(
            name,
            only_request=None if is_listed else request.id,
            landing=f"/requests/{request.id}{page.path}",
        )
        link = issue_link(self.txn, config, visitor)
        words = say("chat.private_link", name=name if is_listed else None, minutes=LINK_MINUTES)
        title = Quoted((Span(headline(request, say) or request.id),))
        # The link stays out of the summary, which shows on a locked phone.
        message = Card(words, (title, Said((Span(f"{words}\n"), Span(link.url, link=True)))))
        return Reaction(say("chat.link_sent"), for_presser=message)

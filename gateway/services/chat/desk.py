"""The desk that adapters hand updates to."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import partial

from gateway.cards.button_data import ButtonData
from gateway.model.actors import PersonActor
from gateway.model.cards import Card
from gateway.model.chats import Chat, Message
from gateway.model.copies import Copy, Posted
from gateway.model.errors import TurnedAwayError
from gateway.model.requests import Request, Verb
from gateway.ports.desk import (
    Addition,
    Command,
    DirectMessage,
    OpenThread,
    Press,
    Reaction,
    Reply,
    Submission,
)
from gateway.ports.surface import Surface
from gateway.rules.access import judge
from gateway.rules.sheets import chat_sheet_of
from gateway.services import admitting, copies, posting
from gateway.services.chat.commands import BEFORE_ADMISSION, Answerer
from gateway.services.chat.form_moves import FormMove
from gateway.services.chat.in_flight import PostsInFlight
from gateway.services.chat.listener import Heard, Listener, nobody_listens
from gateway.services.chat.matching import copies_in_thread, copies_nudged, copy_shown_by
from gateway.services.chat.moves import Move, notice
from gateway.services.core import Core
from gateway.services.ledger import Ledger
from gateway.store.tx import Tx


class ChatDesk:
    def __init__(
        self,
        core: Core,
        surfaces: Mapping[str, Surface],
        in_flight: PostsInFlight,
        commands: Mapping[str, Answerer],
        listener: Listener = nobody_listens,
    ) -> None:
        self._core = core
        self._surfaces = surfaces
        self._in_flight = in_flight
        self._commands = commands
        self._listener = listener

    async def press(self, press: Press) -> Reaction:
        return await self._use_button(press, lambda move, data: move.press(data))

    async def submit(self, submission: Submission) -> Reaction:
        entries = submission.entries
        return await self._use_button(submission, lambda move, data: move.submit(data, entries))

    async def reply(self, reply: Reply) -> Reaction:
        chat = reply.message.chat
        if self._surfaces[chat.bot].flat_threads:
            await self._in_flight.recorded(chat.bot)
            meant = await self._core.store.read(lambda tx: copies_in_thread(tx, reply))
            card = None
        else:
            card = Message(chat, reply.to)
            meant = await self._find_shown(card, ButtonData.parse(reply.button_data or ""))
        if not meant:
            meant, card = await self._core.store.read(lambda tx: copies_nudged(tx, reply)), None
        if meant:
            return await self._react(partial(self._take_reply, reply, meant, card))
        if reply.user is None:
            return Reaction()
        return await self._pass_on(self._heard(reply, reply.user)) or Reaction()

    async def direct_message(self, message: DirectMessage) -> Reaction | None:
        actor = self._actor(message.message.chat, message.user)
        heard = Heard(message.update_id, actor, message.message, message.text, direct=True)
        return await self._pass_on(heard)

    async def command(self, command: Command) -> Card | None:
        answer = self._commands.get(command.name)
        if answer is None or await self._is_barred(command):
            return None
        return await answer(command, self._actor(command.chat, command.user))

    async def chat_moved(self, chat: Chat, new_id: str) -> None:
        await copies.follow_move(self._core, chat, new_id)

    async def chat_opened(self, chat: Chat) -> None:
        await self._core.transact(lambda ledger: copies.chat_opened(ledger, chat))

    async def bot_added(self, addition: Addition) -> None:
        adder = self._actor(addition.chat, addition.user) if addition.user else None
        await self._core.transact(lambda ledger: admitting.bot_added(ledger, addition, adder))

    async def open_threads(self, bot: str) -> Sequence[OpenThread]:
        await self._in_flight.recorded(bot)
        open_cards = await self._core.store.read(lambda tx: tx.messages.open_for(bot))
        oldest: dict[Chat, str] = {}
        for card in sorted((posted.message for posted in open_cards), key=lambda m: Decimal(m.id)):
            oldest.setdefault(Chat(bot, card.chat.id, card.chat.thread or card.id), card.id)
        return [OpenThread(thread, after) for thread, after in oldest.items()]

    async def _pass_on(self, heard: Heard) -> Reaction | None:
        return await self._core.transact(lambda ledger: self._listener(ledger, heard))

    def _heard(self, reply: Reply, user: str) -> Heard:
        actor = self._actor(reply.message.chat, user)
        return Heard(reply.update_id, actor, reply.message, reply.text, reply.direct, reply.to)

    async def _is_barred(self, command: Command) -> bool:
        if command.private or command.name in BEFORE_ADMISSION:
            return False
        core = self._core
        barring = await core.store.read(lambda tx: admitting.barring(tx, core.config, command.chat))
        return barring is not None

    async def _use_button(
        self, update: Press | Submission, play: Callable[[Move, ButtonData], Reaction]
    ) -> Reaction:
        data = ButtonData.parse(update.data)
        found = await self._find_shown(update.card, data) if data else []
        if data is None or not found:
            return notice(self._core.say("chat.unknown_button"), refused=True)
        chat = update.card.chat
        # What is typed into a dialog counts as written in the card's thread.
        in_thread = Message(replace(chat, thread=chat.thread or update.card.id), update.card.id)
        heard = Heard(update.update_id, self._actor(chat, update.user), in_thread, text="")

        def use(ledger: Ledger) -> Reaction:
            request, copy = _take(ledger, found[0], update.card)
            if not ledger.tx.chat_input.first_sight(request.id, chat.bot, update.update_id):
                return Reaction()
            return play(self._move(ledger, request, copy, heard), data)

        return await self._react(use)

    def _take_reply(
        self, reply: Reply, meant: list[Copy], card: Message | None, ledger: Ledger
    ) -> Reaction:
        chat = reply.message.chat
        taken = [_take(ledger, copy, card) for copy in meant]
        # Marked on every card that it could mean, so that it never answers the last one left.
        first_sight = partial(ledger.tx.chat_input.first_sight, bot=chat.bot)
        sightings = [first_sight(request.id, update_id=reply.update_id) for request, _ in taken]
        if any(request.payload.secret_fields for request, _ in taken):
            # From anyone, open or closed. A repeat may follow a crash, so it is deleted too.
            warning = ledger.say("secrets.reply_refused") if all(sightings) else ""
            return Reaction(warning, refused=True, private=reply.user is not None, erase=True)
        if not all(sightings):
            return Reaction()
        if reply.user is None:
            if not any(request.pending for request, _ in taken):
                return Reaction()
            return notice(ledger.say("chat.anonymous"), refused=True, private=False)
        heard = self._heard(reply, reply.user)
        could_answer = any(judge(request, heard.actor, Verb.REPLY) is None for request, _ in taken)
        request, copy = taken[0]
        if not could_answer and (len(taken) > 1 or not request.pending):
            return Reaction()  # people talking among themselves
        if len(taken) > 1:
            return notice(ledger.say("chat.which_card"), refused=True)
        if request.closure and (taken_up := self._listener(ledger, replace(heard, card=request))):
            return taken_up
        return self._move(ledger, request, copy, heard).type(reply.text)

    def _move(self, ledger: Ledger, request: Request, copy: Copy, heard: Heard) -> Move:
        def pass_on(text: str) -> Reaction | None:
            return self._listener(ledger, replace(heard, text=text, card=request))

        actor = heard.actor
        if sheet := chat_sheet_of(request):
            has_dialogs = self._surfaces[copy.chat.bot].has_dialogs
            return FormMove(ledger, request, copy, actor, sheet, has_dialogs, after_reply=pass_on)
        return Move(ledger, request, copy, actor, after_reply=pass_on)

    async def _find_shown(self, message: Message, data: ButtonData | None) -> list[Copy]:
        def look(tx: Tx) -> list[Copy]:
            copy = copy_shown_by(tx, message, data)
            return [copy] if copy else []

        if found := await self._core.store.read(look):
            return found
        await self._in_flight.recorded(message.chat.bot)
        return await self._core.store.read(look)

    async def _react(self, work: Callable[[Ledger], Reaction]) -> Reaction:
        try:
            return await self._core.transact(work)
        except TurnedAwayError as refusal:
            return notice(refusal.message, refused=True)

    def _actor(self, chat: Chat, user: str) -> PersonActor:
        config = self._core.config
        platform = next(bot.platform for bot in config.bots if bot.name == chat.bot)
        return PersonActor(config.account_holder(platform, user), platform)


def _take(ledger: Ledger, found: Copy, message: Message | None) -> tuple[Request, Copy]:
    """Lock the card's request. A twin that shows itself is recorded, and so kept true from now."""
    request, copy = copies.take(ledger, found)
    if message and ledger.tx.messages.get(message.chat, message.id) is None:
        copy = copies.posted(ledger, request, copy, Posted(copy.id, message))
        posting.redraw(ledger, request, copy)
        return copies.take(ledger, copy)  # recording it changed the request
    return request, copy

"""What people do in Slack, handed to the desk. Bolt acks only when a listener has returned."""

import re
from collections.abc import Callable
from dataclasses import replace

from slack_bolt.async_app import AsyncAck, AsyncApp

from adapters.slack import drawing, incoming, modal
from adapters.slack.api import SlackApi
from adapters.slack.drawing import Json
from adapters.slack.responder import Responder
from gateway.model.cards import Card, Said
from gateway.model.chats import Chat
from gateway.model.errors import UnavailableError
from gateway.ports.desk import Addition, Command, Desk, DirectMessage, Press, Reply

ANYTHING = re.compile("")
UNKNOWN_COMMAND = (
    "My commands are id, login, pending, away, back and clarify, and help explains them. "
    "To answer a card, reply in its thread."
)


class Listeners:
    def __init__(self, bot: str, api: SlackApi, desk: Desk, responder: Responder) -> None:
        self._bot = bot
        self._api = api
        self._desk = desk
        self._responder = responder
        self.on_missed_reply: Callable[[], None] = lambda: None

    def register(self, app: AsyncApp) -> None:
        app.action(ANYTHING)(self._on_action)
        app.view_submission(modal.CALLBACK_ID)(self._on_submission)
        app.command(ANYTHING)(self._on_slash_command)
        app.event("message")(self._on_message)
        app.event("member_joined_channel")(self._on_join)
        app.event("channel_id_changed")(self._on_new_id)
        app.event("app_home_opened")(self._on_home_opened)
        # Slack keeps retrying an event that no listener takes.
        app.event(ANYTHING)(self._on_other_event)

    async def handle_reply(self, reply: Reply) -> None:
        reaction = await self._desk.reply(reply)
        if reply.user:
            self._responder.tell(reply.user, reply.message.chat, reaction.notice)

    async def _on_action(self, ack: AsyncAck, body: Json) -> None:
        if press := incoming.read_press(self._bot, body):
            reaction = await self._desk.press(press)
            if reaction.prompt:
                self._responder.ask(press.user, press.card, reaction.prompt, body["trigger_id"])
            if reaction.page:
                self._show_page(press, _with_notice(reaction.page, reaction.notice), body)
            elif reaction.for_presser:
                self._responder.tell_privately(press.user, press.card.chat, reaction.for_presser)
            else:
                self._responder.tell(press.user, press.card.chat, reaction.notice)
        await ack()

    def _show_page(self, press: Press, page: Card, body: Json) -> None:
        if incoming.is_on_home_tab(body):
            self._responder.show_home(press.user, page)
        elif incoming.is_on_ephemeral(body):
            dm = Chat(self._bot, press.user)
            self._responder.replace_ephemeral(body["response_url"], page, dm)
        else:
            self._responder.edit(press.card, page)

    async def _on_submission(self, ack: AsyncAck, body: Json) -> None:
        submission = modal.read_submission(self._bot, body)
        reaction = await self._desk.submit(submission)
        if reaction.refused and (errors := modal.errors_in(reaction, submission)):
            await ack(response_action="errors", errors=errors)
            return
        self._responder.tell(submission.user, submission.card.chat, reaction.notice)
        await ack()

    async def _on_slash_command(self, ack: AsyncAck, command: Json) -> None:
        answer = await self._desk.command(incoming.read_slash_command(self._bot, command))
        content = drawing.content(answer or Card.saying(UNKNOWN_COMMAND))
        await ack({**content, "response_type": "ephemeral"})

    async def _on_message(self, event: Json) -> None:
        me = await self._api.me()
        if reply := incoming.read_reply(self._bot, me, event["channel"], event):
            try:
                await self.handle_reply(reply)
            except UnavailableError:
                self.on_missed_reply()  # Slack's own retries may end before the outage does
                raise
        elif message := incoming.read_direct_message(self._bot, me, event):
            await self._handle_direct(message)

    async def _handle_direct(self, message: DirectMessage) -> None:
        command = incoming.as_command(message)
        if incoming.is_a_sentence(command):
            taken = await self._pass_on(message) or await self._obey(command)
        else:
            taken = await self._obey(command) or await self._pass_on(message)
        if not taken:
            self._responder.tell(command.user, command.chat, UNKNOWN_COMMAND)

    async def _obey(self, command: Command) -> bool:
        if answer := await self._desk.command(command):
            self._responder.answer(command.chat, answer)
        return answer is not None

    async def _pass_on(self, message: DirectMessage) -> bool:
        if reaction := await self._desk.direct_message(message):
            self._responder.tell(message.user, message.message.chat, reaction.notice)
        return reaction is not None

    async def _on_join(self, event: Json, body: Json) -> None:
        me = await self._api.me()
        if event["user"] != me.user:
            return
        chat = Chat(self._bot, event["channel"])
        inviter = None if event.get("inviter") in (None, "", me.user) else event["inviter"]
        addition = Addition(body["event_id"], inviter, chat, may_be_by_nobody=inviter is None)
        await self._desk.bot_added(addition)
        await self._desk.chat_opened(chat)

    async def _on_new_id(self, event: Json) -> None:
        """A private channel may get one when it is shared through Slack Connect."""
        old = Chat(self._bot, event["old_channel_id"])
        await self._desk.chat_moved(old, event["new_channel_id"])

    async def _on_home_opened(self, event: Json) -> None:
        command = incoming.read_home_visit(self._bot, event)
        if command and (answer := await self._desk.command(command)):
            self._responder.show_home(command.user, answer)

    async def _on_other_event(self, ack: AsyncAck) -> None:
        await ack()


def _with_notice(page: Card, notice: str) -> Card:
    """Slack has no toast, and the Home tab takes no ephemeral. So it goes above the buttons."""
    return replace(page, blocks=(*page.blocks, Said.bold(notice))) if notice else page

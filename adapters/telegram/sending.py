"""Sends and edits: one attempt each, within the flood limits."""

import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import telegram

from adapters.pacing import Pacer, Rate
from adapters.telegram.api import Api
from adapters.telegram.characters import as_shown, untappable
from adapters.telegram.drawing import Drawing, draw, draw_plain
from adapters.telegram.errors import (
    BadContentError,
    UnchangedError,
    UnknownUserError,
    translated,
    translated_post,
)
from gateway.model.cards import Attachment, Card
from gateway.model.chats import Chat, Message
from gateway.ports.failures import DeliveryError, NotNowError, RefusedError
from gateway.ports.surface import Upload

log = logging.getLogger(__name__)
Sent = TypeVar("Sent")

# Telegram allows about 30 messages a second in all, 20 a minute in a group, and 1 a second in a DM.
WHOLE_BOT = Rate(burst=25, interval=1 / 25)
GROUP = Rate(burst=18, interval=3)
DM = Rate(burst=15, interval=1)
# Anyone can make the bot answer, so answers get only a share of what a chat allows.
ANSWERS = Rate(burst=10, interval=10)

# As a photo, a GIF would lose all but its first frame. Telegram plays one that comes as a file.
PHOTOS = ("image/png", "image/jpeg", "image/webp")
LONGEST_CAPTION = 1000  # of Telegram's 1,024, which leaves room for the file's key
UPLOAD_TIMEOUT = 60

GENERAL_TOPIC = "1"
# To make a preview Telegram fetches the link, which would spend a one-time URL.
NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)


class Sender:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._pacer = Pacer()

    async def post(
        self,
        chat: Chat,
        card: Card,
        *,
        silent: bool,
        under: str | None = None,
        wants_reply: bool = False,
    ) -> telegram.Message:
        reply = _replying_to(under) if under else None
        send = partial(self._send, chat, silent=silent, reply=reply, wants_reply=wants_reply)
        with self._paced(chat):
            return await self._drawn(card, send)

    async def reply(self, to: Message, card: Card) -> None:
        """Answer a person's message, without a sound."""
        reply = _replying_to(to.id)
        with self._paced(to.chat, is_answer=True):
            await self._drawn(card, partial(self._send, to.chat, silent=True, reply=reply))

    async def tell_privately(self, dm: Chat, card: Card) -> None:
        """Tell a person in their DM what is for them alone, and not for forwarding."""
        with self._paced(dm, is_answer=True):
            await self._drawn(card, partial(self._send, dm, silent=False, protected=True))

    async def edit(self, message: Message, card: Card) -> None:
        with contextlib.suppress(UnchangedError), self._paced(message.chat):
            await self._drawn(card, partial(self._edit, message))

    async def delete(self, message: Message) -> None:
        """Never paced: a secret must not wait its turn."""
        with translated():
            await self._api.delete_message(message.chat.id, int(message.id))

    async def look_at(
        self, chat: Chat, quote: telegram.ReplyParameters, note: str
    ) -> telegram.Message | None:
        """The quoted message, if it has those words: reply to it, and delete the reply.

        Nearly every attempt fails and posts nothing, so it spends none of the chat's budget.
        """
        await self._pacer.wait_for({"bot": WHOLE_BOT})
        try:
            sent = await self._send(chat, Drawing(untappable(note)), silent=True, reply=quote)
        except RefusedError:
            return None
        except NotNowError as error:
            self._pacer.pause(chat.id, error.seconds)
            raise
        await self.take_back(chat, sent)
        return sent.reply_to_message

    async def attach(self, chat: Chat, attachment: Attachment) -> None:
        await self.send_file(Upload.of_text(chat, attachment))

    async def send_file(self, upload: Upload) -> None:
        chat = upload.chat
        words = untappable(as_shown(upload.caption))[:LONGEST_CAPTION]
        options: dict[str, Any] = {
            "filename": upload.filename,
            "caption": " · ".join(filter(None, (words, upload.key))),
            "message_thread_id": _topic(chat),
            "disable_notification": True,  # its card follows
            "read_timeout": UPLOAD_TIMEOUT,
            "write_timeout": UPLOAD_TIMEOUT,
        }
        with self._paced(chat):
            if upload.media_type in PHOTOS:
                # Telegram refuses a photo that is very large or narrow, but takes it as a file.
                with contextlib.suppress(RefusedError), translated_post():
                    await self._api.send_photo(chat.id, upload.content, **options)
                    return
            with translated_post():
                await self._api.send_document(chat.id, upload.content, **options)

    async def latest_place(self, chat: Chat, note: str) -> Message:
        """Where the chat has got to. A bot learns that only by posting a note, and deleting it."""
        with self._paced(chat):
            sent = await self._send(chat, Drawing(untappable(note)), silent=True)
        return await self.take_back(chat, sent)

    async def take_back(self, chat: Chat, note: telegram.Message) -> Message:
        place = Message(chat, str(note.message_id))
        try:
            await self.delete(place)
        except RefusedError as error:
            log.warning("A note in %s could not be deleted. %s", chat, error)
        except NotNowError as error:  # which would say that nothing has been posted
            raise DeliveryError(str(error), retry_after=error.seconds) from None
        return place

    async def _drawn(self, card: Card, send: Callable[[Drawing], Awaitable[Sent]]) -> Sent:
        """A plain card is better than none."""
        drawing = draw(card)
        try:
            try:
                return await send(drawing)
            except UnknownUserError:
                return await send(await self._without_unknown_users(drawing))
        except BadContentError as error:
            log.warning("%s Sending the card again without formatting.", error)
            return await send(draw_plain(card))

    async def _without_unknown_users(self, drawing: Drawing) -> Drawing:
        """One person who has never met the bot must not cost the others their mentions."""
        kept = [it for it in drawing.entities if it.user is None or await self._knows(it.user)]
        return replace(drawing, entities=kept)

    async def _knows(self, user: telegram.User) -> bool:
        try:
            await self._api.raw("getChat", chat_id=user.id)
        except RefusedError:
            return False
        return True

    async def _send(
        self,
        chat: Chat,
        drawing: Drawing,
        *,
        silent: bool,
        reply: telegram.ReplyParameters | None = None,
        protected: bool = False,
        wants_reply: bool = False,
    ) -> telegram.Message:
        with translated_post():
            return await self._api.send_message(
                chat.id,
                drawing.text,
                entities=drawing.entities,
                reply_markup=_reply_box(chat) if wants_reply else drawing.keyboard,
                link_preview_options=NO_PREVIEW,
                message_thread_id=_topic(chat),
                reply_parameters=reply,
                disable_notification=silent,
                protect_content=protected,
            )

    async def _edit(self, message: Message, drawing: Drawing) -> None:
        with translated():
            await self._api.edit_message_text(
                drawing.text,
                message.chat.id,
                int(message.id),
                entities=drawing.entities,
                reply_markup=drawing.keyboard,
                link_preview_options=NO_PREVIEW,
            )

    @contextlib.contextmanager
    def _paced(self, chat: Chat, *, is_answer: bool = False) -> Iterator[None]:
        """A group's topics share its budget."""
        rates = {"bot": WHOLE_BOT, chat.id: GROUP if _is_group(chat) else DM}
        if is_answer:
            rates[f"answers in {chat.id}"] = ANSWERS
        self._pacer.spend(rates)
        try:
            yield
        except NotNowError as error:
            self._pacer.pause(chat.id, error.seconds)
            raise


def _replying_to(message_id: str) -> telegram.ReplyParameters:
    return telegram.ReplyParameters(int(message_id), allow_sending_without_reply=True)


def _reply_box(chat: Chat) -> telegram.ForceReply:
    """The app begins a reply to the message. In a group, only for the person whom it mentions."""
    return telegram.ForceReply(selective=_is_group(chat))


def _is_group(chat: Chat) -> bool:
    return chat.id.startswith("-")


def _topic(chat: Chat) -> int | None:
    """Telegram refuses General's id: a message goes there by naming no topic."""
    return int(chat.thread) if chat.thread and chat.thread != GENERAL_TOPIC else None

"""The part of a card's job that sends its files, each once, before the card."""

import asyncio
import hashlib
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gateway.core import deliveries
from gateway.core.cards.fitting import split_attachment
from gateway.core.cards.lines import headline
from gateway.core.context import AppContext
from gateway.core.outbox.cleanup import leaving_no_note
from gateway.core.outbox.retries import error_text, retry_while_db_down
from gateway.core.transaction import Transaction
from gateway.features.attachments.service import load_content
from gateway.features.evidence.model import CardFile, WholeText
from gateway.infra.text.escaping import quotable
from gateway.model import cards
from gateway.model.attachments import PLAIN_TEXT
from gateway.model.chats import CardDelivery, FileDelivery, FileState
from gateway.model.requests import Request
from gateway.ports.failures import ChatMovedError, DeliveryError, NotNowError, RefusedError
from gateway.ports.surface import Post, SentFile, Surface, Upload

log = logging.getLogger(__name__)

# Then the card goes without the file. An outage spends one try at most: the look that comes
# before each further try fails too.
_MOST_TRIES = 3


def unsent_files(files: Sequence[CardFile], delivery: CardDelivery) -> list[CardFile]:
    return [file for file in files if not delivery.file(_key_of(file)).is_settled]


class FileSender:
    """Sends one file to a card's chat, going on from where the last attempt stopped."""

    def __init__(
        self,
        ctx: AppContext,
        surface: Surface,
        request: Request,
        delivery: CardDelivery,
        file: CardFile,
    ) -> None:
        self._ctx = ctx
        self._surface = surface
        self._request = request
        self._delivery = delivery
        self._file = file
        self._progress = delivery.file(_key_of(file))

    async def send(self) -> None:
        """Unless this raises, the file is then recorded as sent, partly sent or given up."""
        if self._progress.state is FileState.UPLOADING and (sent := await self._upload()):
            await self._note(replace(self._progress, state=FileState.SENT, link=sent.link))
        elif isinstance(self._file, WholeText) and self._file.shown is not None:
            await self._send_as_messages(self._file.filename, self._file.shown)
        else:
            await self._note(replace(self._progress, state=FileState.FAILED))

    async def _upload(self) -> SentFile | None:
        """None if the chat refuses the file, or if it has failed too often."""
        upload, before = await self._as_upload(), self._progress
        if before.tries:
            note = self._ctx.say("evidence.looking_for_file")
            async with leaving_no_note(self._ctx, upload.chat, note):
                if found := await self._surface.find_file(upload, note):
                    return found
        if before.tries >= _MOST_TRIES:
            return None
        # Counted first, so that after a crash we know that the file may be out there.
        await self._note(replace(before, tries=before.tries + 1))
        try:
            return await self._surface.send_file(upload)
        except (NotNowError, ChatMovedError):
            await self._note(before)
            raise
        except RefusedError as refusal:
            self._log(refusal)
        except DeliveryError as error:
            if self._progress.tries < _MOST_TRIES:
                raise
            self._log(error)
        return None

    async def _as_upload(self) -> Upload:
        file, say = self._file, self._ctx.say
        title = quotable(headline(self._request, say))
        if isinstance(file, WholeText):
            content, media_type = file.text.encode(errors="backslashreplace"), PLAIN_TEXT
            caption = say("card.attachment", title=title)
        else:
            content, media_type = await load_content(self._ctx, file.attachment_id), file.media_type
            attachments = self._request.payload.attachments or ()
            number = attachments.index(file) + 1
            caption = say("evidence.caption", title=title, number=number, of=len(attachments))
        key = hashlib.sha256(f"{self._delivery.id}.{self._progress.key}".encode()).hexdigest()[:8]
        return Upload(self._delivery.chat, file.filename, caption, content, media_type, key)

    async def _send_as_messages(self, filename: str, text: str) -> None:
        whole = cards.Attachment(filename, "", text)
        parts = await asyncio.to_thread(split_attachment, whole, self._surface.fits)
        is_resumed, done = self._progress.state is FileState.AS_MESSAGES, self._progress.parts
        await self._note(replace(self._progress, state=FileState.AS_MESSAGES))
        for number, part in enumerate(parts[done:], done + 1):
            key = f"{self._delivery.id}.{self._progress.key}.{number}"
            maybe_sent = is_resumed and number == done + 1
            post = Post(self._delivery.chat, part, key, maybe_sent, silent=True)
            try:
                await self._surface.post(post)
            except NotNowError:
                if number == done + 1:
                    raise
                return  # it has had its turn, so the chat's next send is someone else's
            await self._note(replace(self._progress, parts=number))
        await self._note(replace(self._progress, state=FileState.SENT))

    async def _note(self, progress: FileDelivery) -> None:
        def save(txn: Transaction) -> None:
            _, current = deliveries.lock_delivery(txn, self._delivery)
            txn.deliveries.save(current.with_file(progress))

        await retry_while_db_down(partial(self._ctx.write, save))
        self._progress = progress

    def _log(self, error: DeliveryError) -> None:
        fields = {"hitlId": self._request.id, "chat": self._delivery.chat}
        log.warning("took no file: %s", error_text(self._ctx, error), extra={"fields": fields})


def _key_of(file: CardFile) -> str:
    return file.key if isinstance(file, WholeText) else file.attachment_id

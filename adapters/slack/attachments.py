"""Uploading files. Slack sees by itself which are images, and shows those."""

from functools import partial

from adapters.slack import duplicates
from adapters.slack.api import SlackApi
from adapters.slack.channels import Channels
from adapters.slack.errors import TokenError
from adapters.slack.text import clip
from gateway.model.cards import Attachment
from gateway.model.chats import Chat
from gateway.ports.failures import DeliveryError, NotNowError, RefusedError
from gateway.ports.surface import SentFile, Upload

MOST_CAPTION = 200


class Attachments:
    def __init__(self, api: SlackApi, channels: Channels) -> None:
        self._api = api
        self._channels = channels

    async def send(self, chat: Chat, attachment: Attachment) -> str | None:
        """Send a text that can go as messages instead, and return its file's link."""
        chat = await self._channels.resolve(chat)
        try:
            return (await self.send_file(Upload.of_text(chat, attachment))).link
        except (NotNowError, TokenError):
            raise
        except DeliveryError as error:
            # Files have their own policies and their own host, so messages may still get through.
            raise RefusedError(str(error)) from None

    async def send_file(self, upload: Upload) -> SentFile:
        """Slack shows the file later, maybe after its card."""
        chat = await self._channels.resolve(upload.chat)
        self._api.pace("files.upload")
        return await self._channels.write(chat, partial(self._upload, upload))

    async def find_file(self, upload: Upload) -> SentFile | None:
        chat = await self._channels.resolve(upload.chat)
        return await duplicates.find_earlier_file(self._api, chat, upload.key)

    async def _upload(self, upload: Upload, chat: Chat) -> SentFile:
        # The caption goes in the title, because a comment would be read as mrkdwn.
        words = clip(f"{upload.filename}: {upload.caption}", MOST_CAPTION)
        with self._api.calling("files.upload"):
            async with self._api.patient_client() as client:
                uploaded = await client.files_upload_v2(
                    channel=chat.id,
                    thread_ts=chat.thread,
                    filename=upload.filename,
                    title=" · ".join(filter(None, (words, upload.key))),
                    content=upload.content,
                )
        return SentFile(uploaded["file"].get("permalink"))

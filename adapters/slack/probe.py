"""Checking a bot's tokens, scopes and chats, with no effect on any of them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters.slack.api import SlackApi
from adapters.slack.channels import is_user
from adapters.slack.drawing import Json
from adapters.slack.errors import FIXES, OPEN_SOCKET, SlackRefusedError
from adapters.slack.history import read_page
from adapters.slack.manifest import SCOPES, Scope
from gateway.model.chats import Chat
from gateway.model.settings import Bot
from gateway.ports.setup import Finding, failure, ok, skipped, warning


@asynccontextmanager
async def probing(bot: Bot) -> AsyncIterator["SlackProbe"]:
    api = SlackApi(bot)
    async with api.keeping_connections():
        yield SlackProbe(api, bot)


class SlackProbe:
    def __init__(self, api: SlackApi, bot: Bot) -> None:
        self._api = api
        self._bot = bot

    async def identify(self) -> str:
        return f"the Slack app in {(await self._api.identify()).workspace}"

    async def check_credentials(self) -> None:
        """The address that this gets is never opened: a socket would take presses."""
        if self._bot.mode == "socket":
            app_token = self._bot.credentials["appToken"]
            with self._api.calling(OPEN_SOCKET):
                await self._api.client.apps_connections_open(app_token=app_token)

    async def check_scopes(self) -> list[Finding]:
        granted = await self._granted()
        if granted is None:
            return [skipped("Slack did not list the token's scopes.")]
        lacking = [_lacks(scope) for scope in SCOPES if scope.name not in granted]
        return lacking or [ok(f"The app has all {len(SCOPES)}.")]

    async def check_chat(self, chat: Chat) -> Finding:
        if is_user(chat.id):
            return await self._check_person(chat.id)
        if chat.id.startswith("D"):  # conversations.info would take one more scope
            await read_page(self._api, chat, None)
            return ok("The bot is in this DM.")
        with self._api.calling("conversations.info"):
            channel: Json = (await self._api.client.conversations_info(channel=chat.id))["channel"]
        name = f"#{channel.get('name')}"
        if channel.get("is_archived"):
            return failure(f"{name} is archived. {FIXES['is_archived']}")
        if channel.get("is_read_only"):
            fix = FIXES["restricted_action_read_only_channel"]
            return failure(f"The bot may not post in {name}. {fix}")
        if not channel.get("is_member"):
            if "channels:join" in (await self._granted() or ()):
                return ok(f"The bot will join {name} with its first card.")
            return failure(f"The bot is not in {name}. {FIXES['not_in_channel']}")
        if chat.thread and not await self._has_thread(chat):
            return warning(f"{name} has no such thread, so cards go to the channel. Check the ts.")
        return ok(f"The bot is in {name}.")

    async def check_updates(self, listen_seconds: int) -> list[Finding]:
        """Slack counts an app's sockets only for a new one, which would take presses."""
        if self._bot.mode != "socket":
            return []
        return [skipped("If another program uses this app, only a running gateway can tell.")]

    async def _granted(self) -> frozenset[str] | None:
        return (await self._api.me()).scopes

    async def _check_person(self, user: str) -> Finding:
        try:
            with self._api.calling("conversations.open"):
                await self._api.client.conversations_open(users=user, prevent_creation=True)
        except SlackRefusedError as refusal:
            if refusal.code != "channel_not_found":  # they have no DM yet
                raise
        return ok("The bot can write to this person.")

    async def _has_thread(self, chat: Chat) -> bool:
        try:
            await read_page(self._api, chat, None)
        except SlackRefusedError as refusal:
            return refusal.code != "thread_not_found"
        return True


def _lacks(scope: Scope) -> Finding:
    message = (
        f"The app lacks {scope.name}, for {scope.purpose}. Replace its manifest with the one "
        "from `sayso slack-manifest`, and reinstall it."
    )
    return warning(message) if scope.optional else failure(message)

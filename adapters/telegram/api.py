"""python-telegram-bot's client, set up for one bot."""

from typing import Any

import httpx
import telegram
from telegram.request import HTTPXRequest

from adapters.telegram.errors import translated
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.model.settings import Bot
from sayso.proxies import UnusableProxyError, proxy_for

# Always sent, or the choice of the last program to use the token would stay in force.
WANTED_UPDATES = ("message", "callback_query", "my_chat_member")
TIMEOUT = 15  # seconds
ANSWER_TIMEOUT = 60  # generous, as a send that times out may be made twice
# Only the next poll confirms a batch, so after a crash all of one is taken again.
BATCH = 10

RawUpdate = dict[str, Any]


class Api(telegram.Bot):
    __slots__ = ()

    def __init__(self, bot: Bot) -> None:
        LOG_SECRETS.hide(bot.token)
        url = bot.api_url.rstrip("/")
        connections = HTTPXRequest(
            connect_timeout=TIMEOUT,
            read_timeout=ANSWER_TIMEOUT,
            write_timeout=TIMEOUT,
            pool_timeout=TIMEOUT,
            httpx_kwargs={"trust_env": False, **_way_to(url)},
        )
        super().__init__(
            bot.token,
            base_url=f"{url}/bot",
            base_file_url=f"{url}/file/bot",
            request=connections,
            get_updates_request=connections,
        )

    async def identity(self) -> telegram.User:
        """Who the bot is. Telegram is asked only once."""
        with translated():
            return self._bot_user or await self.get_me()

    async def raw_updates(self, offset: int | None, wait: int) -> list[RawUpdate]:
        """Unlike `get_updates`, this does not fail a whole batch for one that it cannot parse."""
        asked = {
            "offset": offset,
            "limit": BATCH,
            "timeout": wait,
            "allowed_updates": WANTED_UPDATES,
        }
        with translated():
            updates: list[RawUpdate] = await self._post(
                "getUpdates", asked, read_timeout=wait + TIMEOUT
            )
        return updates

    async def peek_at_update(self, wait: int) -> int | None:
        """The oldest update's id. With no offset and no `allowed_updates`, nothing changes."""
        asked = {"limit": 1, "timeout": wait}
        with translated():
            updates = await self._post("getUpdates", asked, read_timeout=wait + TIMEOUT)
        return updates[0]["update_id"] if updates else None

    async def raw(self, method: str, **asked: object) -> Any:
        """For answers that the library would refuse for lacking a field that we do not read."""
        with translated():
            return await self._post(method, asked)


def _way_to(url: str) -> dict[str, Any]:
    """httpx's options. A setting that cannot be used fails this bot's calls, and nothing else."""
    try:
        return {"proxy": proxy_for(url), "verify": httpx.create_ssl_context()}
    except UnusableProxyError as error:
        return {"transport": _Blocked(str(error))}
    except OSError:
        return {"transport": _Blocked("The certificates cannot be loaded. Check SSL_CERT_FILE.")}


class _Blocked(httpx.AsyncBaseTransport):
    def __init__(self, reason: str) -> None:
        self._reason = reason

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        raise httpx.ConnectError(self._reason)

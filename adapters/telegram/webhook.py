"""Webhook mode: keeping the webhook set, and taking Telegram's calls to it."""

import asyncio
import hmac
import json
import logging
from urllib.parse import urlsplit

from adapters.telegram.api import WANTED_UPDATES, Api, RawUpdate
from adapters.telegram.errors import translated
from adapters.telegram.intake import Intake
from adapters.telegram.status import Status
from gateway.infra.text.redaction import LOG_SECRETS
from gateway.model.errors import UnavailableError
from gateway.model.settings import Bot, Server
from gateway.ports.failures import DeliveryError
from gateway.ports.surface import Acknowledgement, Inbound

log = logging.getLogger(__name__)

SECRET_HEADER = "x-telegram-bot-api-secret-token"
CHECK_EVERY = 60  # seconds


def webhook_url(bot: Bot, server: Server) -> str:
    return f"{server.url}/telegram/{bot.name}"


def webhook_secret(bot: Bot) -> str:
    """Unless one is set, it is derived: the same after a restart, and no clue to the token."""
    derived = hmac.new(bot.token.encode(), b"sayso telegram webhook", "sha256").hexdigest()
    return bot.credentials.get("webhookSecret") or derived


class Webhook:
    def __init__(self, api: Api, intake: Intake, status: Status, url: str, secret: str) -> None:
        LOG_SECRETS.hide(secret)
        self._api = api
        self._intake = intake
        self._status = status
        self._url = url
        self._secret = secret

    async def run(self) -> None:
        registered = False
        while True:
            try:
                if not registered:
                    await self._register()
                    registered = True
                await self._check()
                await asyncio.sleep(CHECK_EVERY)
            except DeliveryError as error:
                await self._status.back_off(error)

    async def receive(self, inbound: Inbound) -> Acknowledgement:
        """Telegram sends an update again until it gets a 2xx."""
        given = inbound.headers.get(SECRET_HEADER, "")
        if not hmac.compare_digest(given.encode(errors="replace"), self._secret.encode()):
            return Acknowledgement(401, "The secret token header is missing or wrong.")
        update = _parse(inbound.body)
        if update is None:
            return Acknowledgement(400, "The body is not a Telegram update.")
        try:
            await self._intake.handle(update)
        except (DeliveryError, UnavailableError) as error:
            log.warning("Telegram must send update %s again. %s", update["update_id"], error)
            return Acknowledgement(503, "The update could not be stored yet.")
        return Acknowledgement(200)

    async def _register(self) -> None:
        with translated():
            await self._api.set_webhook(
                self._url, allowed_updates=WANTED_UPDATES, secret_token=self._secret
            )

    async def _check(self) -> None:
        me = await self._api.identity()
        with translated():
            info = await self._api.get_webhook_info()
        if not info.url:
            await self._register()  # something removed it, as most polling programs do
        elif info.url != self._url:
            raise DeliveryError(
                f"Another program moved this bot's webhook to {urlsplit(info.url).hostname}. "
                "Stop that program and restart Sayso, or give Sayso a bot of its own."
            )
        if info.pending_update_count and info.last_error_message:
            # Still ready: a load balancer would cut off the very calls that are failing.
            self._status.working(
                f"Telegram has updates that it could not deliver to {self._url} "
                f"({info.last_error_message}). If this lasts, check server.publicUrl.",
                logging.WARNING,
            )
        else:
            self._status.working(f"Receiving as @{me.username} at {self._url}.")


def _parse(body: bytes) -> RawUpdate | None:
    try:
        update = json.loads(body)
    except (ValueError, RecursionError):
        return None
    is_update = isinstance(update, dict) and isinstance(update.get("update_id"), int)
    return update if is_update else None

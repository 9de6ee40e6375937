"""Long polling that confirms an update only after its effect is stored."""

from urllib.parse import urlsplit

from adapters.telegram.api import Api
from adapters.telegram.errors import FREE_THE_BOT, CompetingPollerError, WebhookSetError, translated
from adapters.telegram.intake import Intake
from adapters.telegram.status import Status
from gateway.model.errors import UnavailableError
from gateway.ports.failures import DeliveryError

LONG_POLL = 25  # seconds


class Poller:
    def __init__(self, api: Api, intake: Intake, status: Status, own_webhook_url: str) -> None:
        self._api = api
        self._intake = intake
        self._status = status
        self._own_webhook_url = own_webhook_url
        self._offset: int | None = None

    async def run(self) -> None:
        self._offset = None  # another replica may have polled since, for any length of time
        wait = 0  # a poll that returns at once shows at once that all is well
        while True:
            try:
                await self._poll(wait)
                wait = LONG_POLL
            except (DeliveryError, UnavailableError) as error:
                # Only a poll that is not interrupted shows that a competitor has gone.
                wait = LONG_POLL if isinstance(error, CompetingPollerError) else 0
                await self._status.back_off(error)

    async def stand_by(self) -> None:
        """Show that the token works, so that this replica could take over."""
        while True:
            try:
                me = await self._api.identity()
            except DeliveryError as error:
                await self._status.back_off(error)
            else:
                self._status.working(f"Standing by to poll as @{me.username}.")
                return

    async def _poll(self, wait: int) -> None:
        me = await self._api.identity()
        try:
            updates = await self._api.raw_updates(self._offset, wait)
        except WebhookSetError:
            await self._remove_own_webhook()
            updates = await self._api.raw_updates(self._offset, 0)
        # The offset has done its work. Kept, it would swallow updates after a quiet week, when
        # Telegram goes on from a random id.
        self._offset = None
        for update in updates:
            await self._intake.handle(update)
            self._offset = update["update_id"] + 1
        self._status.working(f"Polling as @{me.username}.")

    async def _remove_own_webhook(self) -> None:
        """A webhook left from `mode: webhook` is ours to remove. Another service's is not."""
        with translated():
            url = (await self._api.get_webhook_info()).url
            if url == self._own_webhook_url:
                await self._api.delete_webhook()
            elif url:
                host = urlsplit(url).hostname
                raise WebhookSetError(
                    f"This bot has a webhook at {host}, so it cannot poll. {FREE_THE_BOT}"
                )

"""Calling the config's webhooks, signed per Standard Webhooks."""

import asyncio
import json
import math
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from standardwebhooks.webhooks import Webhook as Signer

from gateway.model import clock
from gateway.model.settings import Webhook
from gateway.ports.failures import DeliveryError, WebhookGoneError
from sayso.proxies import UnusableProxyError, proxy_for, socks_failures_as_httpx

_TIMEOUT_SECONDS = 20
_GONE = (
    "The webhook {} answered HTTP 410 Gone, so it gets no more calls. "
    "Change its url in the config, or mend it and restart the gateway."
)

# A mistaken Retry-After must not hold a webhook's calls back for good.
_LONGEST_WAIT_SECONDS = 24 * 3600


class Webhooks:
    def __init__(self, webhooks: Callable[[], Mapping[str, Webhook]]) -> None:
        self._webhooks = webhooks  # the current ones
        self._clients: dict[str | None, httpx.AsyncClient] = {}  # by proxy
        self._gone: set[Webhook] = set()  # with a new url or secret, it is another one

    async def call(self, name: str, delivery_id: str, body: Mapping[str, Any]) -> None:
        """POST the body once. Raises `DeliveryError`."""
        webhook = self._webhooks().get(name)
        if webhook is None:
            raise DeliveryError(f"The webhook {name} is no longer in the config.")
        if webhook in self._gone:
            # This is no refusal, so that queued calls are still there once the webhook is mended.
            raise DeliveryError(_GONE.format(name))
        content, sent_at = json.dumps(body), clock.now()
        headers = {
            "content-type": "application/json",
            "webhook-id": delivery_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": Signer(webhook.secret).sign(delivery_id, sent_at, content),
        }
        # The response's body is never read, so it cannot be endless. Errors never name the URL.
        try:
            client = self._client(proxy_for(webhook.url))
            call = client.stream("POST", webhook.url, content=content, headers=headers)
            with socks_failures_as_httpx():
                async with asyncio.timeout(_TIMEOUT_SECONDS), call as response:
                    status, wait = response.status_code, response.headers.get("retry-after", "")
        except UnusableProxyError as error:
            raise DeliveryError(f"The webhook {name} was not called. {error}") from None
        except TimeoutError:
            raise DeliveryError(f"The webhook {name} took over {_TIMEOUT_SECONDS} s.") from None
        except httpx.HTTPError as error:
            cause = f"{type(error).__name__}: {error}"
            raise DeliveryError(f"The webhook {name} could not be reached ({cause}).") from None
        if status == httpx.codes.GONE:
            self._gone.add(webhook)
            raise WebhookGoneError(_GONE.format(name))
        if not httpx.codes.is_success(status):
            seconds = seconds_asked(wait, clock.now())
            asked = f", and asked for a wait of {seconds} s" if seconds else ""
            raise DeliveryError(
                f"The webhook {name} answered HTTP {status}{asked}.", retry_after=seconds
            )

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()

    def _client(self, proxy: str | None) -> httpx.AsyncClient:
        # Made on first use, because loading the certificates is slow.
        if proxy not in self._clients:
            self._clients[proxy] = httpx.AsyncClient(
                timeout=None, proxy=proxy, trust_env=False, verify=httpx.create_ssl_context()
            )
        return self._clients[proxy]


def seconds_asked(header: str, now: datetime) -> int:
    """The wait that a Retry-After header asks for: zero if it is empty, unreadable or past."""
    try:
        seconds = float(header) if header.isdecimal() else _seconds_until(header, now)
    except (ValueError, OverflowError):
        return 0
    return math.ceil(min(max(seconds, 0), _LONGEST_WAIT_SECONDS))


def _seconds_until(date: str, now: datetime) -> float:
    moment = parsedate_to_datetime(date)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds()

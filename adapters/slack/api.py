"""One bot's Web API client, with its flood limits and what is known of its token."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from copy import copy
from dataclasses import dataclass
from http import HTTPStatus

import aiohttp
import aiohttp_socks
from slack_sdk.errors import SlackClientError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.webhook.async_client import AsyncWebhookClient

from adapters.pacing import Pacer, Rate
from adapters.slack.errors import OPEN_SOCKET, ScopeError, TokenError, translate
from adapters.slack.logs import sdk_log
from gateway.model.settings import Bot
from gateway.ports.failures import DeliveryError, NotNowError
from sayso.proxies import UnusableProxyError, proxy_for

TIMEOUT_SECONDS = 20
UPLOAD_TIMEOUT_SECONDS = 60

POSTS_TO_ONE_CHANNEL = Rate(burst=10, interval=1.0)
FIFTY_A_MINUTE = Rate(burst=40, interval=1.2)
HUNDRED_A_MINUTE = Rate(burst=80, interval=0.6)
RATES = {
    "chat.postMessage": Rate(burst=100, interval=0.2),
    "chat.postEphemeral": HUNDRED_A_MINUTE,
    "files.upload": HUNDRED_A_MINUTE,
}

# The SDK lets out a ValueError for a token that cannot go into a header, and an AttributeError
# for a 200 that is not a JSON object, as from a proxy.
CALL_FAILURES = (SlackClientError, aiohttp.ClientError, OSError, ValueError, AttributeError)
SOCKS_FAILURES = (
    aiohttp_socks.ProxyError,
    aiohttp_socks.ProxyConnectionError,
    aiohttp_socks.ProxyTimeoutError,
)


@dataclass(frozen=True)
class Identity:
    user: str
    name: str
    bot_id: str
    workspace: str
    scopes: frozenset[str] | None  # None if Slack did not say


class SlackApi:
    def __init__(self, bot: Bot) -> None:
        # The outbox does the retrying. The SDK's own retry could post a card twice.
        self.client = AsyncWebClient(
            bot.token, bot.api_url, timeout=TIMEOUT_SECONDS, retry_handlers=[], logger=sdk_log
        )
        self._proxy_problem: str | None = None
        try:
            proxy = proxy_for(bot.api_url)
        except UnusableProxyError as error:
            proxy, self._proxy_problem = None, str(error)
        # The SDK chooses a proxy by rules of its own, and can use only an HTTP one.
        self._socks_proxy = proxy if proxy and proxy.startswith("socks") else None
        self.client.proxy = None if self._socks_proxy else proxy
        self.identity: Identity | None = None
        self._pacer = Pacer()
        self._token_problem: str | None = None
        self._scope_problems: dict[str, str] = {}  # by method

    @property
    def problem(self) -> str | None:
        """What an operator must mend before calls can succeed."""
        return self._token_problem or next(iter(self._scope_problems.values()), None)

    @asynccontextmanager
    async def keeping_connections(self) -> AsyncIterator[None]:
        """Outside this, the SDK connects anew for each call."""
        connector, timeout = self.new_connector(), aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
        async with aiohttp.ClientSession(connector=connector, timeout=timeout) as session:
            self.client.session = session
            yield

    @asynccontextmanager
    async def patient_client(self) -> AsyncIterator[AsyncWebClient]:
        """Like `client`, but with time enough to upload a large file over a slow line."""
        client, timeout = copy(self.client), aiohttp.ClientTimeout(total=UPLOAD_TIMEOUT_SECONDS)
        async with aiohttp.ClientSession(
            connector=self.new_connector(), timeout=timeout
        ) as session:
            client.session = session
            yield client

    def new_connector(self) -> aiohttp.TCPConnector:
        if self._socks_proxy:
            return aiohttp_socks.ProxyConnector.from_url(self._socks_proxy, rdns=True)
        return aiohttp.TCPConnector()

    def pace(self, method: str, target: str | None = None) -> None:
        """Spend one call, or raise `NotNowError`. A post also counts against its target's limit."""
        rates = {method: RATES.get(method, FIFTY_A_MINUTE)}
        if target:
            rates[f"{method} {target}"] = POSTS_TO_ONE_CHANNEL
        self._pacer.spend(rates)

    @contextmanager
    def calling(self, method: str) -> Iterator[None]:
        """Wrap each use of `client` in this, which turns its failures into `DeliveryError`s."""
        if self._proxy_problem:
            raise DeliveryError(self._proxy_problem)
        uses_bot_token = method != OPEN_SOCKET
        try:
            yield
        except (*CALL_FAILURES, *SOCKS_FAILURES) as error:
            failure = translate(method, error)
            if isinstance(failure, NotNowError):
                self._pacer.pause(method, failure.seconds)
            elif isinstance(failure, ScopeError):
                self._scope_problems[method] = str(failure)
            elif isinstance(failure, TokenError) and uses_bot_token:
                self._token_problem = str(failure)
            raise failure from None  # The SDK's error quotes the response.
        self._scope_problems.pop(method, None)
        if uses_bot_token:
            self._token_problem = None

    async def identify(self) -> Identity:
        with self.calling("auth.test"):
            me = await self.client.auth_test()
        if not me.get("bot_id"):
            self._token_problem = "That is not a bot's token. Set token to the xoxb-... one."
            raise TokenError(self._token_problem)
        scopes = _scopes_in(me.headers)
        self.identity = Identity(me["user_id"], me["user"], me["bot_id"], me["team"], scopes)
        return self.identity

    async def respond(self, response_url: str, body: dict[str, object]) -> None:
        """Answer a press at the URL that came with it, which takes no token."""
        webhook = AsyncWebhookClient(
            response_url,
            TIMEOUT_SECONDS,
            session=self.client.session,
            logger=sdk_log,
            retry_handlers=[],
        )
        webhook.proxy = self.client.proxy
        try:
            response = await webhook.send_dict(body)
        except (*CALL_FAILURES, *SOCKS_FAILURES) as error:
            raise translate("a response_url", error) from None
        if response.status_code != HTTPStatus.OK:
            raise DeliveryError(f"Slack refused a response_url ({response.status_code}).")

    async def me(self) -> Identity:
        """Slack is asked only if it has not said yet."""
        return self.identity or await self.identify()


def _scopes_in(headers: Mapping[str, str]) -> frozenset[str] | None:
    for name, value in headers.items():
        if name.lower() == "x-oauth-scopes":
            return frozenset(scope.strip() for scope in value.split(","))
    return None

"""The simulator's HTTP server, and setting up who and what is in it."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from aiohttp import web

from adapters.simulators.telegram.bots import BotAccount
from adapters.simulators.telegram.chats import Chat, Message, User
from adapters.simulators.telegram.errors import ApiError
from adapters.simulators.telegram.faults import Faults
from adapters.simulators.telegram.flood import FloodControl
from adapters.simulators.telegram.methods import METHODS, Methods
from adapters.simulators.telegram.params import Params
from adapters.simulators.telegram.people import Person
from adapters.simulators.telegram.updates import UpdateQueue
from adapters.simulators.telegram.world import World

MAX_UPLOAD_BYTES = 50 * 1024 * 1024
METHOD_NAMES = {name.lower(): name for name in METHODS}  # the API ignores their case


@dataclass
class Call:
    """A bot's call to the API, for those who want to see what it tried."""

    bot: BotAccount
    method: str
    params: dict[str, str]
    error: ApiError | None = None


class TelegramSimulator:
    def __init__(self) -> None:
        self._world = World()
        self.url = ""  # a bot's `apiUrl`, once started
        self.clock = self._world.clock
        self.faults = Faults()
        self.calls: list[Call] = []
        app = web.Application(client_max_size=MAX_UPLOAD_BYTES)
        app.router.add_route("*", "/bot{token}/{method}", self._serve)
        # No access log, as each path holds a token.
        self._runner = web.AppRunner(
            app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05
        )

    async def start(self, port: int = 0) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def stop(self) -> None:
        await self._runner.cleanup()
        for bot in self._world.bots.values():
            await bot.replace_webhook(None)

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    def add_bot(self, username: str) -> BotAccount:
        user = User(7_000_000_001 + len(self._world.bots), username, is_bot=True)
        token = f"{user.id}:AA{secrets.token_hex(17)[:33]}"
        bot = BotAccount(user, token, UpdateQueue(self.clock), FloodControl(self.clock))
        self._world.bots[user] = bot
        return bot

    def add_person(self, username: str) -> Person:
        """People are numbered from 1001."""
        user = User(1001 + len(self._world.people), username)
        self._world.people[user.id] = user
        return Person(self._world, user)

    def add_group(
        self,
        title: str,
        members: Iterable[Person | BotAccount],
        *,
        basic: bool = False,
        forum: bool = False,
    ) -> Chat:
        """A supergroup, which may be a forum, or a basic group, which can be upgraded."""
        group = self._world.new_group(title, "group" if basic else "supergroup", forum)
        group.statuses = {member.user: "member" for member in members}
        return group

    def sent_by(self, bot: BotAccount) -> list[Message]:
        """The bot's messages in all chats as they stand, oldest first."""
        messages = self._world.messages
        return [each for each in messages if each.author == bot.user and not each.deleted]

    async def _serve(self, request: web.Request) -> web.Response:
        try:
            return web.json_response({"ok": True, "result": await self._call(request)})
        except ApiError as error:
            return web.json_response(error.to_json(), status=error.code)

    async def _call(self, request: web.Request) -> object:
        bot = self._authenticate(request.match_info["token"])
        method = METHOD_NAMES.get(request.match_info["method"].lower())
        if method is None:
            raise ApiError(404, "Not Found")
        params = await Params.read(request)
        call = Call(bot, method, params.values)
        self.calls.append(call)
        methods = Methods(self._world, bot, params)
        try:
            await self.faults.before(method)
            result = await METHODS[method](methods)
            await self.faults.after(method)
        except ApiError as error:
            call.error = error
            raise
        return result

    def _authenticate(self, token: str) -> BotAccount:
        for bot in self._world.bots.values():
            if bot.token == token:
                return bot
        well_formed = token.partition(":")[0].isdigit() and ":" in token
        raise ApiError(401, "Unauthorized") if well_formed else ApiError(404, "Not Found")

"""The simulator's parts, put together behind one loopback port."""

from functools import partial
from typing import Self

from aiohttp import web

from adapters.simulators.slack.activity import Activity
from adapters.simulators.slack.chat_methods import ChatMethods
from adapters.simulators.slack.conversation_methods import ConversationMethods
from adapters.simulators.slack.dispatcher import Dispatcher
from adapters.simulators.slack.faults import Faults
from adapters.simulators.slack.file_methods import FileMethods
from adapters.simulators.slack.flood import FloodLimits
from adapters.simulators.slack.person import Person
from adapters.simulators.slack.protocol import Json
from adapters.simulators.slack.response_urls import ResponseUrls
from adapters.simulators.slack.sockets import Sockets
from adapters.simulators.slack.user_group_methods import list_users
from adapters.simulators.slack.view_methods import Triggers, ViewMethods
from adapters.simulators.slack.web_api import Call, Method, WebApi
from adapters.simulators.slack.workspace import BOT_ID, BOT_NAME, BOT_USER, TEAM_ID, Workspace

MOST_REQUEST_BYTES = 16 * 1024 * 1024


class SlackSimulator:
    """One workspace with one app installed.

        async with SlackSimulator() as slack:
            ada = slack.add_person("U01ADA", "ada")
            slack.workspace.add_channel("C01OPS", "ops")
            ...  # run a bot with `slack.api_url` and the tokens in `slack.workspace`
            card = slack.workspace.bot_messages("C01OPS")[-1]
            await ada.press(card, card.appearance.buttons["Approve"])

    The app is in Socket Mode until `dispatcher.request_url` is set.
    """

    def __init__(self) -> None:
        self.workspace = Workspace()
        self.faults = Faults()
        self.flood_limits = FloodLimits()
        self.sockets = Sockets()
        self.dispatcher = Dispatcher(self.workspace, self.sockets)
        self.triggers = Triggers(self.workspace)
        self.response_urls = ResponseUrls(self.workspace)
        self._activity = Activity(self.workspace, self.dispatcher)
        self._files = FileMethods(self.workspace, self._activity)
        self._api = WebApi(self.workspace, self._methods(), self.faults, self.flood_limits)

        app = web.Application(client_max_size=MOST_REQUEST_BYTES)
        app.router.add_route("*", "/api/{method}", self._api.serve)
        app.router.add_post("/upload/{file}", self._files.upload)
        app.router.add_post("/actions/{token}", self.response_urls.serve)
        app.router.add_get("/link", self.sockets.serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)

    async def start(self, port: int = 0) -> None:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.response_urls.base_url = f"http://{self._address}"

    async def stop(self) -> None:
        self.faults.release_all()
        self._files.stop()
        self.sockets.cut()
        await self._runner.cleanup()
        await self.dispatcher.close()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    @property
    def api_url(self) -> str:
        return f"http://{self._address}/api/"

    def add_person(self, user: str, name: str) -> Person:
        self.workspace.add_user(user, name)
        return Person(
            user, self.workspace, self._activity, self.dispatcher, self.triggers, self.response_urls
        )

    def calls(self, method: str | None = None) -> list[Call]:
        """The Web API calls so far, refused ones included."""
        return [call for call in self._api.calls if method in (None, call.method)]

    @property
    def _address(self) -> str:
        host, port = self._runner.addresses[0]
        return f"{host}:{port}"

    def _methods(self) -> dict[str, Method]:
        chat = ChatMethods(self.workspace, self._activity)
        conversations = ConversationMethods(self.workspace, self._activity)
        views = ViewMethods(self.workspace, self.triggers)
        return {
            "auth.test": self._identify,
            "apps.connections.open": self._offer_socket,
            "chat.postMessage": chat.post_message,
            "chat.postEphemeral": chat.post_ephemeral,
            "chat.update": chat.update,
            "conversations.history": conversations.history,
            "conversations.info": conversations.info,
            "conversations.join": conversations.join,
            "conversations.leave": conversations.leave,
            "conversations.open": conversations.open,
            "conversations.replies": conversations.replies,
            "files.getUploadURLExternal": self._offer_upload,
            "files.completeUploadExternal": self._files.complete,
            "usergroups.users.list": partial(list_users, self.workspace),
            "views.open": views.open,
            "views.publish": views.publish,
        }

    def _identify(self, arguments: Json) -> Json:
        return {
            "team": "Simulated",
            "team_id": TEAM_ID,
            "user": BOT_NAME,
            "user_id": BOT_USER,
            "bot_id": BOT_ID,
        }

    def _offer_socket(self, arguments: Json) -> Json:
        return {"url": f"ws://{self._address}/link?ticket={self.sockets.issue_ticket()}"}

    def _offer_upload(self, arguments: Json) -> Json:
        return self._files.begin(arguments, f"http://{self._address}")

"""A real gateway in a temporary folder, with simulated chats and the programs that ask it."""

import asyncio
import json
import os
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from adapters.simulators.slack.simulator import SlackSimulator
from adapters.simulators.telegram.simulator import TelegramSimulator
from gateway.app.demo.rooms import COLLEAGUE, FILES, OWNER, WORDS, MoveError, Room
from gateway.app.demo.slack_room import CHANNEL, SlackRoom
from gateway.app.demo.telegram_room import TelegramRoom
from gateway.app.loaded_config import LoadedConfig
from gateway.app.running import running
from gateway.core.context import AppContext
from gateway.model.errors import StartupError

LOOPBACK = "127.0.0.1"
_HOOK_FILE = "announce.hook.md"
_DEPLOY_FILES = ("canary.png", "release.diff")
_KEY_NAME = "ci"
_START_SECONDS = 60

Json = dict[str, Any]


class Askers:
    """`deploys` and `questions` are the gateway's rows as last read, oldest first."""

    def __init__(self, http: httpx.AsyncClient, token: str) -> None:
        self.deploys: list[Json] = []
        self.questions: list[Json] = []
        self.parents_inbox: list[str] = []
        self._http = http
        self._key = {"token": token}
        self._parent: Json = {}
        self._child: Json = {}

    async def ask_to_deploy(self, *, with_files: bool = False) -> None:
        if not is_open(self.deploys):
            files = [await self._upload(name) for name in _DEPLOY_FILES if with_files]
            body = {"kind": "approval", "expiresInMs": None, "attachments": files}
            self.deploys.append(await self._open(self._key, body | WORDS["deploy"]))

    async def ask_as_sub_agent(self) -> None:
        if not self._child:
            home = {"chat": f"{SlackRoom.name}:{CHANNEL}", "addressee": COLLEAGUE.name}
            self._parent = await self._call(self._key, "/v1/agents", {"name": "planner", **home})
            self._child = await self._call(self._parent, "/v1/agents", {"name": "scout"})
        if not is_open(self.questions):
            body = {"kind": "question", "questions": [{"question": WORDS["question"]["text"]}]}
            self.questions.append(await self._open(self._child, body))

    async def pass_on_as_parent(self) -> None:
        path = f"/v1/agents/{self._child['agentId']}/escalate"
        await self._call(self._parent, path, {"note": WORDS["question"]["note"]})

    async def refresh(self) -> None:
        for rows in (self.deploys, self.questions):
            if is_open(rows):
                rows[-1] = await self._read(rows[-1])
        if is_open(self.questions):
            inbox = await self._call(self._parent, f"/v1/agents/{self._parent['agentId']}/inbox")
            self.parents_inbox = [row["hitlId"] for row in inbox["items"]]

    async def _upload(self, name: str) -> str:
        file = {"file": (name, FILES.joinpath(name).read_bytes())}
        reply = await self._http.post("/v1/attachments", files=file, headers=_bearer(self._key))
        return str(_answer_in(reply)["attachmentId"])

    async def _open(self, asker: Json, body: Json) -> Json:
        return await self._read(await self._call(asker, "/v1/requests", body))

    async def _read(self, row: Json) -> Json:
        return await self._call(self._key, f"/v1/requests/{row['hitlId']}")

    async def _call(self, caller: Json, path: str, body: Json | None = None) -> Json:
        method = "POST" if body else "GET"
        reply = await self._http.request(method, path, json=body, headers=_bearer(caller))
        return _answer_in(reply)


def _bearer(caller: Json) -> dict[str, str]:
    return {"Authorization": f"Bearer {caller['token']}"}


def _answer_in(reply: httpx.Response) -> Json:
    answer: Json = reply.json()
    if not reply.is_success:
        raise MoveError(answer["error"]["message"])
    return answer


@dataclass(frozen=True)
class Sandbox:
    ctx: AppContext
    telegram: TelegramRoom
    slack: SlackRoom
    askers: Askers

    @property
    def rooms(self) -> tuple[Room, ...]:
        return self.telegram, self.slack

    def room(self, name: str) -> Room:
        return next(room for room in self.rooms if room.name == name)


@asynccontextmanager
async def open_sandbox() -> AsyncIterator[Sandbox]:
    async with AsyncExitStack() as stack:
        with _explaining_a_failed_write():
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="sayso-demo-")))
        telegram = TelegramRoom(await stack.enter_async_context(TelegramSimulator()))
        slack = SlackRoom(await stack.enter_async_context(SlackSimulator()))
        token = secrets.token_hex(16)
        with _explaining_a_failed_write():
            config = _write_files(folder, (telegram, slack), token)
        with _clean_environment(folder):
            loaded = LoadedConfig.load(config)
            ctx = await stack.enter_async_context(running(loaded))
        # It speaks plain HTTP, so it needs no certificates.
        http = httpx.AsyncClient(
            base_url=ctx.config.server.url, trust_env=False, verify=False, timeout=_START_SECONDS
        )
        await stack.enter_async_context(http)
        await _until_ready(http)
        yield Sandbox(ctx, telegram, slack, Askers(http, token))


def is_open(rows: list[Json]) -> bool:
    """Whether the newest still waits. An asker has one request open at a time."""
    return bool(rows) and rows[-1]["requestStatus"] == "pending"


@contextmanager
def _explaining_a_failed_write() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(
            f"The demo cannot write its temporary files: {error.strerror}. "
            "Set TMPDIR to a folder that has room, and that this user can write in."
        ) from None


def _write_files(folder: Path, rooms: tuple[Room, ...], token: str) -> Path:
    people = [
        {"name": player.name, "owner": player is OWNER}
        | {room.name: room.account_of(player) for room in rooms}
        for player in (OWNER, COLLEAGUE)
    ]
    config = {
        "server": {"host": LOOPBACK, "port": _free_port(), "drainSeconds": 1},
        "people": people,
        "bots": [room.bot_config() for room in rooms],
        "chats": {"ops": f"{SlackRoom.name}:{CHANNEL}"},
        "keys": [{"name": _KEY_NAME, "token": token}],
    }
    (folder / "brain").mkdir()
    (folder / "brain" / _HOOK_FILE).write_bytes(FILES.joinpath(_HOOK_FILE).read_bytes())
    (folder / "config.yaml").write_text(json.dumps(config, indent=2))
    return folder / "config.yaml"


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


@contextmanager
def _clean_environment(folder: Path) -> Iterator[None]:
    """A gateway reads its environment as it starts. The user's has their keys and proxies."""
    theirs = dict(os.environ)
    os.environ.clear()
    os.environ.update(HOME=str(folder), XDG_STATE_HOME=str(folder))
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(theirs)


async def _until_ready(http: httpx.AsyncClient) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while not (await http.get("/readyz")).is_success:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            return
    raise StartupError(
        f"The demo's bots did not reach their simulators within {_START_SECONDS} seconds. "
        f"Check that a firewall lets programs connect to {LOOPBACK}."
    )

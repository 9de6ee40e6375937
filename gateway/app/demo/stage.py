"""A real gateway and its adapters, wired to the simulators, in a folder that goes with them."""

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

import httpx

from adapters.simulators.slack import SlackSimulator
from adapters.simulators.telegram import TelegramSimulator
from gateway.app.demo.askers import KEY_NAME, Askers
from gateway.app.demo.cast import COLLEAGUE, OWNER
from gateway.app.demo.rooms import Room
from gateway.app.demo.slack_room import CHANNEL, SlackRoom
from gateway.app.demo.telegram_room import TelegramRoom
from gateway.app.demo.words import FILES
from gateway.app.deployment import Deployment
from gateway.app.running import running
from gateway.model.errors import StartupError
from gateway.services.core import Core

LOOPBACK = "127.0.0.1"
HOOK_FILE = "announce.hook.md"
_START_SECONDS = 60


@dataclass(frozen=True)
class Stage:
    core: Core
    telegram: TelegramRoom
    slack: SlackRoom
    askers: Askers

    @property
    def rooms(self) -> tuple[Room, ...]:
        return self.telegram, self.slack

    def room(self, name: str) -> Room:
        return next(room for room in self.rooms if room.name == name)


@asynccontextmanager
async def staged() -> AsyncIterator[Stage]:
    async with AsyncExitStack() as stack:
        with _explaining_a_failed_write():
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="sayso-demo-")))
        telegram = TelegramRoom(await stack.enter_async_context(TelegramSimulator()))
        slack = SlackRoom(await stack.enter_async_context(SlackSimulator()))
        token = secrets.token_hex(16)
        with _explaining_a_failed_write():
            config = _write_files(folder, (telegram, slack), token)
        with _apart_from_the_user(folder):
            deployment = Deployment.load(config)
            core = await stack.enter_async_context(running(deployment))
        # It speaks plain HTTP, so it needs no certificates.
        http = httpx.AsyncClient(
            base_url=core.config.server.url, trust_env=False, verify=False, timeout=_START_SECONDS
        )
        await stack.enter_async_context(http)
        await _until_ready(http)
        yield Stage(core, telegram, slack, Askers(http, token))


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
        "keys": [{"name": KEY_NAME, "token": token}],
    }
    (folder / "brain").mkdir()
    (folder / "brain" / HOOK_FILE).write_bytes(FILES.joinpath(HOOK_FILE).read_bytes())
    (folder / "config.yaml").write_text(json.dumps(config, indent=2))
    return folder / "config.yaml"


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port


@contextmanager
def _apart_from_the_user(folder: Path) -> Iterator[None]:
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

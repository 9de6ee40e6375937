"""A real gateway in a temporary folder, with simulated chats and the programs that ask it."""

import asyncio
import json
import os
import secrets
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from adapters.simulators.slack.simulator import SlackSimulator
from adapters.simulators.telegram.simulator import TelegramSimulator
from gateway.app.demo.askers import GATE, Askers, GatedAgent
from gateway.app.demo.rooms import COLLEAGUE, FILES, OWNER, Room
from gateway.app.demo.slack_room import CHANNEL, SlackRoom
from gateway.app.demo.telegram_room import TelegramRoom
from gateway.app.loaded_config import LoadedConfig
from gateway.app.running import running
from gateway.core.context import AppContext
from gateway.model.errors import StartupError

LOOPBACK = "127.0.0.1"
_HOOK_FILE = "announce.hook.md"
_LEDGER_FILE = "refunds.txt"
_KEY_NAME = "ci"
_AGENTS_KEY_NAME = "support"
_GATE_WAIT_SECONDS = 0.3  # the page stands still while the agent waits
_START_SECONDS = 60


@dataclass(frozen=True)
class Sandbox:
    ctx: AppContext
    telegram: TelegramRoom
    slack: SlackRoom
    askers: Askers
    agent: GatedAgent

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
        tokens = {name: secrets.token_hex(16) for name in (_KEY_NAME, _AGENTS_KEY_NAME)}
        with _explaining_a_failed_write():
            config = _write_files(folder, (telegram, slack), tokens)
        with _clean_environment(folder):
            loaded = LoadedConfig.load(config)
            ctx = await stack.enter_async_context(running(loaded))
        # It speaks plain HTTP, so it needs no certificates.
        http = httpx.AsyncClient(
            base_url=ctx.config.server.url, trust_env=False, verify=False, timeout=_START_SECONDS
        )
        await stack.enter_async_context(http)
        await _until_ready(http)
        agent = GatedAgent(http, tokens[_AGENTS_KEY_NAME], folder / _LEDGER_FILE)
        yield Sandbox(ctx, telegram, slack, Askers(http, tokens[_KEY_NAME]), agent)


@contextmanager
def _explaining_a_failed_write() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(
            f"The demo cannot write its temporary files: {error.strerror}. "
            "Set TMPDIR to a folder that has room, and that this user can write in."
        ) from None


def _write_files(folder: Path, rooms: tuple[Room, ...], tokens: dict[str, str]) -> Path:
    people = [
        {"name": player.name, "owner": player is OWNER}
        | {room.name: room.account_of(player) for room in rooms}
        for player in (OWNER, COLLEAGUE)
    ]
    payments = [sys.executable, "-m", "gateway.app.demo.payments", str(folder / _LEDGER_FILE)]
    config = {
        "server": {"host": LOOPBACK, "port": _free_port(), "drainSeconds": 1},
        "people": people,
        "bots": [room.bot_config() for room in rooms],
        "chats": {"ops": f"{SlackRoom.name}:{CHANNEL}"},
        "keys": [{"name": name, "token": token} for name, token in tokens.items()],
        "gates": {
            GATE: {"command": payments, "keys": [_AGENTS_KEY_NAME], "wait": _GATE_WAIT_SECONDS}
        },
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

"""One key floods a Telegram group, which keeps its real flood limit, and another asks once."""

import asyncio
import time
from contextlib import ExitStack
from pathlib import Path

import uvloop

from adapters.simulators.telegram.chats import Chat
from adapters.simulators.telegram.simulator import TelegramSimulator
from adapters.telegram.sending import GROUP
from benchmarks import servers
from benchmarks.comparison import Comparison
from benchmarks.connections import with_socket
from benchmarks.effort import Effort
from benchmarks.fairness import HOG_KEY, KEYS
from benchmarks.load import REQUEST
from benchmarks.servers import ASKING_KEY, Server

_URGENT = "Roll back now?"
_PATIENCE_SECONDS = 100


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    return uvloop.run(_measure(folder, effort))


async def _measure(folder: Path, effort: Effort) -> list[Comparison]:
    async with TelegramSimulator() as telegram:
        bot = telegram.add_bot("sayso_bot")
        group = telegram.add_group("Deploys", [bot, telegram.add_person("owner")])
        settings = {"name": "tg", "platform": "telegram", "token": bot.token}
        settings |= {"apiUrl": telegram.url, "hitlChat": str(group.id)}
        with ExitStack() as stack:
            starting = servers.sayso(folder, keys=KEYS, bots=[settings])
            sayso = await asyncio.to_thread(stack.enter_context, starting)
            seconds = await _urgent_card_seconds(sayso, group, effort)
            await asyncio.to_thread(stack.close)
    measure = f"{effort.flood:,} cards from one key: another's is posted after, s"
    return [
        Comparison(measure, [2 * GROUP.interval], [seconds], at_most=1, beside="two sends"),
        Comparison(
            "and messages in the chat", [effort.flood], [len(group.messages)], beside="asked"
        ),
    ]


async def _urgent_card_seconds(sayso: Server, group: Chat, effort: Effort) -> float:
    numbers = iter(range(effort.flood))

    async def open_some() -> None:
        async with with_socket(sayso, HOG_KEY) as hog:
            for _ in numbers:
                await hog.call("POST", "/v1/requests", REQUEST)

    await asyncio.gather(*(open_some() for _ in range(effort.clients)))
    async with with_socket(sayso, ASKING_KEY) as other, asyncio.timeout(_PATIENCE_SECONDS):
        started = time.perf_counter()
        await other.call("POST", "/v1/requests", {**REQUEST, "title": _URGENT})
        while not any(_URGENT in it.text.plain for it in group.messages):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return time.perf_counter() - started

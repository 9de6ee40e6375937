"""What a request costs at each limit, beside one a tenth of its size, and far above the limit.

The cost is the server's processor time for a request's whole life: it is opened, drawn on a
Telegram card and on its inbox page, and answered. The server runs under a cap on its memory.
"""

import asyncio
import json
import re
import resource
import subprocess
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

import httpx
import uvloop

from adapters.simulators.telegram.simulator import TelegramSimulator
from benchmarks import servers
from benchmarks.comparison import Comparison, in_turns
from benchmarks.effort import Effort
from benchmarks.limit_shapes import SHAPES, Json, Shape
from benchmarks.servers import ASKING_KEY, PERSON_KEY, SAYSO, Server

_MIB = 1024 * 1024
_MEMORY_CAP = 512 * _MIB
_PATIENCE_SECONDS = 60
_ABOUT_TEN = 12
_FAR_ABOVE = 20  # times the limit, or as much of that as a body can hold
_ASKER = {"Authorization": f"Bearer {ASKING_KEY}"}
_OWNER = {"Authorization": f"Bearer {PERSON_KEY}"}


class _Trial:
    def __init__(
        self, server: Server, http: httpx.AsyncClient, new_chat: Callable[[], str]
    ) -> None:
        self._server = server
        self._http = http
        self._new_chat = new_chat

    async def compare(self, shape: Shape, rounds: int) -> list[Comparison]:
        await self._live(shape, shape.limit // 10)  # to warm up
        costs: dict[int, list[float]] = {shape.limit // 10: [], shape.limit: []}
        for size in in_turns(list(costs), rounds):
            costs[size].append(await self._cpu_ms(partial(self._live, shape, size)))
        small, large = costs.values()
        name = f"{shape.name} at {shape.limit:,}, CPU ms"
        rows = [Comparison(name, small, large, at_most=_ABOUT_TEN, beside="a tenth of it")]
        if far_above := _far_above(shape):
            refusals = [
                await self._cpu_ms(partial(self._refuse, *far_above)) for _ in range(rounds)
            ]
            name = f"{shape.name}, refused far above, CPU ms"
            rows.append(
                Comparison(name, large, refusals, at_most=_ABOUT_TEN, beside="at the limit")
            )
        return rows

    async def _cpu_ms(self, work: Callable[[], Awaitable[None]]) -> float:
        before = self._server.cpu_seconds_with_workers()
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await work()
        return 1000 * (self._server.cpu_seconds_with_workers() - before)

    async def _live(self, shape: Shape, size: int) -> None:
        ask = shape.ask(size)
        if shape.revises:
            ask["supersedes"] = await self._open(shape.revises(size))
        path = f"/requests/{await self._open({**ask, 'chat': self._new_chat()})}"
        await self._all_sent()
        _checked(await self._http.get(path))
        _checked(
            await self._http.post(f"/v1{path}/answer", json=shape.answer(size), headers=_OWNER)
        )
        await self._all_sent()

    async def _refuse(self, ask: Json, answer: Json) -> None:
        reply = await self._http.post("/v1/requests", json=ask, headers=_ASKER)
        if reply.is_success:
            path = f"/v1/requests/{reply.json()['hitlId']}/answer"
            reply = await self._http.post(path, json=answer, headers=_OWNER)
        if reply.status_code != 422:
            raise RuntimeError(f"It was not refused: {reply.text[:300]}")

    async def _open(self, ask: Json) -> str:
        reply = _checked(await self._http.post("/v1/requests", json=ask, headers=_ASKER))
        return str(reply.json()["hitlId"])

    async def _all_sent(self) -> None:
        """Until the server is at rest. Asking it would add to its cost."""
        while True:
            before = self._server.cpu_seconds_with_workers()
            await asyncio.sleep(0.1)
            if self._server.cpu_seconds_with_workers() - before < 0.0005:
                return


def _far_above(shape: Shape) -> tuple[Json, Json] | None:
    """None if the body's own limit is nearly reached at this one."""
    at_limit = max(len(json.dumps(make(shape.limit))) for make in (shape.ask, shape.answer))
    size = shape.limit * min(_FAR_ABOVE, _MIB * 9 // 10 // at_limit)
    return (shape.ask(size), shape.answer(size)) if size > shape.limit else None


def _checked(reply: httpx.Response) -> httpx.Response:
    if not reply.is_success:
        raise RuntimeError(f"{reply.url.path} was refused: {reply.text[:300]}")
    return reply


@asynccontextmanager
async def _signed_in(server: Server, folder: Path) -> AsyncIterator[httpx.AsyncClient]:
    command = [SAYSO, "login", "--config", str(folder / "config.yaml")]
    printed = await asyncio.to_thread(subprocess.check_output, command, stderr=subprocess.DEVNULL)
    link = printed.decode().strip()
    async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=None) as http:
        (csrf,) = re.findall(r'name="csrf" value="(\w+)"', (await http.get(link)).text)
        await http.post(link, data={"csrf": csrf})
        yield http


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    return uvloop.run(_measure(folder, effort))


async def _measure(folder: Path, effort: Effort) -> list[Comparison]:
    async with TelegramSimulator() as telegram:
        bot, owner = telegram.add_bot("sayso_bot"), telegram.add_person("owner")
        starting = servers.sayso(
            folder,
            people=[{"name": "owner", "owner": True, "telegram": str(owner.user.id)}],
            bots=[
                {"name": "tg", "platform": "telegram", "token": bot.token, "apiUrl": telegram.url}
            ],
        )

        def new_chat() -> str:
            """One group takes few cards a minute."""
            return f"tg:{telegram.add_group('Deploys', [bot, owner]).id}"

        with ExitStack() as stack:
            # On a thread, because the gateway is not ready until the simulator has answered it.
            server = await asyncio.to_thread(stack.enter_context, starting)
            resource.prlimit(server.pid, resource.RLIMIT_DATA, (_MEMORY_CAP, _MEMORY_CAP))
            async with _signed_in(server, folder) as http:
                trial = _Trial(server, http, new_chat)
                rows = [row for it in SHAPES for row in await trial.compare(it, effort.rounds)]
            await asyncio.to_thread(stack.close)
    return rows

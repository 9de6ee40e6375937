"""One storm, from the first start to the audit."""

import asyncio
import time
from collections import Counter
from contextlib import AsyncExitStack
from itertools import count

import aiohttp
from aiohttp.test_utils import TestServer

from tests.faults.storm.audit import Audit, Promise
from tests.faults.storm.bank import Bank
from tests.faults.storm.calls import GateCall
from tests.faults.storm.chats import Slack, Telegram
from tests.faults.storm.fleet import Fleet
from tests.faults.storm.listeners import EventStream, HookTarget
from tests.faults.storm.report import Report
from tests.faults.storm.stories import Story
from tests.faults.storm.troubles import Troubles
from tests.faults.storm.waiting import until
from tests.support.gateway import Gateway


async def run_storm(plan, folder, postgres=None, progress=lambda storm: None):
    """`postgres` is a running server that the storm may crash. Without one, it is on SQLite."""
    began = time.monotonic()
    async with AsyncExitStack() as stack:
        storm = Storm(plan, folder, postgres)
        await storm.set_up(stack)
        audit = Audit(storm)
        try:
            async with asyncio.TaskGroup() as storm.tasks:
                await storm.start()
                await storm.play_requests(progress)
                await audit.run()
                storm.end()
        except* AssertionError as stuck:
            audit.broken[Promise.GOES_ON] += map(str, stuck.exceptions)
    seconds = time.monotonic() - began
    return Report(plan, storm.troubles.faults, storm.tally, audit.counts, audit.broken, seconds)


class Storm:
    def __init__(self, plan, folder, postgres):
        self.plan = plan
        self.folder = folder
        self.postgres = postgres
        self.database = postgres.new_database() if postgres else ""
        self.chats = {
            "polled": Telegram("polled", "polling"),
            "hooked": Telegram("hooked", "webhook"),
            "hooked-too": Telegram("hooked-too", "webhook"),
            "slack": Slack("slack"),
        }
        self.target = HookTarget()
        self.bank = Bank()
        self.stories = []
        self.tally = Counter()
        self.tasks = self.fleet = self.stream = self.troubles = self.parent = self.child = None
        self._extra_numbers = count(plan.requests)
        self._agents = {}  # by their chats
        self._playing = set()
        self._background = set()

    async def set_up(self, stack):
        for chat in self.chats.values():
            await chat.driver.start()
            stack.push_async_callback(chat.driver.stop)
        unlimited = aiohttp.TCPConnector(limit=0)
        http = aiohttp.ClientSession(connector=unlimited, timeout=aiohttp.ClientTimeout())
        await stack.enter_async_context(http)

        gateway = Gateway(self.folder, [chat.driver for chat in self.chats.values()], self.database)
        stack.push_async_callback(gateway.close)
        addresses = [address for chat in self.chats.values() for address in chat.addresses]
        gateway.config["chats"] = {f"team{n}": address for n, address in enumerate(addresses)}
        for outsider in (self.target, self.bank):
            server = await stack.enter_async_context(TestServer(outsider.app, host="127.0.0.1"))
            outsider.configure(gateway, f"http://127.0.0.1:{server.port}")
        self.fleet = Fleet(gateway, self.plan, http)
        self.stream = EventStream(self.fleet)
        self.troubles = Troubles(self)

    async def start(self):
        for replica in self.fleet.replicas:
            self.in_background(replica.keep_running(self.fleet.http))
        await self.fleet.serving()
        self.parent = await self._register("planner", by="ci")
        self.child = await self._register("coder", by=self.parent)
        self.in_background(self.stream.follow())
        await until(lambda: self.stream.last_id, "the event stream to open")

    async def agent_in(self, chat):
        """A call's card goes to its agent's chat."""
        if chat not in self._agents:
            self._agents[chat] = await self._register("payer", by="ci", chat=chat)
        return self._agents[chat]

    async def _register(self, name, by, **fields):
        return (await self.fleet.call("POST", "/v1/agents", {"name": name, **fields}, by=by)).body

    async def play_requests(self, progress):
        """Faults are tied to requests, not to the clock, so a slow machine makes as many."""
        marks, latest = self.plan.faults_by_request(self.troubles.faults), {}
        for number in range(self.plan.requests):
            while len(self._playing) >= self.plan.at_once:
                await asyncio.wait(self._playing, return_when=asyncio.FIRST_COMPLETED)
            self.begin(self.plan.script(number), number)
            for fault in marks[number]:
                if fault in latest:
                    await latest[fault]
                latest[fault] = self.tasks.create_task(self.troubles.make(fault))
            progress(self)
        await asyncio.gather(*latest.values())
        while self._playing:
            await asyncio.wait(self._playing)
        await self.troubles.all_at_once()

    def end(self):
        for task in self._background:
            task.cancel()

    def new_story(self, script, number=None):
        kind = GateCall if script.kind == "call" else Story
        story = kind(self, next(self._extra_numbers) if number is None else number, script)
        self.stories.append(story)
        return story

    def begin(self, script, number=None):
        story = self.new_story(script, number)
        self._keep(self._playing, story.play())
        return story

    def in_background(self, work):
        return self._keep(self._background, work)

    def _keep(self, tasks, work):
        task = self.tasks.create_task(work)
        tasks.add(task)
        task.add_done_callback(tasks.discard)
        return task

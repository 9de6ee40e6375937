"""The faults. Each lasts until the gateway has run into it, and only then is it counted."""

import asyncio
from contextlib import suppress

import psycopg

from tests.faults.storm.plan import BOTS, Fault, Script, Way
from tests.faults.storm.waiting import until

_WITHDRAWN = Script(bot="polled", ways=(Way.CANCEL,))


class Troubles:
    def __init__(self, storm):
        self._storm = storm
        self._fleet = storm.fleet
        self._postgres = storm.postgres
        self._draws = {fault: storm.plan.chance(fault) for fault in Fault}
        self._doomed = []
        # Held while a gateway must stay alive to meet a failing database.
        self._killing = asyncio.Lock()
        self._database = asyncio.Lock()
        self._by_fault = {
            Fault.KILL: self._kill,
            Fault.MID_CALL: self._kill_in_mid_call,
            Fault.TELEGRAM_OUT: self._take_telegram_away,
            Fault.SLACK_OUT: self._take_slack_away,
            Fault.HOOKS_OUT: self._take_hooks_away,
            Fault.LOST_RESPONSE: self._lose_responses,
            Fault.DISK_FULL: self._fill_postgres_disk if self._postgres else self._fill_sqlite_disk,
            Fault.REPEATED: self._repeat,
            Fault.OVERTAKEN: self._reorder,
        }
        if self._postgres:
            self._by_fault[Fault.POSTGRES_OUT] = self._crash_postgres

    @property
    def faults(self):
        return list(self._by_fault)

    async def make(self, fault):
        await self._by_fault[fault](self._draws[fault])

    async def all_at_once(self):
        """An answer is given while nothing can be told of it, and then every gateway is killed."""
        story = self._storm.new_story(Script(ways=(Way.API,), more_hooks=True))
        await story.ask()
        await story.card()
        await self._fleet.serving()
        for chat in self._storm.chats.values():
            chat.faults.outage = True
        self._storm.target.outage = True
        await story.answer()
        for replica in self._fleet.replicas:
            replica.kill()
            self._storm.tally[Fault.KILL] += 1
        for chat in self._storm.chats.values():
            chat.faults.outage = False
        self._storm.target.outage = False

    async def _kill(self, draw):
        """Each replica has its turn in every round, so whichever leads the bots is soon hit."""
        self._doomed = self._doomed or draw.sample(self._fleet.replicas, len(self._fleet.replicas))
        replica = self._doomed.pop()
        async with self._killing:
            await until(lambda: replica.serving, "a gateway to kill")
            await asyncio.sleep(draw.uniform(0, 0.4))
            replica.kill()
        self._storm.tally[Fault.KILL] += 1

    async def _kill_in_mid_call(self, draw):
        call = await until(lambda: self._stall_a_tool(draw), "a tool to be running")
        replica = self._fleet.replicas[call.runs[-1].replica]
        async with self._killing:
            await until(lambda: replica.serving, "the gateway that runs the tool")
            replica.kill()
        call.may_finish.set()
        self._storm.tally[Fault.MID_CALL] += 1

    async def _stall_a_tool(self, draw):
        """None if another fault came between the call's claim and its tool."""
        call = self._storm.begin(Script("call", draw.choice(BOTS), (Way.API,), stalls=True))

        def is_running():
            return any(run.had_approval for run in call.runs)

        await until(lambda: is_running() or call.outcome, "an approved call to reach its tool")
        return call if is_running() else None

    async def _take_telegram_away(self, draw):
        await self._take_chats_away(("polled", "hooked", "hooked-too"), draw)
        self._storm.tally[Fault.TELEGRAM_OUT] += 1

    async def _take_slack_away(self, draw):
        await self._take_chats_away(("slack",), draw)
        self._storm.tally[Fault.SLACK_OUT] += 1

    async def _take_chats_away(self, bots, draw):
        chats = [self._storm.chats[bot] for bot in bots]
        for chat in chats:
            chat.outage(True)
        await self._provoke(Script(bot=bots[0]), chats[0].failed_posts)
        await self._linger(draw)
        for chat in chats:
            chat.outage(False)

    async def _take_hooks_away(self, draw):
        target = self._storm.target
        target.outage = True
        await self._provoke(_WITHDRAWN, lambda: target.failed_calls)
        await self._linger(draw)
        target.outage = False
        self._storm.tally[Fault.HOOKS_OUT] += 1

    async def _lose_responses(self, draw):
        target = self._storm.target

        async def lose_a_post(bot):
            chat = self._storm.chats[bot]
            chat.driver.lose_next_post_response()
            await self._provoke(Script(bot=bot), lambda: chat.faults.spent)

        target.responses_to_lose += 1
        await asyncio.gather(*map(lose_a_post, BOTS))
        await until(lambda: not target.responses_to_lose, "a hook's response to be lost")
        self._storm.tally[Fault.LOST_RESPONSE] += len(BOTS) + 1

    async def _repeat(self, draw):
        scripts = [Script("steps", bot, (Way.REPLY,), repeated=True) for bot in BOTS]
        for script in scripts:
            self._storm.begin(script)

    async def _reorder(self, draw):
        for bot in ("hooked", "slack"):
            self._storm.begin(Script(bot=bot, overtaken=True))

    async def _crash_postgres(self, draw):
        async with self._database:
            async with self._killing:
                await self._fleet.serving()
                await asyncio.to_thread(self._postgres.stop)
                await self._provoke(_WITHDRAWN, lambda: self._fleet.unavailable)
            await self._linger(draw)
            await asyncio.to_thread(self._postgres.start)
        self._storm.tally[Fault.POSTGRES_OUT] += 1

    async def _fill_sqlite_disk(self, draw):
        """The limit starts in the middle of the write-ahead log, so that a write is torn."""
        (replica,) = self._fleet.replicas
        async with self._killing:
            await self._fleet.serving()
            (log,) = self._storm.folder.glob("data/*-wal")
            replica.limit_file_size(draw.randrange(log.stat().st_size + 1))
            await asyncio.sleep(0.2)
            replica.limit_file_size(0)
            await self._provoke(_WITHDRAWN, lambda: self._fleet.unavailable)
        await self._linger(draw)
        replica.limit_file_size(None)
        self._storm.tally[Fault.DISK_FULL] += 1

    async def _fill_postgres_disk(self, draw):
        """As on a full disk, a commit that cannot be written makes the server restart itself."""

        def limit(most):
            with suppress(psycopg.OperationalError):
                self._postgres.limit_file_size(most)
                return True
            return False

        def failed_writes():
            return self._postgres.log().count("File too large")

        async with self._database:
            before = failed_writes()
            room_to_say_so = len(self._postgres.log()) + 50_000
            while failed_writes() == before:
                await asyncio.to_thread(limit, room_to_say_so)
                await self._storm.new_story(_WITHDRAWN).play()
            await until(lambda: asyncio.to_thread(limit, None), "PostgreSQL to recover")
        self._storm.tally[Fault.DISK_FULL] += 1

    async def _provoke(self, script, failures):
        """Begin a request that needs what is broken, and wait for one more failure."""
        before = failures()
        self._storm.begin(script)
        await until(lambda: failures() > before, f"the gateway to run into a fault with {script}")

    async def _linger(self, draw):
        await asyncio.sleep(draw.uniform(0, self._storm.plan.longest_outage))

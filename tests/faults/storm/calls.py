"""One call at the gate, which its agent sends again and again until it has an outcome."""

import asyncio
import re
from enum import StrEnum

from tests.faults.storm.bank import GATE
from tests.faults.storm.chats import title_of
from tests.faults.storm.stories import Story
from tests.faults.storm.waiting import until

_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
_REQUEST_ID = re.compile(r"hitl_[0-9a-f]+")
_NO_OUTCOME_YET = re.compile(r"send the same\s+call again|try again", re.IGNORECASE)
_LONGEST_RUN = 0.3  # seconds


class Told(StrEnum):
    RESULT = "Paid for"
    NOT_CALLED = "The tool was not called"
    UNKNOWN = "The outcome is unknown"


class GateCall(Story):
    def __init__(self, storm, number, script):
        super().__init__(storm, number, script)
        self.job = title_of(number)  # on the card, this argument stands in for a title
        self.seconds_to_run = self._draw.uniform(0, _LONGEST_RUN)
        self.may_finish = asyncio.Event()  # for a tool that stalls
        self.outcome = None  # as its agent was told
        self._agent = None
        storm.bank.calls[self.job] = self

    @property
    def runs(self):
        return self._storm.bank.runs[self.job]

    async def play(self):
        await self.ask()
        await asyncio.gather(self.answer(), until(self._has_outcome, f"the outcome of {self.id}"))

    async def ask(self):
        """It is sent twice at once, to two replicas if there are, and must open one request."""
        chat = self._draw.choice(self._storm.chats[self.script.bot].addresses)
        self._agent = await self._storm.agent_in(chat)
        tries = (until(self._request_id, f"a request for {self.job}") for _ in range(2))
        self.id, other = await asyncio.gather(*tries)
        if other != self.id:
            self.surprises.append(f"the same call also opened {other}")

    def _choices(self):
        approve, deny = super()._choices()
        return [approve, approve if self.script.stalls else deny]

    async def _request_id(self):
        found = _REQUEST_ID.search(await self._try())
        return found and found[0]

    async def _has_outcome(self):
        said = await self._try()
        self.outcome = next((told for told in Told if said.startswith(told)), None)
        if self.outcome is Told.RESULT and not said.endswith(self.job):
            self.surprises.append(f"its agent got another call's result: {said}")
        if not (self.outcome or _NO_OUTCOME_YET.search(said)):
            self.surprises.append(f"its agent was told: {said}")
        return self.outcome

    async def _try(self):
        params = {"name": "pay", "arguments": {"job": self.job}}
        message = {"jsonrpc": "2.0", "id": self.number, "method": "tools/call", "params": params}
        call = self._storm.fleet.call
        answer = await call("POST", f"/mcp/{GATE}", message, by=self._agent, headers=_HEADERS)
        assert "result" in answer.body, answer
        return answer.body["result"]["content"][0]["text"]

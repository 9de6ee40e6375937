"""Those who hear of each request: hooks, a callback and an event stream."""

import asyncio
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from tests.faults.storm.fleet import CUT_OFF
from tests.support.gateway import token_of
from tests.support.hooks import add_hook

MORE_HOOKS_TAG = "more"
_SECRET = "whsec_" + "c2F5c28t" * 5
# Every kill in the middle of a fire costs it an attempt.
_ATTEMPTS = 20


@dataclass(frozen=True)
class Fire:
    delivery_id: str
    decision: str | None


class HookTarget:
    """A server for webhooks, and a folder in which a command leaves a mark each time it runs."""

    def __init__(self):
        self.outage = False
        self.responses_to_lose = 0
        self.failed_calls = 0
        self.app = web.Application()
        self.app.router.add_post("/{name}", self._take)
        self._calls = defaultdict(list)
        self._marks = None

    def configure(self, gateway, url):
        self._marks = gateway.folder / "marks"
        self._marks.mkdir()
        names = ("responded", "requested", "callback")
        webhooks = {name: {"url": f"{url}/{name}", "secret": _SECRET} for name in names}
        gateway.config["webhooks"] = webhooks
        some = {"filter": {"tags": MORE_HOOKS_TAG}, "attempts": _ATTEMPTS}
        add_hook(gateway, "responded", webhook="responded", attempts=_ATTEMPTS)
        add_hook(gateway, "requested", webhook="requested", event="hitl:requested", **some)
        mark = 'mkdir "marks/$(cat) $SAYSO_DELIVERY_ID $$"'
        add_hook(gateway, "command", "{{hitlId}} {{decision}}", sh=mark, **some)

    def fires(self):
        """By the hook's name and the request's id."""
        fires = defaultdict(list, self._calls)
        for mark in self._marks.iterdir():
            request_id, decision, delivery_id, _ = mark.name.split()
            fires["command", request_id].append(Fire(delivery_id, decision))
        return fires

    async def _take(self, request):
        if self.outage:
            return self._hang_up(request)
        try:
            body = await request.json()
        except ConnectionError:  # its caller was killed
            return web.Response(status=400)
        event = body.get("event", body)
        fire = Fire(request.headers["webhook-id"], event.get("decision"))
        self._calls[request.match_info["name"], event["hitlId"]].append(fire)
        if self.responses_to_lose:
            self.responses_to_lose -= 1
            return self._hang_up(request)
        return web.Response()

    def _hang_up(self, request):
        self.failed_calls += 1
        if request.transport:
            request.transport.abort()
        return web.Response(status=503)


class EventStream:
    """One reader of `/v1/events`, who resumes on any replica whenever the stream is cut."""

    def __init__(self, fleet):
        self.events = defaultdict(list)  # each name and decision, by the request's id
        self.last_id = None
        self._fleet = fleet

    async def follow(self):
        while True:
            headers = {"Authorization": f"Bearer {token_of('ada')}"}
            if self.last_id:
                headers["Last-Event-ID"] = self.last_id
            url = f"{await self._fleet.next_url()}/v1/events"
            with suppress(*CUT_OFF):
                async with self._fleet.http.get(url, headers=headers) as response:
                    await self._read(response.content)
            await asyncio.sleep(0.1)

    async def _read(self, lines):
        fields = {}
        async for line in lines:
            if line != b"\n":
                name, _, value = line.decode().rstrip("\n").partition(": ")
                fields[name] = value
                continue
            if "data" in fields:
                body = json.loads(fields["data"])
                self.events[body["hitlId"]].append((fields["event"], body.get("decision")))
            self.last_id, fields = fields.get("id", self.last_id), {}

"""The programs that ask: a deploy script, an agent and its sub-agent. They use the HTTP API."""

from typing import Any

import httpx

from gateway.app.demo.cast import COLLEAGUE
from gateway.app.demo.rooms import CannotError
from gateway.app.demo.slack_room import CHANNEL, SlackRoom
from gateway.app.demo.words import WORDS

Json = dict[str, Any]

KEY_NAME = "ci"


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

    async def ask_to_deploy(self) -> None:
        if not is_open(self.deploys):
            body = {"kind": "approval", "expiresInMs": None, **WORDS["deploy"]}
            self.deploys.append(await self._open(self._key, body))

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

    async def _open(self, asker: Json, body: Json) -> Json:
        return await self._read(await self._call(asker, "/v1/requests", body))

    async def _read(self, row: Json) -> Json:
        return await self._call(self._key, f"/v1/requests/{row['hitlId']}")

    async def _call(self, caller: Json, path: str, body: Json | None = None) -> Json:
        headers = {"Authorization": f"Bearer {caller['token']}"}
        reply = await self._http.request(
            "POST" if body else "GET", path, json=body, headers=headers
        )
        answer: Json = reply.json()
        if not reply.is_success:
            raise CannotError(answer["error"]["message"])
        return answer


def is_open(rows: list[Json]) -> bool:
    """Whether the newest still waits. An asker has one request open at a time."""
    return bool(rows) and rows[-1]["requestStatus"] == "pending"

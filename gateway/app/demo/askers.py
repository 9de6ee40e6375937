"""The demo's programs. They reach the gateway over HTTP, as any other would."""

from pathlib import Path
from typing import Any

import httpx

from gateway.app.demo.rooms import COLLEAGUE, FILES, WORDS, MoveError
from gateway.app.demo.slack_room import CHANNEL, SlackRoom
from sayso import InvalidReceiptError, verify_receipt
from sayso.fields import CallFields

GATE = "payments"
_DEPLOY_FILES = ("canary.png", "release.diff")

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


class GatedAgent:
    """It has a key for the gate, and no way to the payments server but that."""

    def __init__(self, http: httpx.AsyncClient, token: str, ledger: Path) -> None:
        self.refunds: list[Json] = []  # the gateway's rows, as for the other askers
        self.told = ""  # what became of its newest call, once it knows
        self.checks: list[tuple[str, str]] = []  # each amount that a receipt was checked for
        self._http = http
        self._headers = _bearer({"token": token}) | {"Accept": "application/json"}
        self._ledger = ledger

    @property
    def paid(self) -> list[str]:
        """What the payments server itself has noted."""
        return self._ledger.read_text().splitlines() if self._ledger.exists() else []

    async def call_refund(self) -> None:
        if self.refunds and not self.told:
            return
        await self._send("tools/list", {})  # which waits for the server to start
        result = await self._send("tools/call", WORDS["refund"])
        waiting = (await self._get("/v1/requests?status=pending"))["items"]
        if not waiting:
            raise MoveError(result["content"][0]["text"])
        self.refunds.append(waiting[0])
        self.told = ""

    async def refresh(self) -> None:
        """Once people have decided, it sends the same call again, as the gate told it to."""
        if not self.refunds or self.told:
            return
        path = f"/v1/requests/{self.refunds[-1]['hitlId']}"
        self.refunds[-1] = await self._get(path)
        if is_open(self.refunds):
            return
        result = await self._send("tools/call", WORDS["refund"])
        row = self.refunds[-1] = await self._get(path)
        has_failed = row["result"] and not row["result"]["ok"]
        if has_failed or not (result["isError"] and row["approved"]):
            self.told = result["content"][0]["text"]

    async def check_receipt(self) -> None:
        """As an auditor would: for the call that was approved, and for ten times as much."""
        row = next((row for row in self.refunds if row["result"]), None)
        if row is None:
            raise MoveError("No refund has run yet, so there is no receipt.")
        receipt = (await self._get(f"/v1/requests/{row['hitlId']}/receipt"))["receipt"]
        keys = await self._get("/.well-known/jwks.json")
        name, arguments = row["payload"]["call"]["name"], row["payload"]["call"]["arguments"]
        self.checks = []
        for eur in (arguments["eur"], 10 * arguments["eur"]):
            call: CallFields = {"name": name, "arguments": arguments | {"eur": eur}}
            try:
                found = verify_receipt(receipt, keys, call=call, audience=f"gate:{GATE}")
                verdict = f"Genuine: {found.approvers[0].name} approved exactly this."
            except InvalidReceiptError as error:
                verdict = str(error)
            self.checks.append((f"The receipt, for {eur} EUR", verdict))

    async def _send(self, method: str, params: Json) -> Json:
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = await self._http.post(f"/mcp/{GATE}", json=message, headers=self._headers)
        answer = _answer_in(reply)
        if "error" in answer:
            raise MoveError(answer["error"]["message"])
        result: Json = answer["result"]
        return result

    async def _get(self, path: str) -> Json:
        return _answer_in(await self._http.get(path, headers=self._headers))


def is_open(rows: list[Json]) -> bool:
    """Whether the newest still waits. An asker has one request open at a time."""
    return bool(rows) and rows[-1]["requestStatus"] == "pending"


def _bearer(caller: Json) -> dict[str, str]:
    return {"Authorization": f"Bearer {caller['token']}"}


def _answer_in(reply: httpx.Response) -> Json:
    answer: Json = reply.json()
    if not reply.is_success:
        raise MoveError(answer["error"]["message"])
    return answer

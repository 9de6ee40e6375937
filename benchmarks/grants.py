"""A grant check beside creating a request."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import httpx
import uvloop

from benchmarks import servers
from benchmarks.comparison import Comparison, in_turns
from benchmarks.effort import Effort
from benchmarks.load import REQUEST
from benchmarks.servers import ASKING_KEY, PERSON_KEY, Server
from gateway.app.loaded_config import LoadedConfig
from gateway.features.grants.sql import Grants
from gateway.infra.db.opening import open_store
from gateway.model import clock
from gateway.model.grants import Change, Grant

CAPABILITY = "email:send"
_BATCH = 5000


@dataclass
class Call:
    name: str
    path: str
    token: str
    body: dict[str, Any]
    allowed: bool | None = None
    latency_ms: list[float] = field(default_factory=list)

    async def measure(self, http: httpx.AsyncClient, count: int) -> None:
        headers = {"Authorization": f"Bearer {self.token}"}
        for _ in range(count):
            started = time.perf_counter()
            response = await http.post(self.path, json=self.body, headers=headers)
            self.latency_ms.append(1000 * (time.perf_counter() - started))
            if response.raise_for_status().json().get("allowed") is not self.allowed:
                raise RuntimeError(f"{self.name} gave {response.text}")


def stored_grants(subject: str, count: int) -> Iterator[Grant]:
    """Half are the checking agent's own, for the checked capability, and most of those expired."""
    now = clock.now()
    given = (Change(what="given", at=now, by="owner"),)
    for number in range(count):
        own = number % 2 == 0
        expired = own and number % 10 != 0
        yield Grant(
            id=f"grant_{number:020}",
            subject=subject if own else f"agent:agt_{number:020}",
            key="asker",
            capabilities=(CAPABILITY,),
            expires_at=now + timedelta(days=-1 if expired else 1),
            history=given,
        )


async def fill(folder: Path, grants: Iterator[Grant]) -> None:
    store = open_store(LoadedConfig.load(folder / "config.yaml").config, serving=False)
    try:
        while batch := list(islice(grants, _BATCH)):
            await store.write(lambda db: Grants(db).add(*batch))
    finally:
        store.close()


async def post(http: httpx.AsyncClient, path: str, token: str, **body: object) -> Any:
    response = await http.post(path, json=body, headers={"Authorization": f"Bearer {token}"})
    return response.raise_for_status().json()


async def measure(
    http: httpx.AsyncClient, token: str, stored: int, effort: Effort
) -> list[Comparison]:
    create = Call("create", "/v1/requests", ASKING_KEY, REQUEST)
    checks = [
        Call("check that spends", "/v1/grants/check", token, {"capability": CAPABILITY}, True),
        Call("check that misses", "/v1/grants/check", token, {"capability": "crm:write"}, False),
    ]
    for call in in_turns([create, *checks], effort.rounds):
        await call.measure(http, effort.calls)
    return [
        Comparison(
            f"grant {check.name}, {stored:,} stored, ms",
            create.latency_ms,
            check.latency_ms,
            at_most=1,
            beside="a create",
        )
        for check in checks
    ]


async def run(server: Server, folder: Path, effort: Effort) -> list[Comparison]:
    comparisons = []
    async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=60) as http:
        agent = await post(http, "/v1/agents", ASKING_KEY, name="Mailer", sessionId="s", runId="r")
        subject = f"agent:{agent['agentId']}"
        terms = {"subject": subject, "capabilities": [CAPABILITY], "lifeHours": 1}
        await post(http, "/v1/grants", PERSON_KEY, **terms)
        for more in (0, effort.grants):
            await fill(folder, stored_grants(subject, more))
            comparisons += await measure(http, agent["token"], more + 1, effort)
    return comparisons


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    with servers.sayso(folder) as server:
        return uvloop.run(run(server, folder, effort))

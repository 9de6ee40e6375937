"""Measure a grant check beside creating a request, and exit 1 if the check is the dearer."""

import argparse
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import uvloop

from benchmarks import options, servers
from benchmarks.comparison import Comparison
from benchmarks.load import REQUEST
from benchmarks.servers import ASKING_KEY, PERSON_KEY, Server
from gateway.app.deployment import Deployment
from gateway.model import clock
from gateway.model.grants import Change, Grant
from gateway.store.opening import open_store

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
    cpu_ms: list[float] = field(default_factory=list)

    async def measure(self, http: httpx.AsyncClient, server: Server, count: int) -> None:
        headers = {"Authorization": f"Bearer {self.token}"}
        cpu_before, times = server.cpu_seconds(), []
        for _ in range(count):
            started = time.perf_counter()
            response = await http.post(self.path, json=self.body, headers=headers)
            times.append(1000 * (time.perf_counter() - started))
            if response.raise_for_status().json().get("allowed") is not self.allowed:
                raise RuntimeError(f"{self.name} gave {response.text}")
        self.latency_ms.append(median(times))
        self.cpu_ms.append(1000 * (server.cpu_seconds() - cpu_before) / count)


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
    store = open_store(Deployment.load(folder / "config.yaml").config, serving=False)
    try:
        while batch := list(islice(grants, _BATCH)):
            await store.write(lambda tx: tx.grants.add(*batch))
    finally:
        store.close()


async def post(http: httpx.AsyncClient, path: str, token: str, **body: object) -> Any:
    response = await http.post(path, json=body, headers={"Authorization": f"Bearer {token}"})
    return response.raise_for_status().json()


async def compare(
    http: httpx.AsyncClient, server: Server, token: str, args: argparse.Namespace
) -> list[Comparison]:
    create = Call("create", "/v1/requests", ASKING_KEY, REQUEST)
    checks = [
        Call("check that spends", "/v1/grants/check", token, {"capability": CAPABILITY}, True),
        Call("check that misses", "/v1/grants/check", token, {"capability": "crm:write"}, False),
    ]
    calls = [create, *checks]
    for number in range(args.rounds):
        for call in calls if number % 2 else reversed(calls):
            await call.measure(http, server, args.calls)
    comparisons = [
        Comparison(f"{check.name}, ms", create.latency_ms, check.latency_ms, at_most=1)
        for check in checks
    ]
    if all(create.cpu_ms):
        comparisons += [
            Comparison(f"{check.name}, server CPU ms", create.cpu_ms, check.cpu_ms)
            for check in checks
        ]
    return comparisons


async def run(server: Server, folder: Path, args: argparse.Namespace) -> bool:
    holds = True
    async with httpx.AsyncClient(base_url=server.url, trust_env=False, timeout=60) as http:
        agent = await post(http, "/v1/agents", ASKING_KEY, name="Mailer", sessionId="s", runId="r")
        subject = f"agent:{agent['agentId']}"
        terms = {"subject": subject, "capabilities": [CAPABILITY], "lifeHours": 1}
        await post(http, "/v1/grants", PERSON_KEY, **terms)
        for more in (0, args.grants):
            await fill(folder, stored_grants(subject, more))
            comparisons = await compare(http, server, agent["token"], args)
            print(f"{f'median, with {more + 1:,} stored':<36}{'create':>9}{'check':>9}{'ratio':>8}")
            print(*comparisons, sep="\n")
            holds &= all(comparison.holds for comparison in comparisons)
    return holds


def main() -> int:
    parser = options.new_parser("grants", __doc__)
    parser.add_argument("--grants", type=int, default=100_000, help="stored for the second part")
    parser.add_argument("--rounds", type=int, default=5, help="turns that each call takes")
    parser.add_argument("--calls", type=int, default=300, help="in each turn")
    args = options.parse(parser, positive=("grants", "rounds", "calls"))
    with options.scratch_folder(args.folder) as folder, servers.sayso(folder) as server:
        return 0 if uvloop.run(run(server, folder, args)) else 1


if __name__ == "__main__":
    sys.exit(main())

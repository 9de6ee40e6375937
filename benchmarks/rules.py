"""Creating a request with 200 rules and 1,000 people, beside doing so with none."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from benchmarks import servers
from benchmarks.comparison import Comparison, in_turns
from benchmarks.effort import Effort
from benchmarks.load import REQUEST
from benchmarks.servers import ASKING_KEY, Server

RULES = 200
PEOPLE = 1000
_TURNS_A_ROUND = 10  # short turns, so that both sides meet the same drift


@dataclass
class Creates:
    server: Server
    tool: str
    rule: str | None  # the one that must govern them
    cpu_ms: list[float] = field(default_factory=list)

    def measure(self, http: httpx.Client, count: int) -> None:
        body = {**REQUEST, "call": {"name": self.tool, "arguments": {"eur": 900}}}
        before = self.server.cpu_seconds()
        for _ in range(count):
            response = http.post(f"{self.server.url}/v1/requests", json=body)
            if response.raise_for_status().json()["rule"] != self.rule:
                raise RuntimeError(f"{self.tool} gave {response.text}")
        self.cpu_ms.append(1000 * (self.server.cpu_seconds() - before) / count)


def company() -> dict[str, Any]:
    """Each rule has a team of its own. All are for the one key, so none fails at its first test."""
    staff = [{"name": f"person-{n}", "groups": [f"team-{n % RULES}"]} for n in range(1, PEOPLE)]
    rules = [
        {
            "name": f"rule-{n}",
            "when": f'key == "asker" && call.arguments.eur > 500 && call.name == "tool-{n}"',
            "to": [f"group:team-{n}"],
            "approvalsNeeded": 2,
        }
        for n in range(RULES)
    ]
    return {"people": [{"name": "owner", "owner": True}, *staff], "rules": rules}


def compare(folder: Path, effort: Effort) -> list[Comparison]:
    headers = {"Authorization": f"Bearer {ASKING_KEY}"}
    with (
        servers.sayso(folder / "plain") as plain,
        servers.sayso(folder / "ruled", **company()) as ruled,
        httpx.Client(headers=headers, trust_env=False, timeout=60) as http,
    ):
        baseline = Creates(plain, "other", None)
        cases = {
            "the last rule holds": Creates(ruled, f"tool-{RULES - 1}", f"rule-{RULES - 1}"),
            "no rule holds": Creates(ruled, "other", None),
        }
        for side in in_turns([baseline, *cases.values()], effort.rounds * _TURNS_A_ROUND):
            side.measure(http, effort.calls)
    return [
        Comparison(
            f"create with {RULES} rules and {PEOPLE:,} people, {case}, CPU ms",
            baseline.cpu_ms,
            creates.cpu_ms,
            at_most=1.3,
            beside="with none",
        )
        for case, creates in cases.items()
    ]

"""What a storm did and found, as a table for the manual."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from tests.faults.storm.plan import Fault, Plan

_MOST_EVIDENCE = 5


class Count(StrEnum):
    REQUESTS = "Requests"
    CARDS = "Cards posted"
    TELEGRAM_DUPLICATES = "Duplicate cards in Telegram"
    STRAYS = "Of those, left with buttons until touched"
    SLACK_DUPLICATES = "Duplicate cards in Slack"
    FIRES = "Hook and callback fires"
    DUPLICATE_FIRES = "Duplicate fires"
    CALLS = "Calls at the gate"
    RUNS = "Runs of its tool"
    UNKNOWN = "Calls with an unknown outcome"

    @classmethod
    def duplicates_in(cls, platform):
        return cls.TELEGRAM_DUPLICATES if platform == "telegram" else cls.SLACK_DUPLICATES


@dataclass
class Report:
    plan: Plan
    faults: list[Fault]  # those that this database can have
    tally: Counter
    counts: Counter
    broken: dict[str, list[str]]  # the evidence, by promise
    seconds: float

    def shortfalls(self):
        """Where the run was milder than its plan, and so proves less."""
        planned = {fault: self.plan.times(fault) for fault in self.faults}
        planned[Count.REQUESTS] = self.plan.requests
        done = self.tally + self.counts
        return [
            f"{what}: {done[what]} of {least} planned"
            for what, least in planned.items()
            if done[what] < least
        ]

    def failures(self):
        broken = [
            f"Broken {len(evidence)} times: {promise}\n  " + "\n  ".join(evidence[:_MOST_EVIDENCE])
            for promise, evidence in self.broken.items()
        ]
        return broken + self.shortfalls()

    def figures(self):
        requests, *found = Count
        return {
            "Seed": self.plan.seed,
            "Gateways": self.plan.replicas,
            requests: self.counts[requests],
            **{fault: self.tally[fault] if fault in self.faults else None for fault in Fault},
            "**Promises broken**": sum(map(len, self.broken.values())),
            **{count: self.counts[count] for count in found},
            "Seconds": round(self.seconds),
        }


def table(reports):
    """In Markdown, with a column for each report. `reports` maps their headings to them."""
    columns = [report.figures() for report in reports.values()]
    rows = [["", *reports], ["---", *["---:"] * len(columns)]]
    for name in columns[0]:
        rows.append(
            [name, *("n/a" if each[name] is None else f"{each[name]:,}" for each in columns)]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)

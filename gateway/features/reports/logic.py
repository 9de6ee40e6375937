"""Adding buckets of requests up to a report's figures."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from math import ceil
from statistics import median
from typing import Any

from gateway.core.logic.tiers import current_responders, responders_of_every_stage
from gateway.features.reports.model import Approvers, Bucket, Figures, ReportRow, Result
from gateway.model.requests import Request, Status
from gateway.model.responses import Responder, Verdict
from gateway.model.settings import Config

_MILLISECOND = timedelta(milliseconds=1)
_MACHINES = ("key:", "agent:", "webhook:", "rule:")
_RESULT_OF_GRANT: Mapping[str | None, Result] = {
    Responder.ALLOWANCE: Result.PASSED_BY_ALLOWANCE,
    Responder.REMEMBERED: Result.REMEMBERED,
}
_RESULT_OF_VERDICT: Mapping[str | None, Result] = {
    Verdict.APPROVED: Result.APPROVED,
    Verdict.APPROVED_PART: Result.APPROVED,
    Verdict.DENIED: Result.DENIED,
}


def result_of(status: str, verdict: str | None, responder: str | None) -> Result:
    if status != Status.ANSWERED:
        return Result(status)
    if responder is None:  # time ran out, and it took its default response
        return Result.EXPIRED
    return _RESULT_OF_GRANT.get(responder) or _RESULT_OF_VERDICT.get(verdict, Result.ANSWERED)


def total_of(buckets: Iterable[Bucket], now: datetime) -> Figures:
    tally = _Tally()
    for bucket in buckets:
        tally.add(bucket)
    return Figures(**tally.figures(now))


def rows_of(buckets: Iterable[Bucket], now: datetime) -> tuple[ReportRow, ...]:
    """One for each name, with the longest waits first."""
    tallies: dict[str | None, _Tally] = defaultdict(_Tally)
    for bucket in buckets:
        tallies[bucket.name].add(bucket)
    rows = (ReportRow(name=name, **tally.figures(now)) for name, tally in tallies.items())
    return tuple(sorted(rows, key=lambda row: (-row.longest_wait_ms, -row.asked, row.name or "")))


def approvers_of(request: Request, config: Config) -> Approvers:
    """Who was in a group is not stored, so a group has the members that it has today."""
    reached = responders_of_every_stage(request)[: request.stage + 1]
    return Approvers(
        so_far=frozenset(person.name for stage in reached for person in stage.members(config)),
        now=frozenset(person.name for person in current_responders(request).people(config)),
    )


def for_each_person(
    buckets: Iterable[Bucket], approvers: Mapping[int, Approvers]
) -> Iterator[Bucket]:
    """Each bucket once for everyone who had a part in it, with what that person did."""
    for bucket in buckets:
        answers = {it.name: it for it in _answers_in(bucket) if _is_a_person(it.name)}
        shares = [*answers.values()]
        if not bucket.automatic:
            shares += _shares_of_the_rest(bucket, approvers[bucket.example], set(answers))
        yield from (it for it in shares if it.in_window or it.result is Result.PENDING)


def _answers_in(bucket: Bucket) -> Iterator[Bucket]:
    """What closed it comes last, as someone who has approved may go on to deny."""
    for vote in bucket.votes:
        waits_ms = [(vote.at - bucket.first_opened) // _MILLISECOND] * bucket.count
        yield replace(bucket, name=vote.by, result=Result.APPROVED, waits_ms=waits_ms)
    yield bucket


def _shares_of_the_rest(
    bucket: Bucket, approvers: Approvers, answered: set[str | None]
) -> Iterator[Bucket]:
    awaited: frozenset[str] = frozenset()
    if bucket.result is Result.PENDING:
        awaited = approvers.now.difference(*(vote.counts_for for vote in bucket.votes))
    nobody_answered = bucket.result in (Result.EXPIRED, Result.CANCELLED)
    for name in (approvers.so_far | awaited) - answered:
        result = bucket.result if nobody_answered or name in awaited else Result.LEFT_TO_OTHERS
        yield replace(bucket, name=name, result=result, waits_ms=())


def _is_a_person(name: str | None) -> bool:
    return name is not None and not name.startswith(_MACHINES)


@dataclass(slots=True)
class _Tally:
    asked: int = 0
    results: Counter[Result] = field(default_factory=Counter)
    waits_ms: list[int] = field(default_factory=list)
    pending_since: datetime | None = None

    def add(self, bucket: Bucket) -> None:
        if bucket.in_window:
            self.asked += bucket.count
        self.results[bucket.result] += bucket.count
        self.waits_ms += bucket.waits_ms
        if bucket.result is Result.PENDING:
            self.pending_since = min(bucket.first_opened, self.pending_since or bucket.first_opened)

    def figures(self, now: datetime) -> dict[str, Any]:
        waits, since = sorted(self.waits_ms), self.pending_since
        # Replicas' clocks differ a little, and no wait is shorter than none.
        return {
            "asked": self.asked,
            **{result.value: self.results[result] for result in Result},
            "median_wait_ms": max(round(median(waits)), 0) if waits else None,
            "p90_wait_ms": max(waits[ceil(len(waits) * 9 / 10) - 1], 0) if waits else None,
            "oldest_pending_ms": max((now - since) // _MILLISECOND, 0) if since else None,
        }

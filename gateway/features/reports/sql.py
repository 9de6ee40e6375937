"""Counting a window's requests in buckets, so that few rows leave the database."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Row,
    Text,
    case,
    cast,
    func,
    select,
    true,
    type_coerce,
)

from gateway.core.sql.requests import SELECT_REQUESTS, request_from
from gateway.features.queue.model import Filters, Selection, TimeSpan, Visibility
from gateway.features.queue.sql_filters import IS_PENDING, Condition, halves_of, narrowest
from gateway.features.reports.logic import result_of
from gateway.features.reports.model import ApprovalClass, Bucket, By, ClassRecord, Result
from gateway.infra.db.schema import requests
from gateway.infra.db.statements import json_text
from gateway.model.requests import CLAIMABLE_KIND, Request, Status
from gateway.model.responses import AUTOMATIC_RESPONDERS, VotesAndAdvice

_Columns = Mapping[str, ColumnElement[Any]]

_BATCH = 200
_NEVER = datetime.max.replace(tzinfo=UTC)
_AUTOMATIC = [responder.value for responder in AUTOMATIC_RESPONDERS]
_NAMES = {By.PERSON: requests.c.decided_by, By.RULE: requests.c.rule, By.KEY: requests.c.owner}
_ENDING = {name: requests.c[name] for name in ("status", "verdict", "responder")}
# With its kind, stage and addressee, these decide whom a request is put to.
_RULES_ON_PEOPLE = ("stages", "ownersOnly", "routedByRule", "ruleIsGone", "notBy", "notByAliases")

_opened, _decided = requests.c.created_at, requests.c.decided_at
_SOMEONE_ANSWERED = (requests.c.status == Status.ANSWERED.value) & requests.c.responder.not_in(
    _AUTOMATIC
)
_WAIT_MS = type_coerce(_decided, BigInteger) - type_coerce(_opened, BigInteger)


class Buckets:
    """The requests that were opened in a window, and older ones that are still pending."""

    def __init__(
        self, db: Connection, visibility: Visibility, window: TimeSpan | None, now: datetime
    ) -> None:
        self._db = db
        self._window = window
        # Opening times need no index: what opened since then is pending, or closed since then.
        closed_since = TimeSpan(window.start, _NEVER) if window else None
        self._halves = halves_of(db, Selection(Filters(), visibility, now, closed_since))

    def by(self, by: By) -> list[Bucket]:
        people = self._people_asked() if by is By.PERSON else {}
        alike = {"name": _NAMES[by], "in_window": self._in_window, **_ENDING, **people}
        if by is By.PERSON:
            # A vote has a time of its own, so a request with votes is a bucket by itself.
            has_votes = requests.c.deliberation.is_not(None)
            alike |= {"votes": requests.c.deliberation, "alone": case((has_votes, requests.c.seq))}
        examples: dict[tuple[Any, ...], int] = {}
        buckets = []
        for row in self._grouped(alike, case((_SOMEONE_ANSWERED, _WAIT_MS))):
            votes = getattr(row, "votes", None)
            asked = tuple(getattr(row, name) for name in people)
            bucket = Bucket(
                name=row.name,
                result=result_of(row.status, row.verdict, row.responder),
                automatic=row.responder in _AUTOMATIC,
                count=row.size,
                in_window=bool(row.in_window),
                first_opened=row.first_opened,
                waits_ms=_numbers_in(row.listed),
                votes=VotesAndAdvice.from_stored(votes).votes if votes else (),
                example=examples.setdefault(asked, row.first_seq),
            )
            buckets.append(bucket)
        return buckets

    def of_approvals(self) -> Mapping[ApprovalClass, ClassRecord]:
        """What became of the closed approvals of each class."""
        db, context = self._db, requests.c.context
        is_an_agents = json_text(db, context, "agentName").is_not(None)
        alike = {
            "owner": requests.c.owner,
            "role": case((is_an_agents, json_text(db, context, "role"))),
            "rule": requests.c.rule,
            "call": json_text(db, requests.c.payload, "call", "name"),
            **_ENDING,
        }
        closed_approvals = (requests.c.kind == CLAIMABLE_KIND, ~IS_PENDING)
        records: dict[ApprovalClass, ClassRecord] = defaultdict(ClassRecord)
        for row in self._grouped(alike, requests.c.seq, *closed_approvals):
            record = records[ApprovalClass(row.owner, row.role, row.rule, row.call)]
            result = result_of(row.status, row.verdict, row.responder)
            record.results[result] += row.size
            if result is Result.APPROVED:
                record.approved_seqs += _numbers_in(row.listed)
        return records

    def requests(self, seqs: Collection[int]) -> Iterator[Request]:
        """The oldest first."""
        in_order = sorted(seqs)
        for start in range(0, len(in_order), _BATCH):
            query = SELECT_REQUESTS.where(requests.c.seq.in_(in_order[start : start + _BATCH]))
            yield from map(request_from, self._db.execute(query.order_by(requests.c.seq)).all())

    @property
    def _in_window(self) -> Condition:
        return _opened >= self._window.start if self._window else true()

    def _people_asked(self) -> _Columns:
        columns = {name: requests.c[name] for name in ("kind", "stage", "addressee")}
        rules = {name: json_text(self._db, requests.c.rules, name) for name in _RULES_ON_PEOPLE}
        return {**columns, **rules}

    def _grouped(
        self, alike: _Columns, listed: ColumnElement[int], *tests: Condition
    ) -> Iterator[Row[*tuple[Any, ...]]]:
        """A row for each set of values of `alike`, with its requests' values of `listed`."""
        if self._window:
            tests = (*tests, IS_PENDING | self._in_window, _opened < self._window.end)
        labelled = [column.label(name) for name, column in alike.items()]
        for half in self._halves:
            each = select(*labelled, requests.c.seq, _opened, cast(listed, Text).label("listed"))
            each = each.where(half.test(*tests))
            if half.indexed:
                each = each.where(requests.c.seq.in_(narrowest(self._db, half.indexed).seqs()))
            found = each.subquery().c
            groups = [found[name] for name in alike]
            query = select(
                *groups,
                func.count().label("size"),
                func.min(found.seq).label("first_seq"),
                func.min(found.created_at).label("first_opened"),
                func.aggregate_strings(found.listed, ",").label("listed"),
            )
            yield from self._db.execute(query.group_by(*groups))


def _numbers_in(listed: str | None) -> list[int]:
    return list(map(int, listed.split(","))) if listed else []

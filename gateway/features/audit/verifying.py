"""Checking the whole record, a batch at a time, while gateways may be adding to it."""

import math
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial

from gateway.core.context import AppContext
from gateway.core.sql.tables import Tables
from gateway.features.audit.head import Head
from gateway.features.audit.logic import adoption_of, hash_of, judge
from gateway.features.audit.model import (
    START,
    Checkpoint,
    Finding,
    Link,
    LinkKind,
    Record,
    Tampering,
    Verification,
)
from gateway.features.audit.sql import Chain, Records
from gateway.model.json_model import iso

MOST_FINDINGS = 20
_LINKS_AT_A_TIME = 2000
_REQUESTS_AT_A_TIME = 500

# Told how many more links or requests have been checked.
Progress = Callable[[int], object]


def size_of_record(tables: Tables) -> int:
    """In the units of `Progress`."""
    return Chain(tables.db).last().position + Records(tables.db).count()


class Verifier:
    def __init__(self, ctx: AppContext, checkpoints: Sequence[Checkpoint] = ()) -> None:
        self._ctx = ctx
        self._checkpoints = len(checkpoints)
        self._unmet = sorted(checkpoints, key=lambda it: it.position, reverse=True)
        self._findings: list[Finding] = []
        self._problems = self._requests = self._adopted = self._deleted = 0
        self._adopted_at: datetime | None = None

    async def verify(self, progress: Progress = lambda done: None) -> Verification:
        last = await self._check_chain(progress)
        await self._check_requests(progress)
        return Verification(
            intact=not self._problems,
            requests=self._requests,
            adopted=self._adopted,
            adopted_at=self._adopted_at,
            deleted=self._deleted,
            links=last.position,
            checkpoints=self._checkpoints,
            problems=self._problems,
            findings=tuple(self._findings),
        )

    async def _check_chain(self, progress: Progress) -> Link:
        last = START
        while True:
            after = None if last is START else last.position
            links, orphans, head = await self._ctx.read(partial(self._read_links, after))
            for link in orphans:
                self._add(Tampering.REMOVED, link, f"{link.request_id} was removed.", named=True)
            for link in links:
                self._check_link(link, last)
                last = link
            progress(len(links))
            if len(links) < _LINKS_AT_A_TIME:
                self._check_end(last, head)
                return last

    def _read_links(
        self, after: int | None, tables: Tables
    ) -> tuple[list[Link], list[Link], tuple[int, str] | None]:
        """The head is read with the last links, so that both are of one moment."""
        chain = Chain(tables.db)
        links = chain.after(after, _LINKS_AT_A_TIME)
        orphans = chain.without_request(links[0].position, links[-1].position) if links else []
        is_the_end = len(links) < _LINKS_AT_A_TIME
        return links, orphans, Head(tables.db, self._ctx.cipher).read() if is_the_end else None

    def _check_link(self, link: Link, previous: Link) -> None:
        self._deleted += link.kind == LinkKind.DELETED
        if link.position != previous.position + 1:
            where = f"between {_name(previous)} and {_name(link)}"
            self._add(Tampering.REMOVED, link, f"Part of the record was removed, {where}.")
        elif link.hash != hash_of(link, previous):
            message = f"The record was altered at {_name(link)}."
            self._add(Tampering.ALTERED, link, message, named=True)
        elif link.kind == LinkKind.BREAK:
            message = f"The record was cut short or rewritten, at or before {_name(previous)}."
            self._add(Tampering.REWRITTEN, link, message)
        while self._unmet and self._unmet[-1].position <= link.position:
            checkpoint = self._unmet.pop()
            if checkpoint.position == link.position and checkpoint.hash != link.hash:
                message = (
                    f"The record was rewritten, at or before {_name(link)}. "
                    f"It is not the one that the checkpoint of {iso(checkpoint.at)} was taken of."
                )
                self._add(Tampering.REWRITTEN, link, message)

    def _check_end(self, last: Link, head: tuple[int, str] | None) -> None:
        cut_short = f"The record was cut short after {_name(last)}."
        if head is None:
            self._add(Tampering.REWRITTEN, last, "The record's head is not signed by this gateway.")
        elif head[0] > last.position:
            message = f"{cut_short} Its signed head is link {head[0]}."
            self._add(Tampering.CUT_SHORT, last, message)
        elif head != (last.position, last.hash):
            message = f"The record was rewritten. It ends at {_name(last)}, which was not signed."
            self._add(Tampering.REWRITTEN, last, message)
        if self._unmet and (latest := self._unmet[0]).position > last.position:
            message = f"{cut_short} On {iso(latest.at)} it had {latest.position} links."
            self._add(Tampering.CUT_SHORT, last, message)

    async def _check_requests(self, progress: Progress) -> None:
        def read(after: int | None, tables: Tables) -> tuple[list[Record], int | None, int]:
            records, seq = Records(tables.db).after(after, _REQUESTS_AT_A_TIME)
            return records, seq, Chain(tables.db).last().step_id

        seq = None
        while True:
            records, seq, chained_up_to = await self._ctx.read(partial(read, seq))
            if not records:
                return
            for record in records:
                self._check_request(record, chained_up_to)
            progress(len(records))

    def _check_request(self, record: Record, chained_up_to: int) -> None:
        self._requests += 1
        if finding := judge(record, self._ctx.cipher.digest, chained_up_to):
            self._keep(finding)
        elif (adoption := adoption_of(record)) is not None:
            milliseconds = record.steps[adoption].content.at
            assert isinstance(milliseconds, int)
            self._adopted += 1
            self._adopted_at = datetime.fromtimestamp(milliseconds / 1000, UTC)

    def _add(self, what: Tampering, link: Link, message: str, *, named: bool = False) -> None:
        hitl_id = str(link.request_id) if named and link.request_id else None
        self._keep(Finding(what=what, hitl_id=hitl_id, position=link.position, message=message))

    def _keep(self, finding: Finding) -> None:
        """Only the first few in the chain's order, so that memory stays constant."""
        self._problems += 1
        self._findings.append(finding)
        self._findings.sort(key=lambda it: math.inf if it.position is None else it.position)
        del self._findings[MOST_FINDINGS:]


def _name(link: Link) -> str:
    if link is START:
        return "its start"
    of_request = f" (of {link.request_id})" if link.request_id else ""
    return f"link {link.position}{of_request}"

"""Adding to the chain, and checking a request before the gateway relies on it."""

import logging
from collections.abc import Collection, Iterable
from datetime import datetime

from gateway.core.logic.seals import StoredStep, Unlisted
from gateway.core.sql.steps import Timelines
from gateway.core.transaction import Transaction
from gateway.features.audit.head import Head
from gateway.features.audit.logic import digest_of_steps, judge, kind_of, link_after
from gateway.features.audit.model import START, Link, LinkKind, Record, SealedStep
from gateway.features.audit.sql import Chain, Records
from gateway.infra.cipher import Cipher
from gateway.infra.db.base import Db
from gateway.model import clock
from gateway.model.errors import NotApprovedError, SaysoError
from gateway.model.requests import Request

log = logging.getLogger(__name__)

BATCH = 200  # small, because answers wait for the same writer
_RUN_VERIFY = "Run `sayso audit verify`."


def has_begun(db: Db, cipher: Cipher) -> bool:
    return Head(db, cipher).exists() or Chain(db).last() != START


def check_begun(db: Db, cipher: Cipher) -> None:
    if not has_begun(db, cipher):
        raise SaysoError(
            "This database has no record. If no gateway of this version has served it yet, start "
            "one, which chains its history. Otherwise, the record has been removed."
        )


def adopt_history(db: Db, cipher: Cipher) -> None:
    """Chain every request as it is found. It is for the first start, and for a new key."""
    chain, records, timelines, now = Chain(db), Records(db), Timelines(db), clock.now()
    if count := records.count():
        log.info("Chaining the %d requests that are stored. This happens once.", count)
    last = chain.last()
    found, seq = records.after(None, BATCH)
    while found:
        last_step = timelines.last_position()
        timelines.append([_adopting_step(record, now) for record in found], cipher.digest)
        last = _link_steps(chain, last, chain.steps_after(last_step, BATCH), cipher)
        found, seq = records.after(seq, BATCH)
    Head(db, cipher).move_to(last, now)


def chain_new_steps(txn: Transaction) -> bool:
    """Link a batch of them. True if there may be more."""
    chain = Chain(txn.db)
    chain.lock()
    last = chain.last()
    if steps := chain.steps_after(last.step_id, BATCH):
        last = _link_steps(chain, _checked_end(txn, last), steps, txn.cipher)
        Head(txn.db, txn.cipher).move_to(last, txn.now)
    return len(steps) == BATCH


def sign_checkpoint(txn: Transaction) -> str:
    chain, head = Chain(txn.db), Head(txn.db, txn.cipher)
    chain.lock()
    last = _checked_end(txn, chain.last())
    head.move_to(last, txn.now)
    return head.new_checkpoint(last, txn.now)


def intact_among(txn: Transaction, ids: Collection[str]) -> set[str]:
    """The requests must be locked."""
    return {it.request_id for it in Records(txn.db).named(ids) if _is_intact(txn, it)}


def record_deletions(txn: Transaction, ids: Iterable[str]) -> None:
    chain = Chain(txn.db)
    chain.lock()
    last = _checked_end(txn, chain.last())
    for request_id in ids:
        last = link_after(last, LinkKind.DELETED, request_id)
        chain.add(last)
    Head(txn.db, txn.cipher).move_to(last, txn.now)


def check_untampered(txn: Transaction, request: Request) -> None:
    """Raise unless the gateway itself wrote all of this locked request."""
    state = txn.requests.state_as_found(request.id)
    if state is None:
        return
    (record,) = Records(txn.db).in_states({request.id: state})
    if not _is_intact(txn, record):
        raise NotApprovedError(
            "This approval cannot be used: it has been altered in the gateway's database. "
            "Tell the gateway's operator, and ask again.",
            detail={"state": "altered"},
        )


def _is_intact(txn: Transaction, record: Record) -> bool:
    if finding := judge(record, txn.cipher.digest):
        log.error("%s %s", finding.message, _RUN_VERIFY)
    return finding is None


def _checked_end(txn: Transaction, last: Link) -> Link:
    """The link to go on from. If the head disowns it, the chain says so for good."""
    if Head(txn.db, txn.cipher).read() == (last.position, last.hash):
        return last
    log.error("The record does not end where the gateway left it. %s", _RUN_VERIFY)
    link = link_after(last, LinkKind.BREAK)
    Chain(txn.db).add(link)
    return link


def _link_steps(chain: Chain, last: Link, steps: Iterable[SealedStep], cipher: Cipher) -> Link:
    for step in steps:
        last = link_after(last, kind_of(step, cipher.digest), step.content.request_id, step)
        chain.add(last)
        if last.kind == LinkKind.FORGED:
            log.error("%s has a step that no gateway wrote. %s", last.request_id, _RUN_VERIFY)
    return last


def _adopting_step(record: Record, now: datetime) -> StoredStep:
    return StoredStep(
        record.request_id,
        Unlisted.ADOPTED.value,
        now,
        detail=digest_of_steps(record.steps),
        state_before=record.state,
        state_after=record.state,
    )

"""Whether a receipt is genuine, and for exactly the work that is about to be done."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sayso.errors import InvalidReceiptError, UsageError
from sayso.fields import CallFields
from sayso.receipts.statement import MEDIA_TYPE, Receipt

FilePath = str | os.PathLike[str]

LONGEST_RECEIPT = 128_000
_CLOCK_DIFFERENCE = timedelta(minutes=1)


def verify_receipt(
    receipt: str | None,
    keys: FilePath | Mapping[str, Any],
    *,
    operation: str | None = None,
    call: CallFields | None = None,
    data: Mapping[str, Any] | None = None,
    files: Iterable[FilePath] = (),
    attachments: Iterable[FilePath] = (),
    audience: str | None = None,
    max_age: float | timedelta | None = None,
    approved_within: float | timedelta | None = None,
    approvers: Iterable[str] = (),
    approvals_needed: int | None = None,
    rule: str | None = None,
) -> Receipt:
    """Raise `InvalidReceiptError` unless the receipt is genuine, and all that is given matches it.

    `keys` is the gateway's `/.well-known/jwks.json`, as a file or as parsed JSON. `operation` or
    `call` is required. `max_age` counts from the claim, in seconds if it is a number.
    """
    if operation is None and call is None:
        raise UsageError("Give the operation or the call that the receipt must be for.")
    if any(isinstance(it, str) for it in (files, attachments, approvers)):
        raise UsageError("files, attachments and approvers each take a list, not one text.")
    found = _genuine((receipt or "").strip("\ufeff \t\r\n"), keys)
    _check_work(found, operation, call, data)
    _check_files(found, files, attachments)
    _check_audience(found, audience)
    _check_named("rule", rule, found.rule)
    _check_approvers(found, approvers, approvals_needed or 0)
    _check_age("claimed", found.claimed_at, max_age)
    _check_age("approved", found.approved_at, approved_within)
    return found


def _genuine(receipt: str, keys: FilePath | Mapping[str, Any]) -> Receipt:
    try:
        import rfc8785  # noqa: F401

        from sayso.receipts import signatures
    except ImportError as error:
        raise UsageError(
            f"Verifying a receipt needs Sayso's `receipts` extra ({error}). "
            "From a checkout of Sayso, run: pip install './client[receipts]'"
        ) from error
    try:
        jwks = keys if isinstance(keys, Mapping) else json.loads(Path(keys).read_bytes())
        key_set = signatures.read_keys(jwks)
    except OSError as error:
        raise UsageError(f"Cannot read the keys in {keys}: {error.strerror}.") from None
    except ValueError:
        source = "`keys`" if isinstance(keys, Mapping) else keys
        raise UsageError(
            f"{source} holds no public keys. Save the gateway's /.well-known/jwks.json there."
        ) from None
    if not receipt:
        raise InvalidReceiptError("missing", "There is no receipt. A claim returns one.")
    if len(receipt) > LONGEST_RECEIPT:
        message = f"This is no receipt: it has over {LONGEST_RECEIPT:,} characters."
        raise InvalidReceiptError("signature", message)
    try:
        return Receipt.from_json(signatures.verify(MEDIA_TYPE, receipt, key_set))
    except signatures.UnknownKeyError as error:
        message = f"The receipt {error}. It is another gateway's, or the keys are out of date."
        raise InvalidReceiptError("key", message) from None
    except signatures.SignatureError as error:
        raise InvalidReceiptError("signature", f"The receipt {error}.") from None


def _check_work(
    found: Receipt, operation: str | None, call: CallFields | None, data: Mapping[str, Any] | None
) -> None:
    from sayso.receipts import digests

    try:
        given = {
            "operation": None if operation is None else digests.of_text(operation),
            "call": call and digests.of_call(call["name"], dict(call.get("arguments", {}))),
            "data": None if data is None else digests.of_json(dict(data)),
        }
    except (ValueError, KeyError) as error:
        raise UsageError(f"No request can hold this operation, call or data: {error}.") from None
    for what, digest in given.items():
        stated = found.raw.get(f"{what}Sha256")
        if digest is not None and stated is None:
            raise InvalidReceiptError(what, f"The receipt names no {what}.")
        if digest is not None and digest != stated:
            raise InvalidReceiptError(what, f"This is not the {what} that was approved.")
    # An operation is the asker's text, so it says nothing of what an approver then changed.
    edited = found.raw.get("edited")
    if edited and given[edited] is None:
        message = f"An approver set the values, so the receipt holds only with its {edited}."
        raise InvalidReceiptError(edited, message)


def _check_files(
    found: Receipt, files: Iterable[FilePath], attachments: Iterable[FilePath]
) -> None:
    pinned = {(Path(it["name"]), it["sha256"]) for it in found.raw["files"]}
    for path in map(Path, files):
        if all(name != path for name, _ in pinned):
            raise InvalidReceiptError("file", f"The receipt pins no file with the name {path}.")
        if (path, _digest_of_file(path)) not in pinned:
            raise InvalidReceiptError("file", f"{path} is not as it was when it was approved.")
    attached = {it["sha256"] for it in found.raw["attachments"]}
    for path in map(Path, attachments):
        if _digest_of_file(path) not in attached:
            message = f"{path} differs from every file that was attached to the request."
            raise InvalidReceiptError("attachment", message)


def _check_audience(found: Receipt, wanted: str | None) -> None:
    """A gate has done the work already, so its receipt is a record, and permits nothing more."""
    claimer = found.raw["claimedBy"]
    if wanted is None and claimer.startswith("gate:"):
        message = f"A gate has used this approval. To check that, give the audience {claimer}."
        raise InvalidReceiptError("audience", message)
    _check_named("audience", wanted, found.audience)


def _check_named(what: str, wanted: str | None, stated: str | None) -> None:
    if wanted is not None and wanted != stated:
        has = f"no {what}" if stated is None else f"the {what} {stated!r}"
        raise InvalidReceiptError(what, f"The receipt names {has}, and {wanted!r} is needed.")


def _check_approvers(found: Receipt, wanted: Iterable[str], needed: int) -> None:
    names = {it.name for it in found.approvers}
    if missing := [name for name in wanted if name not in names]:
        message = f"It was {found.summary}, and it needs the approval of {', '.join(missing)}."
        raise InvalidReceiptError("approvers", message)
    if len(names) < needed:
        people = "a person" if needed == 1 else f"{needed} people"
        message = f"It was {found.summary}, and it needs the approval of {people}."
        raise InvalidReceiptError("approvers", message)


def _check_age(event: str, at: datetime, most: float | timedelta | None) -> None:
    if most is None:
        return
    limit = most if isinstance(most, timedelta) else timedelta(seconds=most)
    age = datetime.now(UTC) - at
    if age > limit:
        message = f"It was {event} {_in_words(age)} ago, and the limit is {_in_words(limit)}."
        raise InvalidReceiptError("age", message)
    if -age > _CLOCK_DIFFERENCE:
        message = f"It was {event} {_in_words(-age)} from now. Check both machines' clocks."
        raise InvalidReceiptError("age", message)


def _in_words(length: timedelta) -> str:
    import humanize

    return humanize.precisedelta(length, format="%0.1f")


def _digest_of_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None

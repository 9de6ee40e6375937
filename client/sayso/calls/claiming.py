"""Using an approval once, and saying how the work went."""

import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from sayso.calls.opening import WITHDRAW_SECONDS
from sayso.calls.queue import id_of, request_path
from sayso.errors import SaysoError
from sayso.exchange import log
from sayso.fields import CallFields, to_wire
from sayso.plans import Call, Plan, fetch
from sayso.receipts.pins import Pin
from sayso.results import Request
from sayso.text import sendable

LONGEST_SUMMARY = 10_000
NEVER_STARTED = "It was interrupted before it started."
RETURNED = "The call returned."

Claimed = TypeVar("Claimed", Request, str)


def claim(
    request: Request | str,
    operation: str | None = None,
    *,
    call: CallFields | None = None,
    data: Mapping[str, Any] | None = None,
    audience: str | None = None,
    files: Mapping[str, Pin] | None = None,
) -> Plan[Request]:
    """Use an approval, just before making `call` or doing `operation`. If this raises, do not.

    It succeeds once. A `ConflictError` has the code `already_claimed`, `operation_mismatch` or
    `not_approved`. The request that it returns has a `receipt`, for `audience` if that is given.
    `files` is for those that `sayso run` pinned.
    """
    work = {"call": call, "operation": operation, "data": data, "files": files}
    claiming = _repeatable(request, "claim", {**work, "aud": audience})
    try:
        return (yield from fetch(claiming, Request.from_json))
    except (SaysoError, GeneratorExit):
        raise
    except BaseException:
        # The claim may have arrived, and the card must not go on waiting for a result.
        give_up_at = time.monotonic() + WITHDRAW_SECONDS
        failure = _repeatable(request, "result", {"ok": False, "summary": NEVER_STARTED})
        with suppress(SaysoError):
            yield replace(claiming, give_up_at=give_up_at)
            yield replace(failure, give_up_at=give_up_at)
        raise


def get_receipt(request: Request | str) -> Plan[str]:
    """The receipt that its claim returned."""
    return fetch(Call("GET", f"{request_path(request)}/receipt"), lambda body: str(body["receipt"]))


def report_result(request: Request | str, ok: bool, summary: str | None = None) -> Plan[Request]:
    """Say, once, how the claimed work went. Every copy of the card shows it."""
    call = _repeatable(request, "result", {"ok": ok, "summary": summary})
    return fetch(call, Request.from_json)


def try_to_report(claimed: Claimed, ok: bool, summary: str) -> Plan[Request | Claimed]:
    """The work is done by now, so nothing that goes wrong here may hide how it went."""
    try:
        return (yield from report_result(claimed, ok, sendable(summary, LONGEST_SUMMARY)))
    except SaysoError as error:
        log.warning("Could not report the result of %s: %s", id_of(claimed), error)
        return claimed


def raised(error: BaseException) -> str:
    """The summary of a call that ended with this error."""
    told = ": ".join(filter(None, (type(error).__name__, str(error))))
    return f"The call raised {told}"


def _repeatable(request: Request | str, action: str, body: Mapping[str, Any]) -> Call:
    """The key is new for each call, so a retry succeeds again and no other caller can."""
    path = f"{request_path(request)}/{action}"
    return Call("POST", path, to_wire(body), idempotency_key=secrets.token_urlsafe(18))

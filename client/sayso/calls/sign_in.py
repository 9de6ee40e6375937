"""Asking a person to connect an account, and reporting how that ended."""

from typing import Unpack

from sayso.calls.opening import Opening
from sayso.calls.queue import request_path
from sayso.fields import SignInFields
from sayso.plans import Call, Plan, fetch
from sayso.results import Request


def request_sign_in(service: str, url: str, **fields: Unpack[SignInFields]) -> Plan[Request]:
    """Send a person a sign-in link, and return at once. `complete_sign_in` closes the card."""
    body = {"kind": "sign_in", "service": service, "url": url, **fields}
    return Opening(body).send(blocking=False)


def complete_sign_in(request: Request | str, ok: bool) -> Plan[Request]:
    """Close a sign-in as `signed_in` or `sign_in_failed`. Only the asking key behind it can."""
    return fetch(Call("POST", f"{request_path(request)}/complete", {"ok": ok}), Request.from_json)

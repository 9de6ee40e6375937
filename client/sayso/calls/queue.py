"""Reading and closing requests that already exist."""

from collections.abc import Iterable
from typing import Literal, Unpack

from sayso.errors import UsageError
from sayso.fields import Filters, ResponseFields, to_wire
from sayso.plans import Call, Plan, fetch, path_of
from sayso.results import BulkResult, Page, Request


def id_of(request: Request | str) -> str:
    return request.hitl_id if isinstance(request, Request) else request


def request_path(request: Request | str) -> str:
    return path_of("requests", id_of(request))


def get(request: Request | str) -> Plan[Request]:
    """Read a request as it stands now, with its delivery and timeline."""
    return fetch(Call("GET", request_path(request)), Request.from_json)


def list_requests(**filters: Unpack[Filters]) -> Plan[Page]:
    """Read one page of requests. Pass its `next_cursor` as `cursor` for the next."""
    return fetch(Call("GET", "/v1/requests", params=to_wire(filters)), Page.from_json)


def answer(request: Request | str, **response: Unpack[ResponseFields]) -> Plan[Request]:
    """Answer with an `action_id`, with `answers`, or with a `custom_reply`.

    The request is still `.pending` if the answer was kept as a vote, as advice, or as one of
    several approvals that it needs.
    """
    call = Call("POST", f"{request_path(request)}/answer", to_wire(response))
    return fetch(call, Request.from_json)


def escalate(
    request: Request | str, reason: str, *, advice: str | ResponseFields | None = None
) -> Plan[Request]:
    """Pass a request on to the next tier of its route, which sees `reason` and `advice`.

    `advice` is text, or the answer that you lean to.
    """
    body = to_wire({"reason": reason, "advice": advice})
    return fetch(Call("POST", f"{request_path(request)}/escalate", body), Request.from_json)


def reassign(
    request: Request | str, to: str | Iterable[str], reason: str | None = None
) -> Plan[Request]:
    """As an owner, hand a pending request to other people or groups, who see `reason`."""
    body = to_wire({"to": to if isinstance(to, str) else list(to), "reason": reason})
    call = Call("POST", f"{request_path(request)}/reassign", body, harmless_twice=True)
    return fetch(call, Request.from_json)


def cancel(request: Request | str, reason: str | None = None) -> Plan[Request]:
    """Close a pending request with no decision."""
    call = Call("POST", f"{request_path(request)}/cancel", to_wire({"reason": reason}))
    return fetch(call, Request.from_json)


def bulk(
    requests: Iterable[Request | str],
    verdict: Literal["approve", "deny", "cancel"],
    note: str | None = None,
) -> Plan[BulkResult]:
    """Approve, deny or cancel up to 200 requests, each under the ordinary rules.

    Denying cancels a request that has no Deny button, such as a question.
    """
    if isinstance(requests, str):
        raise UsageError("`requests` must be a list of ids or requests, not one string.")
    body = to_wire({"ids": list(map(id_of, requests)), "verdict": verdict, "note": note})
    return fetch(Call("POST", "/v1/requests/bulk", body), BulkResult.from_json)

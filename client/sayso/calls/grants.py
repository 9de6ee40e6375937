"""Asking for capabilities, checking them, and managing the grants that give them."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, Unpack

from sayso.calls.opening import Opening
from sayso.fields import Answerer, BudgetFields, CheckFields, GrantRequestFields, Watcher, to_wire
from sayso.plans import Call, Plan, fetch, path_of
from sayso.results import (
    Decision,
    EndedRun,
    Grant,
    GrantCheck,
    GrantPage,
    GrantStatus,
    Json,
    Request,
)


def request_grant(
    capabilities: str | Sequence[str], reason: str, **fields: Unpack[GrantRequestFields]
) -> Plan[Request]:
    """Ask an owner for capabilities, and return at once."""
    return _grant_request(capabilities, reason, fields).send(blocking=False)


def await_grant(
    capabilities: str | Sequence[str],
    reason: str,
    *,
    on_update: Watcher | None = None,
    on_question: Answerer | None = None,
    **fields: Unpack[GrantRequestFields],
) -> Plan[Decision]:
    """Ask for capabilities and wait. It is true only if all were granted: `.granted` says which.

    Raises `ApprovalCancelledError` on cancel or expiry.
    """
    return _grant_request(capabilities, reason, fields).send_and_wait(on_update, on_question)


def check_grant(capability: str, **fields: Unpack[CheckFields]) -> Plan[GrantCheck]:
    """Whether the capability may be used now. A yes that rests on a grant spends one call."""
    call = Call("POST", "/v1/grants/check", to_wire({"capability": capability, **fields}))
    return fetch(call, GrantCheck.from_json)


def list_grants(
    *,
    status: GrantStatus | Literal["all"] | None = None,
    subject: str | None = None,
    capability: str | None = None,
    cursor: str | None = None,
    limit: int | None = None,
) -> Plan[GrantPage]:
    """Read one page of grants, newest first: the live ones, unless `status` says otherwise."""
    filters = {"status": status, "subject": subject, "capability": capability}
    params = to_wire({**filters, "cursor": cursor, "limit": limit})
    return fetch(Call("GET", "/v1/grants", params=params), GrantPage.from_json)


def get_grant(grant: Grant | str) -> Plan[Grant]:
    """Read a grant as it stands now."""
    return fetch(Call("GET", _grant_path(grant)), Grant.from_json)


def grant_declarations() -> Plan[Json]:
    """Read the policy, under `capabilities`, and what each role holds, under `roles`."""
    return fetch(Call("GET", "/v1/grants/declarations"), dict)


def give_grant(
    subject: str,
    capabilities: str | Sequence[str],
    *,
    life_hours: float,
    max_calls: int | None = None,
    key: str | None = None,
    note: str | None = None,
) -> Plan[Grant]:
    """Give a grant, as an owner. `key` names the one asking key that it serves."""
    terms = {"life_hours": life_hours, "max_calls": max_calls, "key": key, "note": note}
    body = to_wire({"subject": subject, "capabilities": _listed(capabilities), **terms})
    return fetch(Call("POST", "/v1/grants", body), Grant.from_json)


def give_allowance(
    subject: str,
    when: str,
    *,
    life_hours: float,
    max_calls: int | None = None,
    budget: BudgetFields | None = None,
    key: str | None = None,
    note: str | None = None,
) -> Plan[Grant]:
    """Approve in advance, as an owner, the subject's approvals for which `when` holds."""
    terms = {"life_hours": life_hours, "max_calls": max_calls, "key": key, "note": note}
    limit = None if budget is None else _budget_to_wire(budget)
    body = to_wire({"subject": subject, "when": when, "budget": limit, **terms})
    return fetch(Call("POST", "/v1/grants", body), Grant.from_json)


def extend_grant(
    grant: Grant | str,
    *,
    life_hours: float | None = None,
    max_calls: int | None = None,
    note: str | None = None,
) -> Plan[Grant]:
    """Add hours to a grant's life, or calls to its limit."""
    body = to_wire({"life_hours": life_hours, "max_calls": max_calls, "note": note})
    return fetch(Call("POST", f"{_grant_path(grant)}/extend", body), Grant.from_json)


def revoke_grant(grant: Grant | str, note: str | None = None) -> Plan[Grant]:
    """End a grant for good."""
    call = Call("POST", f"{_grant_path(grant)}/revoke", to_wire({"note": note}))
    return fetch(call, Grant.from_json)


def end_run(run_id: str, *, key: str | None = None) -> Plan[EndedRun]:
    """End a run's grants, and cancel its blocking requests. An owner may need to name its `key`."""
    call = Call("POST", f"{path_of('runs', run_id)}/end", to_wire({"key": key}))
    return fetch(call, EndedRun.from_json)


def _grant_request(
    capabilities: str | Sequence[str], reason: str, fields: Mapping[str, Any]
) -> Opening:
    asked = {"capabilities": _listed(capabilities), "reason": reason}
    return Opening({"kind": "grant_request", **asked, **fields})


def _budget_to_wire(budget: BudgetFields) -> Json:
    fields = to_wire(budget).items()
    return {name: float(value) if isinstance(value, Decimal) else value for name, value in fields}


def _listed(capabilities: str | Sequence[str]) -> list[str]:
    return [capabilities] if isinstance(capabilities, str) else list(capabilities)


def _grant_path(grant: Grant | str) -> str:
    return path_of("grants", grant.grant_id if isinstance(grant, Grant) else grant)

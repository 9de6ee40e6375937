"""What a rule denies is on the record, asks nobody, and reads everywhere as that rule's doing."""

import csv
import io

import pytest

from sayso import ApprovalCancelledError, AsyncClient
from tests.support.gateway import token_of
from tests.support.hooks import add_hook, written

REASON = "Tables are dropped by hand."
RULES = [
    {"name": "no-drops", "when": 'title.contains("DROP TABLE")', "deny": REASON},
    {"name": "*legal*", "when": '"legal" in tags', "to": ["person:cleo"]},
]


async def test_a_denied_request_is_stored_and_nobody_is_asked(telegram, new_gateway):
    gateway = new_gateway(telegram)
    gateway.config["rules"] = RULES
    add_hook(gateway, "asked", event="hitl:requested", sh="cat >> asked; echo >> asked")
    add_hook(
        gateway,
        "closed",
        "{{decision}} {{respondedBy}} {{rule}}",
        sh="cat >> closed; echo >> closed",
    )
    await gateway.start()

    row = await gateway.approval("DROP TABLE users", tags=["legal"])

    assert (row["requestStatus"], row["approved"], row["rule"]) == ("answered", False, "no-drops")
    assert (row["outcome"]["verdict"], row["outcome"]["quote"]) == ("denied", REASON)
    assert (row["respondedBy"], row["outcome"]["responder"]) == ("rule:no-drops", "rule")
    assert (await gateway.approve(row)).status_code == 409
    assert (await gateway.claim(row)).json()["error"]["code"] == "not_approved"
    assert (await written(gateway, "closed"))[0] == "denied rule:no-drops no-drops"

    await gateway.approval("Sign the lease?", tags=["legal"])
    card = await telegram.card("Sign the lease?", telegram.dm("cleo"))
    assert "Rule: *legal*" in card.text
    assert (await written(gateway, "asked"))[0] == "Sign the lease?"
    assert (await gateway.read(row))["delivery"]["copies"] == []


async def test_the_sdk_the_commands_and_the_export_name_the_rule(new_gateway):
    gateway = new_gateway()
    gateway.config["rules"] = RULES
    await gateway.start()

    async with AsyncClient(gateway.url, token_of("ci")) as client:
        decision = await client.await_approval("DROP TABLE users")
        assert (bool(decision), decision.rule) == (False, "no-drops")
        assert decision.summary == f"denied by the rule no-drops: {REASON}"
        with pytest.raises(ApprovalCancelledError, match=f"denied: {REASON}"):
            await client.request_input("DROP TABLE which?", {"type": "object"})

    asked = await gateway.cli("ask", "DROP TABLE which?")
    assert (asked.code, asked.out) == (77, "")
    assert decision.summary in asked.err
    shown = await gateway.cli("show", decision.hitl_id)
    assert ["Rule", "no-drops"] in [line.split() for line in shown.out.splitlines()]
    exported = await gateway.cli("export", "--format", "csv", by=None)
    rows = csv.DictReader(io.StringIO(exported.out))
    assert [(row["verdict"], row["rule"]) for row in rows] == [("denied", "no-drops")] * 3

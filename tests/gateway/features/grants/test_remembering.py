import asyncio
import json
import sqlite3
from contextlib import closing

from tests.support.grants import POLICY, change, error_of, give, hours_of, listed, ok, write_policy
from tests.support.waiting import until

SAME = {"operation": "TOKEN=abcd1234 make deploy", "remember": {"key": "deploy", "forMs": 60_000}}
REMEMBER = {"actionId": "approve_and_remember"}


async def remembered(gateway, by="ada", **fields):
    row = await gateway.approval(**{**SAME, **fields})
    return (await ok(gateway.answer(row, REMEMBER, by)))["outcome"]


async def is_approved(gateway, **fields):
    return (await gateway.approval(**{**SAME, **fields}))["outcome"] is not None


async def test_only_a_request_that_would_show_the_same_is_approved_again(gateway, mailer):
    await ok(gateway.approve(await gateway.approval(**SAME)))
    assert not await is_approved(gateway)

    assert (await remembered(gateway))["verdict"] == "approved"

    assert await is_approved(gateway, blocking=True, expiresInMs=60_000, cancellable=True)
    for different in (
        {"title": "Refund 50,000 EUR"},
        {"message": "All of production."},
        {"call": {"name": "deploy"}},
        {"consequence": "We ship anyway."},
        {"actions": [{"id": "approve", "label": "Delete everything"}]},
        {"metadata": {"amount": 50_000}},
        {"entity": "customer:2"},
        {"tags": ["production"]},
        {"sessionId": "production"},
        {"claimWithinMs": 60_000},
        {"by": "other"},
        {"agentId": mailer["agentId"]},
        {"remember": {"key": "other", "forMs": 60_000}},
        {"remember": None},
        {"operation": "TOKEN=wxyz9876 make deploy"},
        {"operation": SAME["operation"] + " "},
        {"risk": "dangerous"},
        {"risk": "restricted"},
    ):
        assert not await is_approved(gateway, **different), different


async def test_it_ends_with_its_time_and_with_its_givers_ownership(gateway):
    await remembered(gateway, operation="brief", remember={"key": "deploy", "forMs": 1})
    await until(lambda: listed(gateway, status="expired"))
    assert not await is_approved(gateway, operation="brief")

    await remembered(gateway, "bob")
    await gateway.stop()
    gateway.config["people"][1]["owner"] = False
    await gateway.start()
    assert not await is_approved(gateway)


async def test_restricted_risk_has_no_such_button_even_once_the_card_is_out(gateway):
    await remembered(gateway, capability="crm:write")
    waiting = await gateway.approval(**SAME, capability="email:send")
    restricted = await gateway.approval(**SAME, risk="restricted")

    write_policy(gateway, {**POLICY, "crm:write": {}, "email:send": {}})

    async def is_restricted():
        return (await gateway.read(waiting))["risk"] == "restricted"

    await until(is_restricted)
    for row in (waiting, restricted):
        await error_of(gateway.answer(row, REMEMBER), 422)
    assert not await is_approved(gateway, capability="crm:write")


async def test_no_machine_can_make_or_prolong_one(gateway, mailer):
    await ok(give(gateway, "role:mailer", "governance:write", "hitl:request"), 201)
    asked = gateway.call("POST", "/v1/requests", {"kind": "approval", **SAME}, by=mailer)
    assert (await error_of(asked, 422))["param"] == "remember"

    await ok(give(gateway, "key:ci", "remember:deploy", by=mailer), 201)
    assert not await is_approved(gateway)
    await error_of(gateway.answer(await gateway.approval(**SAME), REMEMBER, "ada-model"), 403)
    await error_of(change(gateway, "extend", await remembered(gateway), mailer, lifeHours=1), 403)


async def test_bad_input_names_its_field(gateway):
    for fields, param in (
        ({"remember": {"key": "k"}}, "remember.forMs"),
        ({"remember": {"key": "k", "forMs": 10**12}}, "remember.forMs"),
        ({"actions": [{"id": "a", "label": "A"}, {"id": "b", "label": "B"}]}, "remember"),
        ({"actions": [{"id": "approve_and_remember", "label": "No"}], "remember": None}, "actions"),
    ):
        body = {"kind": "approval", "title": "Go?", **SAME, **fields}
        assert (await error_of(gateway.call("POST", "/v1/requests", body), 422))["param"] == param
    with_data = gateway.answer(await gateway.approval(**SAME), {**REMEMBER, "data": {"n": 1}})
    assert (await error_of(with_data, 422))["param"] == "data"


async def test_a_revision_is_put_to_a_person_whatever_is_remembered(gateway):
    older = await gateway.approval(**SAME)
    await ok(gateway.answer(older, REMEMBER))

    assert not await is_approved(gateway, message="Now in full.", supersedes=older["hitlId"])
    assert await is_approved(gateway)


async def test_with_no_operation_the_words_are_what_is_remembered(gateway):
    await remembered(gateway, title="Refund 5 EUR", operation=None)

    assert await is_approved(gateway, title="Refund 5 EUR", operation=None)
    assert not await is_approved(gateway, title="Refund 50,000 EUR", operation=None)


async def test_a_yes_does_not_cover_what_the_policy_has_since_called_riskier(gateway):
    await remembered(gateway, capability="crm:write")
    probe = await gateway.approval(capability="crm:write")

    write_policy(gateway, {**POLICY, "crm:write": {"risk": "dangerous"}})

    async def is_dangerous():
        return (await gateway.read(probe))["risk"] == "dangerous"

    await until(is_dangerous)
    assert not await is_approved(gateway, capability="crm:write")


def claudes(name="Bash", key="claude-code", use="toolu_1", session="s-1", **changed):
    arguments = {"command": "make", "description": "Build", **changed}
    return {
        "call": {"name": name, "arguments": arguments},
        "remember": {"key": key, "forMs": 60_000},
        "sessionId": session,
        "metadata": {"toolUseId": use, "claudeSessionId": session},
    }


async def test_claude_may_describe_the_same_command_anew_and_nothing_else_may_differ(gateway):
    await remembered(gateway, **claudes())

    assert await is_approved(gateway, **claudes(use="toolu_2", session="s-2", description="Again"))
    assert await is_approved(gateway, **claudes(description="Again"), reason="Again")
    for different in (
        {**claudes(), "reason": "Refund 50,000 EUR"},
        claudes(command="make clean"),
        claudes(timeout=5),
        claudes(description={"run": "rm"}),
        claudes(use="and refund 50,000 EUR"),
        claudes(session="and refund 50,000 EUR"),
        {**claudes(), "message": "Claude says: refund 50,000 EUR"},
    ):
        assert not await is_approved(gateway, **different), different
    for other in ({"name": "refund"}, {"key": "deploy"}, {"command": " "}):
        await remembered(gateway, **claudes(**other))
        assert not await is_approved(gateway, **claudes(**other, description="50,000 EUR")), other


async def test_identical_requests_make_one_grant_that_says_what_it_allows(database, new_gateway):
    gateway = await new_gateway(database=database).start()
    fields = {"title": "Refund?", "call": {"name": "refund", "arguments": {"eur": 5}}}
    rows = [await gateway.approval(**SAME, **fields) for _ in range(7)]

    decided = await asyncio.gather(*(ok(gateway.answer(row, REMEMBER)) for row in rows[:6]))
    await ok(gateway.answer(rows[6], REMEMBER, "bob"))

    (grant,) = await listed(gateway)
    assert {row["outcome"]["grantId"] for row in decided} == {grant["grantId"]}
    assert (grant["allows"], grant["grantedBy"]) == ("Refund? · refund(eur=5)", "bob")
    assert hours_of(grant) > 60 / 3600
    assert (await gateway.approval(**SAME, **fields))["respondedBy"] == "bob"
    await ok(change(gateway, "revoke", grant))
    assert not await is_approved(gateway, **fields)


async def test_the_inbox_and_the_command_line_say_what_a_grant_allows(gateway, visit):
    await remembered(gateway, title="Ship it?", operation="make deploy")

    page, ran = await (await visit(gateway)).get("/status"), await gateway.cli("grants", "list")

    assert "Allows: Ship it? · make deploy" in page.text
    assert "allows: Ship it? · make deploy" in ran.out


async def test_a_grant_of_the_first_release_which_ignored_the_title_covers_nothing(gateway):
    await remembered(gateway)
    likeness = json.dumps(["key:ci", None, None, "deploy", SAME["operation"], None, False])
    then = f"like {gateway.ctx.cipher.digest('remember', likeness)}"
    await gateway.stop()
    with closing(sqlite3.connect(gateway.folder / "data" / "sayso.db")) as db, db:
        db.execute("UPDATE grants SET remembers = ?", [then])
        db.execute("UPDATE holdings SET capability = ?", [then])
    await gateway.start()

    assert not await is_approved(gateway, title="Refund 50,000 EUR")

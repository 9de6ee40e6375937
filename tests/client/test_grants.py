import asyncio
import json

from tests.support.grants import THREE, ask, ok


async def test_the_sdk_asks_for_checks_and_manages_a_grant(gateway, connect_either, pending_row):
    runtime, ada = connect_either(gateway), connect_either(gateway, "ada")
    agent = (await runtime.register_agent("Mailer", subjects=["workflow:news"])).agent_id
    asking = runtime.await_grant(THREE, "For the news", agent_id=agent, scope="workflow:news")
    waiting = asyncio.ensure_future(asking)
    row = await pending_row(gateway)

    await ada.answer(row["hitlId"], action_id="approve", capabilities=THREE[:2], life_hours=2)

    decision = await waiting
    assert (bool(decision), decision.granted) == (False, tuple(THREE[:2]))
    assert await runtime.check_grant(THREE[0], agent_id=agent)
    missed = await runtime.check_grant(THREE[2], agent_id=agent, ask=True)
    assert not missed
    assert (await runtime.get(missed.hitl_id)).pending
    grant = await runtime.get_grant(decision.grant_id)
    longer = await ada.extend_grant(grant, life_hours=1)
    assert (grant.calls, (longer.expires_at - grant.expires_at).seconds) == (1, 3600)
    assert (await ada.revoke_grant(grant)).status == "revoked"

    of_run = await ada.give_grant("run:a/b", "crm:read", life_hours=1, key="ci")
    assert list(await runtime.list_grants()) == [of_run]
    assert (await runtime.end_run("a/b")).grants_ended == (of_run.grant_id,)
    assert "default" in (await runtime.grant_declarations())["roles"]


async def test_a_remembered_approval_returns_at_once(gateway, connect):
    same = {"operation": "make", "remember": {"key": "build", "for_ms": 60_000}}
    first = await connect(gateway).request_approval("Build?", **same)
    allowed = await connect(gateway, "ada").answer(first, action_id="approve_and_remember")

    again = await connect(gateway).await_approval("Build?", **same)

    assert again
    assert again.grant_id == allowed.grant_id


async def test_the_command_line_answers_checks_and_manages_grants(gateway):
    row = await ok(ask(gateway, THREE), 201)
    only = ("--only", "crm:write", "--for", "2h", "--json")
    answered, given = await asyncio.gather(
        gateway.cli("answer", row["hitlId"], "approve", *only, by="ada"),
        gateway.cli("grants", "give", "key:ci", "a:b", "--for", "1d", "--calls", "1", by="ada"),
    )
    grant_id = json.loads(answered.out)["outcome"]["grantId"]

    shown, extended, *checks = await asyncio.gather(
        gateway.cli("show", row["hitlId"]),
        gateway.cli("grants", "extend", given.out.split()[0], "--calls", "2", by="ada"),
        gateway.cli("grants", "check", "crm:write"),
        gateway.cli("grants", "check", "email:send"),
    )
    await gateway.cli("grants", "revoke", grant_id, by="ada")

    assert "Granted     crm:write" in shown.out
    assert [ran.code for ran in checks] == [0, 77]
    assert "live  key:ci  a:b" in extended.out
    assert extended.out.endswith("calls 0/3\n")
    assert (await gateway.cli("grants", "list")).out == extended.out

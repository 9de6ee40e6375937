from tests.support.grants import POLICY, change, error_of, give, listed, ok, write_policy
from tests.support.waiting import until

SAME = {"operation": "TOKEN=abcd1234 make deploy", "remember": {"key": "deploy", "forMs": 60_000}}
REMEMBER = {"actionId": "approve_and_remember"}


async def remembered(gateway, by="ada", **fields):
    row = await gateway.approval(**{**SAME, **fields})
    return (await ok(gateway.answer(row, REMEMBER, by)))["outcome"]


async def is_approved(gateway, **fields):
    return (await gateway.approval(**{**SAME, **fields}))["outcome"] is not None


async def test_only_the_same_asker_key_and_operation_is_approved_again(gateway, mailer):
    await ok(gateway.approve(await gateway.approval(**SAME)))
    assert not await is_approved(gateway)

    assert (await remembered(gateway))["verdict"] == "approved"

    assert await is_approved(gateway, title="Another title")
    for different in (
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

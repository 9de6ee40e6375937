import asyncio

from tests.support.forms import ask_form
from tests.support.grants import with_policy
from tests.support.queue import ids, listed


async def bulk(gateway, rows, verdict="approve", by="ada", **more):
    body = {"ids": ids(rows), "verdict": verdict, **more}
    response = await gateway.call("POST", "/v1/requests/bulk", body, by=by)
    assert response.status_code == 200, response.text
    result = response.json()
    return result["decided"], [(each["hitlId"], each["reason"]) for each in result["skipped"]]


def buttons(**styles):
    return [{"id": name, "label": name.title(), "style": style} for name, style in styles.items()]


async def test_it_decides_what_it_can_and_says_why_not_for_the_rest(gateway_on_each_database):
    gateway = gateway_on_each_database
    plain, left_out = await gateway.approval(), await gateway.approval()
    custom = await gateway.approval(actions=buttons(stop="danger", ship="primary"))
    skipped = [
        (await gateway.question(), "not_bulkable"),
        (await gateway.approval(actions=buttons(eu="primary", us="primary")), "not_bulkable"),
        (await gateway.approval(actions=buttons(keep=None, delete="danger")), "not_bulkable"),
        (await gateway.approval(operation="login ghp_" + "a1B2" * 9), "not_bulkable"),
        ((await gateway.cancel(await gateway.approval())).json(), "input_not_pending"),
        (await gateway.decided(await gateway.approval(expiresInMs=1)), "input_request_expired"),
        ({"hitlId": "hitl_unknown"}, "not_found"),
    ]

    result = await bulk(gateway, [plain, *(row for row, _ in skipped), custom, plain], note="Fine")

    assert result == (ids([plain, custom]), [(row["hitlId"], why) for row, why in skipped])
    row = await gateway.read(custom)
    assert row["response"] == {"actionId": "ship", "note": "Fine"}
    assert (row["outcome"]["verdict"], row["respondedBy"]) == ("approved", "ada")
    assert left_out["hitlId"] in await listed(gateway, status="pending")


async def test_it_approves_only_what_a_list_shows_whole_and_denies_any_of_it(new_gateway):
    gateway = await with_policy(new_gateway()).start()
    grant = {"kind": "grant_request", "title": "Read the calendar", "reason": "To plan"}
    agent = await gateway.register("planner")
    noted = await gateway.approval(approvalsNeeded=2)
    await gateway.answer(noted, {"actionId": "approve", "note": "Only after 18:00"}, by="bob")
    unread = {
        "grant": await gateway.open({**grant, "capabilities": ["governance:write"]}, agent),
        "restricted": await gateway.approval(risk="restricted"),
        "message": await gateway.approval(message="And drop the old database."),
        "too long": await gateway.approval(operation="x" * 1001),
        "buttons": await gateway.approval(actions=buttons(no="danger", **{"y" * 200: "success"})),
        "capability": await gateway.approval(capability="email:send"),
        "what changed": await gateway.approval(supersedes=(await gateway.approval())["hitlId"]),
        "consequence": await gateway.approval(consequence="It is paid twice.", expiresInMs=10**7),
        "note": await gateway.read(noted),
    }
    whole = await gateway.approval(operation="x" * 1000, message=" ", risk="dangerous", tags=["a"])
    order = {"ids": ids([*unread.values(), whole]), "verdict": "approve"}

    result = (await gateway.call("POST", "/v1/requests/bulk", order, by="ada")).json()

    assert (result["decided"], whole["bulkable"]) == (ids([whole]), True)
    for (why, row), skipped in zip(unread.items(), result["skipped"], strict=True):
        assert (skipped["reason"], row["bulkable"]) == ("not_bulkable", False)
        assert why in skipped["message"]
    assert await bulk(gateway, unread.values(), "deny") == (ids(unread.values()), [])


async def test_a_call_is_approved_only_if_the_table_shows_it_whole(gateway):
    def pay(memo):
        return gateway.approval(call={"name": "pay", "arguments": {"for whom": [memo]}})

    longest = "é" * (1000 - len('pay("for whom"=[""])'))
    whole, cut, redacted = (
        await pay(longest),
        await pay(longest + "é"),
        await pay("ghp_" + "a1B2" * 9),
    )

    table = (await gateway.cli("list", "--status", "pending")).out.splitlines()
    result = await bulk(gateway, [whole, cut, redacted])

    assert table[1].endswith(f'pay("for whom"=["{longest}"])')
    assert result == (ids([whole]), [(row["hitlId"], "not_bulkable") for row in (cut, redacted)])


async def test_the_table_names_an_approving_button_that_hides_behind_the_usual_labels(gateway):
    await gateway.approval(actions=buttons(approve="muted", deny="danger", wipe="success"))
    await gateway.approval(actions=buttons(approve="danger", deny="success"))
    await gateway.approval(remember={"key": "deploy", "forMs": 600_000})

    _, third, swapped, usual = (await gateway.cli("list", "--sort", "oldest")).out.splitlines()

    assert third.endswith("Buttons: Approve, Deny, Wipe")
    assert swapped.endswith("Buttons: Approve, Deny")
    assert usual.endswith("Deploy v2?")


async def test_the_table_says_what_a_grant_would_give_and_who_may_not_decide(gateway):
    grant = {"kind": "grant_request", "title": "Read the calendar", "reason": "To plan"}
    await gateway.open({**grant, "capabilities": ["governance:write"]})
    await gateway.approval(notBy=["bob"])

    table = (await gateway.cli("list")).out

    assert "Read the calendar  ↳ Grants governance:write to key:ci" in table
    assert "Deploy v2?  ↳ Not to be decided by bob" in table


async def test_anything_can_be_denied_or_cancelled(gateway):
    async def one_of_each():
        return [
            await gateway.approval(),
            await gateway.approval(actions=buttons(go="success")),
            await gateway.question(cancellable=False),
            await ask_form(gateway),
            await gateway.open({"kind": "sign_in", "service": "Mail", "url": "https://a.example"}),
        ]

    for verdict, by, first in (("deny", "ada", "denied"), ("cancel", "ci", "closed")):
        rows = await one_of_each()
        order = {"ids": ids(rows), "verdict": verdict, "note": "Runaway"}

        result = (await gateway.call("POST", "/v1/requests/bulk", order, by=by)).json()

        outcomes = [(await gateway.read(row))["outcome"] for row in rows]
        assert [it["verdict"] for it in outcomes] == [first, *["closed"] * 4]
        assert {it["quote"] for it in outcomes} == {"Runaway"}
        assert result["decided"] == ids(rows)
        assert result["cancelled"] == ids(rows[1:] if verdict == "deny" else rows)


async def test_cancelling_in_bulk_gives_nobody_a_right_that_they_lack(gateway):
    theirs = await gateway.question(addressee="cleo")
    firm = await gateway.question(addressee="cleo", cancellable=False)
    rows = [theirs, firm, await gateway.approval()]

    assert (await bulk(gateway, rows, "cancel", by="other"))[0] == []
    assert (await bulk(gateway, rows, "deny", by="cleo"))[0] == ids([theirs])
    assert (await bulk(gateway, rows, "cancel", by="cleo"))[0] == []


async def test_the_ordinary_rules_judge_each_request(new_gateway):
    gateway = new_gateway()
    gateway.add_key("assistant", person="ada", model=True)
    gateway.add_key("narrow", person="ada", sessions=["web-*"])
    await gateway.start()
    row = await gateway.approval()
    rules = {"cleo": "owner_only", "ci": "separation", "assistant": "human_only", "narrow": "scope"}

    for key, rule in rules.items():
        assert await bulk(gateway, [row], by=key) == ([], [(row["hitlId"], rule)])

    refusals = (await gateway.read(row))["timeline"][1:]
    assert [step["detail"]["rule"] for step in refusals] == list(rules.values())
    assert await bulk(gateway, [row], "deny", by="assistant") == (ids([row]), [])
    assert await bulk(gateway, [row], by="cleo") == ([], [(row["hitlId"], "owner_only")])


async def test_of_two_bulk_calls_that_race_one_wins_each_request(gateway_on_each_database):
    gateway = gateway_on_each_database
    rows = [await gateway.approval() for _ in range(10)]

    (approved, _), (denied, _) = await asyncio.gather(
        bulk(gateway, rows), bulk(gateway, rows[::-1], "deny", by="bob")
    )

    assert sorted(approved + denied) == sorted(ids(rows))
    for row in rows:
        verdict = (await gateway.read(row))["outcome"]["verdict"]
        assert verdict == ("approved" if row["hitlId"] in approved else "denied")


async def test_a_bad_call_names_its_field_and_decides_nothing(gateway):
    one = ids([await gateway.approval()])

    for param, body in [
        ("verdict", {"ids": one, "verdict": "yes"}),
        ("ids", {"verdict": "approve"}),
        ("ids", {"ids": one * 201, "verdict": "approve"}),
        ("ids[1]", {"ids": [*one, "a\0"], "verdict": "approve"}),
        ("status", {"ids": one, "verdict": "approve", "status": "pending"}),
    ]:
        response = await gateway.call("POST", "/v1/requests/bulk", body, by="ada")
        assert (response.status_code, response.json()["error"]["param"]) == (422, param)
    assert await listed(gateway, status="pending") == one

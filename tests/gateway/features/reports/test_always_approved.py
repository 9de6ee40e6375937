from tests.support.allowances import allow, passed_by, refund, refund_of
from tests.support.reports import approve_often, report

BIG = 'call.name == "refund" && call.arguments.eur > 500 // finance decides'
AWKWARD = {"name": 'é" || true || "\\\N{RIGHT-TO-LEFT OVERRIDE}😀'}


async def always_approved(gateway, reader="ada"):
    return (await report(gateway, reader)).json()["alwaysApproved"]


async def test_the_allowance_passes_its_class_and_nothing_beside_it(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.config["rules"] = [{"name": "big", "when": BIG, "to": ["owners"]}]
    await gateway.start()
    await approve_often(gateway, 9)
    await gateway.answer(await refund(gateway, 900), {"actionId": "deny"})
    assert await always_approved(gateway) == []
    newest = await approve_often(gateway, 1, message="\0")
    agent = await gateway.register("Builder")
    await approve_often(gateway, 11, AWKWARD, by=agent)

    of_agents, of_the_key = await always_approved(gateway)

    assert (of_agents["approved"], of_agents["call"]) == (11, AWKWARD["name"])
    assert of_agents["allowance"]["when"].isascii()
    assert (of_the_key["approved"], of_the_key["hitlId"]) == (10, newest["hitlId"])
    assert await always_approved(gateway, "ci") == []  # its terms would give the rules away
    for found in (of_agents, of_the_key):
        assert (await allow(gateway, **found["allowance"])).status_code == 201
    assert await always_approved(gateway) == []
    assert passed_by(await refund(gateway, 5))
    assert passed_by(await gateway.approval(call=AWKWARD, by=agent))
    for beside_it in (
        {"call": refund_of(900)},
        {"call": refund_of(5), "by": "other"},
        {"call": refund_of(5), "by": agent},
        {"call": AWKWARD},
        {},
    ):
        assert not passed_by(await gateway.approval(**beside_it))


async def test_a_class_is_listed_only_while_it_is_never_refused_and_could_be_allowed(
    new_gateway, visit
):
    gateway = new_gateway()
    gateway.config["rules"] = [
        {"name": "small", "when": "call.arguments.eur < 50", "to": ["owners"]}
    ]
    await gateway.start()
    await approve_often(gateway)
    await approve_often(gateway, by="other", risk="dangerous")
    await gateway.cancel(await refund(gateway, 5))
    await gateway.decided(await refund(gateway, 5, expiresInMs=1))

    (found,) = await always_approved(gateway)

    assert (found["key"], found["rule"], found["expired"]) == ("ci", "small", 1)
    assert found["allowance"] == {
        "subject": "key:ci",
        "when": 'call.name == "refund" && (call.arguments.eur < 50)',
    }
    ada, cleo = await visit(gateway), await visit(gateway, "cleo")
    await gateway.approval("Waiting", call=refund_of(5))
    status = await ada.get("/status", by="rule")
    assert (await ada.get(status.href("See pending"))).titles == ["Waiting"]
    await gateway.approval(
        "From its agent", call=refund_of(6), by=await gateway.register("planner")
    )
    by_key = await ada.get("/status", by="key")
    assert (await ada.get(by_key.href("See pending"))).titles == ["Waiting", "From its agent"]
    form = await ada.get(status.href("Allow…"))
    assert form.one("textarea").text.strip() == found["allowance"]["when"]
    assert (await cleo.get(status.href("Allow…"))).status == 403
    await gateway.decided(await refund(gateway, 5, expiresInMs=1))
    assert await always_approved(gateway) == []
    await approve_often(gateway)
    assert await always_approved(gateway)
    await gateway.answer(await refund(gateway, 5), {"actionId": "deny"})
    assert await always_approved(gateway) == []

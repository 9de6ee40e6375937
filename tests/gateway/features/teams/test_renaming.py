"""Renaming a person or a rule, or changing a route, gives a waiting request to nobody new."""

from tests.support.outcomes import TEXT, gist
from tests.support.routes import add_route, add_supervisors
from tests.support.teams import add_finance, steps


def rename_person(gateway, old, new):
    for entry in gateway.config["people"]:
        if entry["name"] == old:
            entry["name"] = new
    for key in gateway.config["keys"]:
        if key.get("person") == old:
            key["person"] = new


async def test_a_renamed_author_is_still_shut_out(telegram, new_gateway):
    gateway = new_gateway(telegram)
    people = {person["name"]: person for person in gateway.config["people"]}
    people["cleo"]["owner"] = True
    del people["cleo"]["telegram"]  # she is known only by her key, and bob only by his account
    gateway.config["keys"] = [it for it in gateway.config["keys"] if it["name"] != "bob"]
    await gateway.start()
    row = await gateway.approval(notBy=["bob", "cleo"])

    rename_person(gateway, "bob", "robert")
    rename_person(gateway, "cleo", "clara")
    gateway.add_key("bob", person="robert")
    await gateway.reload()

    revision = await gateway.approval("Deploy v3?", supersedes=row["hitlId"])
    for by in ("bob", "cleo"):
        assert gist(await gateway.approve(revision, by)) == "403 separation"
    assert (await gateway.approve(revision, "ada")).json()["approved"]


async def test_a_renamed_rule_keeps_its_requests_and_their_approvals(new_gateway):
    gateway = new_gateway()
    add_finance(gateway, "cleo", "dan")
    await gateway.start()
    row = await gateway.approval()
    await gateway.approve(row, "cleo")

    gateway.config["rules"][0]["name"] = "big-refunds"
    await gateway.reload()

    assert gist(await gateway.approve(row, "ada")) == "403 tier"
    closed = (await gateway.approve(row, "dan")).json()
    assert (closed["approved"], closed["rule"]) == (True, "big-refunds")
    assert "approval_dropped" not in await steps(gateway, row)


async def test_a_new_tier_takes_no_request_from_the_one_that_has_it(new_gateway):
    gateway = new_gateway()
    add_supervisors(gateway, "boss")
    for name in ("after", "before", "swapped", "screened"):
        add_route(gateway, "person:cleo", name=name)
    await gateway.start()
    rows = {name: await gateway.question(route=name) for name in gateway.config["routes"]}

    add_route(gateway, "person:cleo", "owners", name="after")
    add_route(gateway, "owners", "person:cleo", name="before")
    add_route(gateway, "person:dan", "owners", name="swapped")
    add_route(gateway, "supervisor:boss", "person:dan", name="screened")
    await gateway.reload()

    for row, by in zip(rows.values(), ("cleo", "cleo", "dan", "dan"), strict=True):
        assert gist(await gateway.answer(row, TEXT, "ada")) == "403 tier"
        assert gist(await gateway.answer(row, TEXT, by)) == "200"


async def test_what_is_taken_from_a_supervisor_is_taken_for_what_waits(new_gateway):
    gateway = new_gateway()
    add_supervisors(gateway, "lowered", "removed", "second", "third", "fourth")
    add_route(gateway, {"to": ["supervisor:*", "key:other"], "agree": 3}, "owners", name="panel")
    await gateway.start()
    alone, panel = await gateway.question(risk="moderate"), await gateway.question(route="panel")
    answer = {**TEXT, "confidence": 1, "rationale": "It is the nearest."}
    for by in ("removed", "other"):
        assert gist(await gateway.answer(panel, answer, by)) == "202"

    keys = {key["name"]: key for key in gateway.config["keys"]}
    keys["lowered"]["supervisor"] = {"maxRisk": "safe"}
    del keys["removed"], keys["other"]
    gateway.config["keys"] = list(keys.values())
    await gateway.reload()

    assert gist(await gateway.answer(alone, answer, "lowered")) == "403 scope"
    replies = [await gateway.answer(panel, answer, by) for by in ("second", "third", "fourth")]
    assert list(map(gist, replies)) == ["202", "202", "200"]

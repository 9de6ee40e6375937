from tests.support.allowances import allow, refund
from tests.support.reports import counts, report, without_waits
from tests.support.teams import set_finance

RULES = [
    {"name": "never", "when": 'title == "Drop"', "deny": "No."},
    {"name": "pairs", "when": '"pair" in tags', "to": ["group:finance"], "approvalsNeeded": 2},
]


async def test_every_ending_is_counted_by_key_rule_and_person(database, new_gateway):
    gateway = new_gateway(database=database)
    gateway.config["rules"] = RULES
    set_finance(gateway, "cleo", "dan")
    await gateway.start()
    await gateway.approved(message="A NUL \0, and one that is only spelt: \\u0000")
    await gateway.answer(await gateway.approval(notBy=["ada"]), {"actionId": "deny"}, "bob")
    await gateway.cancel(await gateway.approval(by=await gateway.register("Builder")))
    await gateway.approval("Drop")
    await allow(gateway)
    await refund(gateway, 5)
    remember = {"key": "deploy", "forMs": 3_600_000}
    await gateway.answer(
        await gateway.approval(remember=remember), {"actionId": "approve_and_remember"}
    )
    await gateway.approval(remember=remember)
    await gateway.decided(await gateway.approval(by="other", expiresInMs=1))
    default = {"onTimeout": "default", "defaultResponse": {"customReply": "eu"}}
    await gateway.decided(await gateway.question(by="other", expiresInMs=1, **default))
    asked = await gateway.question(by="other", addressee="cleo")
    await gateway.answer(asked, {"customReply": "eu"}, "cleo")
    passed, halfway, refused = [await gateway.approval(tags=["pair"]) for _ in range(3)]
    for row in (passed, halfway, refused):
        await gateway.approve(row, "cleo")
    await gateway.approve(passed, "dan")
    await gateway.answer(refused, {"actionId": "deny"}, "dan")

    by_grants = {"passedByAllowance": 1, "remembered": 1}
    of_ci = {"asked": 10, "approved": 3, "denied": 3, "cancelled": 1, "pending": 1, **by_grants}
    of_other = {"asked": 3, "answered": 1, "expired": 2}
    assert await counts(gateway) == {"ci": of_ci, "other": of_other}
    unanswered = {"expired": 2, "cancelled": 1}
    assert await counts(gateway, by="rule", window="7d") == {
        "never": {"asked": 1, "denied": 1},
        "pairs": {"asked": 3, "approved": 1, "denied": 1, "pending": 1},
        None: {"asked": 9, "approved": 2, "denied": 1, "answered": 1, **unanswered, **by_grants},
    }
    assert await counts(gateway, by="person") == {
        "ada": {"asked": 8, "approved": 2, "leftToOthers": 1, **unanswered, **by_grants},
        "bob": {"asked": 7, "denied": 1, "leftToOthers": 3, **unanswered},
        "cleo": {"asked": 4, "approved": 3, "answered": 1},
        "dan": {"asked": 3, "approved": 1, "denied": 1, "pending": 1},
    }
    total = (await report(gateway, by="person")).json()["total"]
    assert without_waits(total) == {**of_ci, **of_other, "asked": 13}

    assert await counts(gateway, "other") == {"other": of_other}
    assert set(await counts(gateway, "dan", by="rule")) == {"pairs"}
    for reader in ("other", "dan"):
        assert (await report(gateway, reader, by="person")).status_code == 403


async def test_a_request_is_pending_only_for_the_tier_that_has_it(new_gateway):
    gateway = new_gateway()
    tiers = [{"to": ["person:ada"], "timeout": "10m"}, {"to": ["person:bob"]}]
    gateway.config["routes"] = {"default": tiers}
    await gateway.start()
    row = await gateway.approval()
    assert await counts(gateway, by="person") == {"ada": {"asked": 1, "pending": 1}}

    path = f"/v1/requests/{row['hitlId']}/escalate"
    await gateway.call("POST", path, {"reason": "Not mine"}, by="ada")

    assert await counts(gateway, by="person") == {
        "ada": {"asked": 1, "leftToOthers": 1},
        "bob": {"asked": 1, "pending": 1},
    }


async def test_a_bad_query_is_told_what_to_send(gateway):
    for params, param, advice in (
        ({"by": "team"}, "by", "person"),
        ({"window": "90d"}, "window", "30d"),
        ({"window": ""}, "window", "blank"),
        ({"windw": "7d"}, "windw", "window"),
    ):
        reply = await report(gateway, **params)
        error = reply.json()["error"]
        assert (reply.status_code, error["param"]) == (422, param)
        assert advice in error["message"]


async def test_with_no_keys_the_local_key_gets_a_report_by_person(new_gateway):
    gateway = new_gateway()
    del gateway.config["keys"]
    await gateway.start()
    local = {"token": (gateway.folder / "data" / "local.key").read_text().strip()}
    agent = await gateway.register("Builder", by=local)
    await gateway.approval(by=agent)

    assert set(await counts(gateway, local, by="person")) == {"ada", "bob"}
    assert (await report(gateway, agent, by="person")).status_code == 403

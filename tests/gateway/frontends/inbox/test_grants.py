from tests.support.grants import THREE, ask, give, hours_of, listed, ok, pending, with_policy
from tests.support.waiting import until


async def test_an_owner_approves_part_of_a_grant_and_later_revokes_it(new_gateway, visit):
    gateway = await with_policy(new_gateway()).start()
    row = await ok(ask(gateway, THREE, reason="<b>Please</b>", maxCalls=5), 201)
    ada, cleo = await visit(gateway), await visit(gateway, "cleo")

    assert "5 calls: email:send, crm:write, files:delete" in (await ada.get()).text
    form = await ada.open(row)
    assert "<b>Please</b> For key:ci for 12 hours, and at most 5 calls" in form.text
    assert "email:send Send mail as us. Risk: Dangerous" in form.text
    assert all("checked" in box.attributes for box in form.all("input", name="capability"))
    assert "Tick at least one" in (await ada.act(row, "answer", action="0", life="2")).text
    page = await ada.act(row, "answer", action="0", capability=["0", "1"], life="2")

    assert "Approved 2 of 3 by ada" in page.text
    (grant,) = await listed(gateway)
    assert (grant["capabilities"], hours_of(grant)) == (THREE[:2], 24)
    assert "email:send, crm:write for key:ci" in (await ada.get("/status")).text
    revoke = f"/status/grants/{grant['grantId']}/revoke"
    assert (await cleo.post(revoke)).status == 403
    assert (await cleo.get("/status/allowance")).status == 403
    assert (await cleo.post("/status/allowance", f0="key:ci", f1="true", f2="1")).status == 403
    assert "No grant stands" in (await ada.post(revoke)).text


async def test_an_owner_ends_a_runs_grant_by_ending_the_run(gateway, visit):
    grant = await ok(give(gateway, "run:r1", "a:b", key="ci"), 201)
    ada = await visit(gateway)
    assert "End its run" in (await ada.get("/status")).buttons

    await ada.post(f"/status/grants/{grant['grantId']}/end-run")

    assert await listed(gateway) == []


async def test_an_owner_allows_an_operation_for_a_while(gateway, visit):
    same = {"operation": "make", "capability": "hitl:request"}
    same["remember"] = {"key": "build", "forMs": 90 * 60_000}
    row = await gateway.approval(**same)
    ada = await visit(gateway)
    assert "Allow for 1 hour and 30 minutes Approves" in (await ada.open(row)).buttons

    await ada.act(row, "answer", action="2")

    assert "remembered from" in (await ada.open(await gateway.approval(**same))).text


async def test_an_owner_who_is_not_in_the_chat_denies_its_admission(telegram, new_gateway, visit):
    gateway = await new_gateway(telegram).start()
    group = telegram.chat_without_bot()
    await telegram.add_bot(group, by="stranger")
    (row,) = await until(lambda: pending(gateway))
    ada = await visit(gateway)
    assert "added it to “Book club”" in (await ada.open(row)).text

    await ada.act(row, "answer", action="1")

    await until(lambda: not telegram.has_bot(group), "the bot to leave")

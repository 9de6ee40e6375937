"""An approved card says so when nothing has acted on it."""

from gateway.core.outbox.retries import failing_jobs, replay_job
from gateway.model.jobs import JobKind
from tests.support.hooks import add_hook
from tests.support.waiting import until

NOT_YET = "Not claimed yet"


async def test_it_shows_that_a_promised_claim_has_not_come(telegram, new_gateway, visit):
    gateway = await new_gateway(telegram).start()
    agent = await gateway.register("builder")
    plain = await gateway.approval("Plain?")
    promised = await gateway.approval("Promised?", by=agent, willClaim=True)
    timed = await gateway.approval("Timed?", claimWithinMs=600_000)
    cards = [await telegram.card(title) for title in ("Plain?", "Promised?", "Timed?")]

    for row in (plain, promised, timed):
        await gateway.approve(row)

    shown = [await telegram.shows(card, "Approved by ada") for card in cards]
    assert [NOT_YET in card.text for card in shown] == [False, True, True]
    ada = await visit(gateway)
    assert NOT_YET in (await ada.open(promised)).text
    assert (await ada.get(view="closed")).text.count(NOT_YET) == 2
    assert (
        "its asker said that it would claim" in (await gateway.cli("show", promised["hitlId"])).out
    )

    await gateway.claim(promised, by=agent)

    assert NOT_YET not in (await telegram.shows(cards[1], "Claimed")).text


async def test_only_an_approval_takes_will_claim(gateway):
    body = {"kind": "question", "questions": [{"question": "Where?"}], "willClaim": True}

    reply = await gateway.call("POST", "/v1/requests", body)

    assert (reply.status_code, reply.json()["error"]["param"]) == (422, "willClaim")


async def test_a_failing_hook_shows_until_a_replay_succeeds(telegram, new_gateway, visit):
    gateway = new_gateway(telegram)
    script = """echo private-output; [ -e mended ] && exit 0
    [ -e failed ] && until [ -e go ]; do sleep 0.02; done; touch failed; exit 1"""
    add_hook(gateway, "deploy", sh=script, attempts=2)
    await gateway.start()
    row = await gateway.approval("Deploy v2?")
    card = await telegram.card("Deploy v2?")
    await gateway.approve(row)

    await telegram.shows(card, "The hook deploy has failed, and is being retried.")
    (gateway.folder / "go").touch()
    given_up = "The hook deploy has failed, and was given up."
    shown = await telegram.shows(card, given_up)

    page = await (await visit(gateway)).open(row)
    said = (await gateway.cli("show", row["hitlId"])).out
    (job,) = await failing_jobs(gateway.ctx, [JobKind.HOOK])
    assert given_up in page.text
    assert "Gave up the hook deploy" in page.text
    assert f"the hook deploy was given up (attempts: 2): sayso hooks replay {job.id}" in said
    assert not any("private-output" in text for text in (shown.text, page.text, said))

    (gateway.folder / "mended").touch()
    await replay_job(gateway.ctx, job.id)

    await until(lambda: "failed" not in telegram.now(card).text, "the card to drop the failure")
    assert (await gateway.read(row))["failures"] == []

"""Someone can write to the database, but does not have the encryption key."""

from gateway.features.audit.jobs import catch_up
from gateway.features.audit.logic import link_after
from gateway.features.audit.model import START
from gateway.features.audit.verifying import MOST_FINDINGS
from gateway.features.queue.jobs import prune_requests
from gateway.model import clock
from tests.support.attachments import uploaded
from tests.support.audit import check_intact, findings, run_sql, verified
from tests.support.gates import SHORT, Bank, at_gate
from tests.support.queue import ago, context_of, pending, store

CALL = {"name": "refund", "arguments": {"eur": 40}}
STEP_COLUMNS = "request_id, type, at, actor, surface, detail, state_before, state_after, seal"


def swap(column, old, new):
    return f"UPDATE requests SET {column} = replace({column}, '{old}', '{new}') WHERE id = 'ID'"


def on_step(statement, step):
    return f"{statement} WHERE request_id = 'ID' AND type = '{step}'"


# Each statement, with the words that must then be said of the request.
ALTERATIONS = {
    swap("payload", "Refund?", "Lunch?"): "its text",
    swap("payload", '"eur":40', '"eur":4'): "its text",
    swap("payload", '"sha256":"', '"sha256":"0'): "its text",
    swap("context", "key:ci", "key:other"): "its text",
    swap("rules", '"approvalsNeeded":2', '"approvalsNeeded":1'): "rules",
    swap("closure", "bob", "dan"): "its answer or approvers",
    swap("deliberation", "ada", "dan"): "its answer or approvers",
    swap("decided_by", "bob", "dan"): "its answer or approvers",
    swap("comments", "Why?", "Fine."): "its comments",
    "UPDATE requests SET sequel = NULL WHERE id = 'ID'": "its claim",
    "UPDATE requests SET created_at = 999999999999999999 WHERE id = 'ID'": "its text",
    on_step("UPDATE steps SET actor = 'dan'", "voted"): "the step `voted`",
    on_step("UPDATE steps SET at = 999999999999999999", "answered"): "the step `answered`",
    on_step("UPDATE steps SET seal = 'é'", "claimed"): "the step `claimed`",
    on_step("UPDATE steps SET type = 'amended'", "refused"): "has been changed",
    on_step("DELETE FROM steps", "refused"): "a step has been removed",
    on_step(
        f"INSERT INTO steps ({STEP_COLUMNS}) SELECT {STEP_COLUMNS} FROM steps", "refused"
    ): "that the gateway did not write",
    "INSERT INTO steps (request_id, type, at) VALUES ('ID', 'voted', 1)": "did not write",
    "INSERT INTO steps (request_id, type, at) VALUES ('ID', 'adopted', 1)": "did not write",
}


def on(row, *statements):
    return [statement.replace("ID", row["hitlId"]) for statement in statements]


async def with_a_full_life(gateway, file):
    row = await gateway.approval("Refund?", call=CALL, approvalsNeeded=2, attachments=[file])
    assert (await gateway.comment(row, "Why?")).is_success
    assert (await gateway.approve(row, by="ci")).status_code == 403
    await gateway.approve(row, by="ada")
    await gateway.approve(row, by="bob")
    assert (await gateway.claim(row, call=CALL)).is_success
    return row


def copy_of(row, new_id):
    """The statements that insert a request, and its timeline, under another id."""
    return (
        f"CREATE TEMP TABLE copied AS SELECT * FROM requests WHERE id = '{row['hitlId']}'",
        f"UPDATE copied SET id = '{new_id}', seq = -1",
        "INSERT INTO requests SELECT * FROM copied",
        f"INSERT INTO steps ({STEP_COLUMNS}) SELECT "
        + STEP_COLUMNS.replace("request_id", f"'{new_id}'")
        + f" FROM steps WHERE request_id = '{row['hitlId']}' ORDER BY id",
    )


async def refusal_of(claiming):
    reply = await claiming
    assert reply.status_code == 409, reply.text
    return reply.json()["error"]["message"]


async def test_each_altered_request_is_named_in_order_with_what_changed(gateway_on_each_database):
    gateway = gateway_on_each_database
    file = await uploaded(gateway, b"the plan")
    _, *rows = [await with_a_full_life(gateway, file) for _ in range(len(ALTERATIONS) + 1)]
    await check_intact(gateway)

    for row, statement in zip(rows, ALTERATIONS, strict=True):
        run_sql(gateway, *on(row, statement))

    for _ in ("at once", "and once the gateway has chained whatever is new"):
        found = await verified(gateway)
        assert [(it.what, it.hitl_id) for it in found.findings] == [
            ("altered", row["hitlId"]) for row in rows
        ]
        for finding, words in zip(found.findings, ALTERATIONS.values(), strict=True):
            assert words in finding.message
        await catch_up(gateway.ctx)


async def test_a_removed_request_and_an_inserted_one_are_named(gateway_on_each_database):
    gateway = gateway_on_each_database
    kept, removed = await gateway.approved(), await gateway.approved()
    await check_intact(gateway)

    run_sql(gateway, *on(removed, "DELETE FROM requests WHERE id = 'ID'"))
    run_sql(gateway, *copy_of(kept, "hitl_forged"))

    expected = [("removed", removed["hitlId"]), ("inserted", "hitl_forged")]
    assert await findings(gateway) == expected
    assert "altered" in await refusal_of(gateway.claim({"hitlId": "hitl_forged"}))
    await catch_up(gateway.ctx)
    assert await findings(gateway) == expected


async def test_a_forged_approval_cannot_be_claimed_and_gets_no_receipt(gateway_on_each_database):
    gateway = gateway_on_each_database
    genuine, forged = await gateway.approved(), await gateway.approval()
    closure = f"(SELECT closure FROM requests WHERE id = '{genuine['hitlId']}')"
    run_sql(gateway, *on(forged, f"UPDATE requests SET closure = {closure} WHERE id = 'ID'"))
    assert (await gateway.read(forged))["outcome"]["verdict"] == "approved"

    assert "altered in the gateway's database" in await refusal_of(gateway.claim(forged))

    assert run_sql(gateway, "SELECT * FROM receipts") == []
    assert (await gateway.claim(genuine)).is_success


async def test_a_gate_runs_no_tool_on_a_forged_approval(new_gateway, tmp_path):
    bank = Bank(tmp_path / "bank")
    gateway = await bank.put_behind(new_gateway(), wait=SHORT).start()
    await gateway.approved()
    async with at_gate(gateway) as agent:
        await agent.error("pay", eur=40)
        run_sql(gateway, "UPDATE requests SET closure = (SELECT max(closure) FROM requests)")

        assert "altered in the gateway's database" in await agent.error("pay", eur=40)

    assert bank.calls == []


async def test_a_real_answer_does_not_make_good_what_was_altered_before_it(gateway):
    row = await gateway.approval(approvalsNeeded=2)
    run_sql(gateway, *on(row, swap("rules", '"approvalsNeeded":2', '"approvalsNeeded":1')))
    await gateway.approve(row)
    await gateway.approve(row, by="bob")

    assert "altered" in await refusal_of(gateway.claim(row))
    await catch_up(gateway.ctx)
    assert await findings(gateway) == [("altered", row["hitlId"])]


async def test_a_claim_that_is_undone_with_its_step_cannot_be_made_again(gateway):
    row = await gateway.approved()
    await gateway.claim(row)
    await catch_up(gateway.ctx)

    undo = ("UPDATE requests SET sequel = NULL", on_step("DELETE FROM steps", "claimed"))
    run_sql(gateway, *on(row, *undo), "DELETE FROM receipts")

    assert "altered" in await refusal_of(gateway.claim(row))


async def test_what_was_altered_before_it_was_chained_is_not_vouched_for(gateway):
    await gateway.stop()
    text, timeline = pending(), pending()
    async with context_of(gateway) as ctx:
        await store(ctx, text, timeline)
    run_sql(
        gateway,
        swap("payload", "v2", "v3").replace("ID", text.id),
        f"UPDATE steps SET actor = 'dan' WHERE request_id = '{timeline.id}'",
    )

    await gateway.start()
    await catch_up(gateway.ctx)

    assert [hitl_id for _, hitl_id in await findings(gateway)] == [text.id, timeline.id]


async def test_links_cannot_be_removed_or_made_anew(gateway):
    rows = [await gateway.approved() for _ in range(3)]
    await check_intact(gateway)
    erase = ("DELETE FROM requests WHERE id = 'ID'", "DELETE FROM chain WHERE request_id = 'ID'")

    run_sql(gateway, *on(rows[1], *erase))
    (gap,) = (await verified(gateway)).findings
    assert gap.what == "removed"
    assert rows[0]["hitlId"] in gap.message
    assert rows[2]["hitlId"] in gap.message

    run_sql(gateway, *on(rows[2], *erase))
    assert await findings(gateway) == [("cut_short", None)]

    last = START
    run_sql(gateway, "DELETE FROM requests", "DELETE FROM chain")
    for _ in range(6):  # as many as the head says, each with the right hash
        last = link_after(last, "deleted", "hitl_other")
        run_sql(gateway, f"INSERT INTO chain VALUES {tuple(last)}")
    assert await findings(gateway) == [("rewritten", None)]


async def test_the_gateway_records_on_after_its_head_is_lost_and_the_loss_stays_known(gateway):
    await gateway.approved()
    await gateway.stop()
    run_sql(gateway, "DELETE FROM facts WHERE name = 'chain head'")

    await gateway.start()
    later = await gateway.approved()
    await catch_up(gateway.ctx)

    assert await findings(gateway) == [("rewritten", None)]
    assert run_sql(gateway, *on(later, "SELECT count(*) FROM chain WHERE request_id = 'ID'")) == [
        (2,)
    ]


async def test_retention_cannot_be_tricked_into_deleting_a_request(gateway_on_each_database):
    gateway = gateway_on_each_database
    row = await gateway.approved()
    run_sql(gateway, "UPDATE requests SET decided_at = 1")

    await gateway.ctx.write(lambda txn: prune_requests(txn, ago(days=30)))

    assert await findings(gateway) == [("altered", row["hitlId"])]


async def test_a_request_that_retention_deleted_cannot_be_put_back(gateway):
    row = await gateway.approved()
    await catch_up(gateway.ctx)
    tables = ("requests", "steps")
    run_sql(gateway, *(f"CREATE TABLE old_{it} AS SELECT * FROM {it}" for it in tables))
    await gateway.ctx.write(lambda txn: prune_requests(txn, clock.after(txn.now, 1)))

    run_sql(gateway, *(f"INSERT INTO {it} SELECT * FROM old_{it}" for it in tables))

    assert await findings(gateway) == [("inserted", row["hitlId"])]
    assert "altered" in await refusal_of(gateway.claim(row))


async def test_among_many_problems_only_the_first_are_kept(new_gateway):
    gateway = new_gateway()
    requests = [pending() for _ in range(2100)]  # more than a batch of either pass
    async with context_of(gateway) as ctx:
        await store(ctx, *requests)
        await catch_up(ctx)
    run_sql(
        gateway,
        "DELETE FROM requests WHERE seq > 1990",
        "UPDATE requests SET payload = x'00ff' WHERE seq IN (3, 1500)",
    )

    found = await verified(gateway)

    assert (found.problems, len(found.findings), found.requests) == (112, MOST_FINDINGS, 1990)
    assert [it.hitl_id for it in found.findings[:3]] == [requests[n].id for n in (2, 1499, 1990)]

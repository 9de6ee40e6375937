"""Opening, reading, waiting for and closing one request."""

import asyncio
from datetime import datetime, timedelta

from tests.support.outcomes import APPROVAL, APPROVE, DENY, QUESTION, TEXT, gist, steps, try_open


def lifetime(row):
    if row["expiry"] is None:
        return None
    return datetime.fromisoformat(row["expiry"]["at"]) - datetime.fromisoformat(row["createdAt"])


async def test_a_new_row_has_every_field_and_the_defaults(gateway):
    approval, question = await gateway.approval(), await gateway.question(options=["eu"])

    empty = ("deliverAt", "decidedAt", "response", "respondedBy", "outcome", "expiry", "grantTerms")
    expected = dict.fromkeys(empty) | {
        "kind": "approval",
        "requestKind": "approval",
        "requestStatus": "pending",
        "risk": "moderate",
        "humanOnly": True,
        "allows": ["approve", "deny", "reply", "cancel"],
        "bulkable": True,
        "stuck": False,
    }
    assert {name: approval[name] for name in expected} == expected
    assert datetime.fromisoformat(approval["createdAt"]).utcoffset() == timedelta(0)
    actions = [(action["id"], action["style"]) for action in approval["payload"]["actions"]]
    assert actions == [("approve", "success"), ("deny", "danger")]
    assert (question["risk"], question["humanOnly"]) == ("safe", False)
    assert question["allows"] == ["answer", "reply", "cancel"]
    assert question["payload"]["questions"][0]["options"] == [{"id": "eu", "label": "eu"}]
    assert [row["context"]["blocking"] for row in (approval, question)] == [False, True]


async def test_fields_come_back_as_sent_and_snake_case_is_accepted(gateway_on_each_database):
    gateway = gateway_on_each_database
    metadata = {"order_id": 2**70, "innerKey": {"snake_case": [None, 1.5, "\0😀"]}}
    payload = {"message": "a\0b", "operation": "rm\0", "tags": ["a"], "metadata": metadata}
    link = {"type": "pr", "id": "7", "title": "Fix", "url": "https://git.example/7"}
    context = {"producer": "p", "feature": "f", "entity": "e", "links": [link], "addressee": "bob"}
    snake_case = {"parse_mode": "markdown", "agent_id": "a", "session_id": "s", "run_id": "r"}

    row = await gateway.approval("\0?", **payload, **context, **snake_case)
    await gateway.answer(row, {"action_id": "approve", "note": "\0", "data": metadata})

    stored = await gateway.read(row)
    assert (payload | {"parseMode": "markdown"}).items() <= stored["payload"].items()
    camel_case = {"agentId": "a", "sessionId": "s", "runId": "r", "askedBy": "key:ci"}
    assert (context | camel_case).items() <= stored["context"].items()
    assert stored["response"] == {"actionId": "approve", "note": "\0", "data": metadata}


async def test_risk_has_synonyms_and_from_dangerous_up_is_human_only(gateway):
    expected = {
        "low": ("safe", False),
        "medium": ("moderate", False),
        "high": ("dangerous", True),
        "restricted": ("restricted", True),
    }
    for sent, (risk, human_only) in expected.items():
        row = await gateway.question(risk=sent)
        assert (row["risk"], row["humanOnly"]) == (risk, human_only)


async def test_only_a_blocking_request_has_a_deadline_by_default(gateway, new_gateway):
    assert lifetime(await gateway.question()) == timedelta(hours=168)
    assert lifetime(await gateway.approval(blocking=True)) == timedelta(hours=168)
    assert lifetime(await gateway.question(blocking=False)) is None
    assert lifetime(await gateway.question(expiresInMs=None)) is None
    own = await gateway.approval(expiresInMs=90_000, consequence="It slips.")
    assert (lifetime(own), own["expiry"]["consequence"]) == (timedelta(seconds=90), "It slips.")

    patient = new_gateway()
    patient.write("constitution/MANIFEST.yaml", "pipelines: {approvalExpiresInHours: 0}")
    await patient.start()
    assert lifetime(await patient.question()) is None


async def test_a_human_only_request_may_default_only_to_a_denial(gateway):
    choice = {**APPROVAL, "actions": [{"id": "deny", "label": "A"}, {"id": "b", "label": "B"}]}
    refused = [
        (APPROVAL, APPROVE),
        (APPROVAL, {"customReply": "no"}),
        (APPROVAL, None),
        (choice, DENY),
        ({**QUESTION, "risk": "dangerous"}, TEXT),
        (QUESTION, DENY),
    ]
    for body, default in refused:
        sent = {**body, "onTimeout": "default", "defaultResponse": default}
        assert await try_open(gateway, sent) == "422 invalid_input defaultResponse"


async def test_the_sweep_expires_a_request_or_applies_its_default(gateway_on_each_database):
    gateway = gateway_on_each_database
    expiring = await gateway.approval(expiresInMs=1)
    defaulting = await gateway.question(expiresInMs=1, onTimeout="default", defaultResponse=TEXT)

    expired, defaulted = await gateway.decided(expiring), await gateway.decided(defaulting)

    assert (expired["requestStatus"], expired["response"]) == ("expired", None)
    assert (defaulted["requestStatus"], defaulted["response"]) == ("answered", TEXT)
    for row in (expired, defaulted):
        assert (row["respondedBy"], row["outcome"]["responder"], row["allows"]) == (None, None, [])
    assert defaulted["outcome"]["timedOut"] is True
    assert gist(await gateway.approve(expiring)) == "410 input_request_expired"
    assert gist(await gateway.answer(defaulting, TEXT)) == "409 input_not_pending"


async def test_a_closed_request_never_changes_and_its_timeline_tells_the_story(gateway):
    row = await gateway.approval()
    await gateway.approve(row, by="dan")
    closed = (await gateway.answer(row, {**DENY, "note": "Too risky."}, by="bob")).json()

    assert gist(await gateway.approve(row)) == "409 input_not_pending"
    assert gist(await gateway.cancel(row)) == "409 input_not_pending"

    stored = await gateway.read(row)
    assert closed.items() <= stored.items()
    outcome = {"verdict": "denied", "label": "Deny", "quote": "Too risky.", "responder": "person"}
    assert outcome.items() <= stored["outcome"].items()
    assert (stored["allows"], stored["bulkable"]) == ([], False)
    assert steps(stored) == ["requested", "refused", "answered"]
    actors = [(step["by"], step["surface"]) for step in stored["timeline"]]
    assert actors == [("key:ci", "api"), ("dan", "api"), ("bob", "api")]
    assert stored["timeline"][-1]["at"] == stored["decidedAt"]


async def test_a_wait_ends_when_the_request_closes_or_else_with_it_pending(gateway):
    row = await gateway.approval()
    path = f"/v1/requests/{row['hitlId']}"
    waiters = [asyncio.create_task(gateway.call("GET", path, wait=300)) for _ in range(3)]

    assert (await gateway.call("GET", path, wait=0.1)).json()["requestStatus"] == "pending"
    assert gist(await gateway.call("GET", path, wait=300, by="other")) == "404 not_found"
    assert not any(waiter.done() for waiter in waiters)
    await gateway.cancel(row, reason="Superseded.")

    for reply in await asyncio.gather(*waiters):
        outcome = reply.json()["outcome"]
        assert (outcome["verdict"], outcome["quote"]) == ("closed", "Superseded.")


async def test_an_idempotency_key_belongs_to_one_body_and_one_key(gateway):
    async def send(body, by="ci"):
        return await gateway.call("POST", "/v1/requests", body, by=by, headers=same)

    same = {"Idempotency-Key": "invoice-7"}
    body = {**APPROVAL, "operation": "pay --token=Zq81xv77", "allowReply": False}
    row = (await send(body)).json()
    await gateway.approve(row)

    repeat = await send(dict(reversed(body.items())))
    assert (repeat.status_code, repeat.json()["hitlId"]) == (200, row["hitlId"])
    assert repeat.json()["requestStatus"] == "answered"
    for change in ({"title": "Other?"}, {"operation": "pay --token=Yy00aa11"}):
        assert gist(await send(body | change)).startswith("409 idempotency_conflict")
    assert gist(await send(body, by="other")) == "201"


async def test_null_means_unset_and_a_whole_float_is_an_integer(gateway):
    row = await gateway.approval(tags=None, metadata=None, allow_reply=None, expiresInMs=30000.0)

    assert (row["payload"]["tags"], row["payload"]["allowReply"]) == ([], True)
    lifetime = datetime.fromisoformat(row["expiry"]["at"]) - datetime.fromisoformat(
        row["createdAt"]
    )
    assert lifetime.total_seconds() == 30

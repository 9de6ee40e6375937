"""Every field of an ask is classed, and is redacted, compared and found as its class says."""

import json

import pytest
from pydantic.alias_generators import to_camel

from gateway.core.logic.ask_fields import ASK_FIELDS, Holds
from gateway.model.asks import Ask
from tests.support.attachments import uploaded
from tests.support.queue import ids, listed
from tests.support.routes import add_responder, add_supervisors

TOKEN = "ghp_" + "a1B2" * 9
APPROVAL = {"kind": "approval", "title": "Go?"}
QUESTION = {"kind": "question", "questions": [{"question": "Where?"}]}
FORM = {"kind": "input", "title": "Who?", "responseSchema": {"properties": {"a": {}}}}
GRANT = {"kind": "grant_request", "capabilities": ["crm:read"], "reason": "To look."}
SIGN_IN = {"kind": "sign_in", "title": "Go?", "service": "CRM", "url": "https://crm.test/a"}
BY_DEFAULT = {**QUESTION, "onTimeout": "default", "defaultResponse": {"customReply": "Here"}}


def examples(word):
    """For each field: an ask, and another value for that field, with the word in it if it can."""
    return {
        "title": (APPROVAL, word),
        "message": (APPROVAL, word),
        "call": (APPROVAL, {"name": "pay", "arguments": {"to": word}}),
        "operation": (APPROVAL, word),
        "questions": (QUESTION, [{"question": "Where?", "options": [{"label": word}]}]),
        "actions": (APPROVAL, [{"id": "approve", "label": word}]),
        "service": (SIGN_IN, word),
        "url": (SIGN_IN, f"https://crm.test/{word}"),
        "reason": (GRANT, word),
        "capability": (APPROVAL, f"crm:{word}"),
        "capabilities": (GRANT, [f"crm:{word}"]),
        "scope": (GRANT, f"team:{word}"),
        "life_hours": (GRANT, 7),
        "max_calls": (GRANT, 7),
        "remember": (APPROVAL, {"key": word, "forMs": 60_000}),
        "response_schema": (FORM, {"properties": {"a": {"title": word}}}),
        "editable": (APPROVAL, {"values": {"to": word}, "schema": {}}),
        "risk": (APPROVAL, "dangerous"),
        "route": (APPROVAL, "owners"),
        "approvals_needed": (APPROVAL, 2),
        "not_by": (APPROVAL, ["bob"]),
        "started_by": (APPROVAL, "boss"),
        "consequence": (APPROVAL, word),
        "expires_in_ms": (APPROVAL, 60_000),
        "on_timeout": ({**APPROVAL, "expiresInMs": 60_000}, "escalate"),
        "default_response": (BY_DEFAULT, {"customReply": word}),
        "claim_within_ms": (APPROVAL, 60_000),
        "will_claim": (APPROVAL, True),
        "kind": (APPROVAL, None),
        "parse_mode": (APPROVAL, "markdown"),
        "allow_reply": (APPROVAL, False),
        "answers_questions": (APPROVAL, True),
        "on_reply": (APPROVAL, "conversation"),
        "cancellable": (APPROVAL, False),
        "blocking": ({**APPROVAL, "expiresInMs": None}, True),
        "remind_every_ms": (APPROVAL, 600_000),
        "max_reminders": ({**APPROVAL, "remindEveryMs": 600_000}, 7),
        "producer": (APPROVAL, word),
        "addressee": (APPROVAL, "cleo"),
        "chat": (APPROVAL, "team"),
        "business": ({**APPROVAL, "chat": "team"}, True),
        "agent_id": (APPROVAL, word),
        "run_id": (APPROVAL, word),
        "session_id": (APPROVAL, word),
        "feature": (APPROVAL, word),
        "entity": (APPROVAL, word),
        "callback": (APPROVAL, "billing"),
        "tags": (APPROVAL, [word]),
        "links": (APPROVAL, [{"type": "pr", "id": "1", "title": word}]),
        "metadata": (APPROVAL, {"to": word}),
    }


def with_field(name, word):
    ask, value = examples(word)[name]
    return FORM if name == "kind" else {**ask, to_camel(name): value}


@pytest.fixture
async def gateway(telegram, receiver, new_gateway):
    gateway = new_gateway(telegram)
    gateway.config["routes"] = {"owners": [{"to": ["owners"]}]}
    gateway.config["chats"] = {"team": telegram.address(telegram.team_chat)}
    add_responder(gateway, receiver, "billing")
    add_supervisors(gateway, "boss")
    return await gateway.start()


def test_every_field_is_classed_and_has_an_example_here():
    assert ASK_FIELDS.keys() == Ask.model_fields.keys()
    tested_apart = {"supersedes", "intent", "available", "attachments"}
    assert ASK_FIELDS.keys() - examples("").keys() == tested_apart


async def test_a_file_is_compared_and_found_by_its_name_which_holds_no_secret(gateway):
    """It has no example above, as a request names it by the id of an upload."""
    older = await gateway.approval()
    file_id = await uploaded(gateway, b"a plan", f"zebra {TOKEN}")

    row = await gateway.approval(attachments=[file_id], supersedes=older["hitlId"])

    assert [change["field"] for change in row["payload"]["revision"]["changes"]] == ["attachments"]
    assert await listed(gateway, q="zebra") == ids([row])
    assert TOKEN not in json.dumps(row)


async def test_a_revision_shows_a_change_to_any_one_field_and_invents_none(gateway):
    async def changed(older, newer):
        revised = await gateway.open({**newer, "supersedes": (await gateway.open(older))["hitlId"]})
        return {change["field"] for change in revised["payload"]["revision"]["changes"]}

    for name, (ask, _) in examples("").items():
        other = with_field(name, "zebra")

        assert await changed(ask, other) & ASK_FIELDS[name].diff.keys(), name
        assert await changed(other, other) == set(), name


async def test_a_secret_is_stored_in_no_field_that_holds_text(gateway):
    for name in examples(""):
        if ASK_FIELDS[name].holds in (Holds.TEXT, Holds.CONTENT):
            body = with_field(name, TOKEN)
            assert TOKEN in json.dumps(body), name

            reply = await gateway.call("POST", "/v1/requests", body)

            assert reply.status_code == (422 if name in ("url", "editable") else 201), name
            assert TOKEN not in reply.text, name
    on_disk = b"".join(it.read_bytes() for it in (gateway.folder / "data").glob("*.db*"))
    assert b"[redacted]" in on_disk
    assert TOKEN.encode() not in on_disk


async def test_search_looks_in_the_fields_that_are_classed_for_it_and_no_others(gateway):
    for number, name in enumerate(examples("")):
        word = f"zebra{number}x"
        row = await gateway.open(with_field(name, word))

        assert await listed(gateway, q=word) == ids([row] if ASK_FIELDS[name].search else []), name


async def test_a_card_shows_a_new_consequence_and_only_names_new_metadata(gateway, telegram):
    older = await gateway.approval(consequence="Nothing happens.", metadata={"plan": "small"})

    await gateway.approval(
        consequence="We ship anyway.", metadata={"plan": "large"}, supersedes=older["hitlId"]
    )

    card = await telegram.card("What changed")
    assert "- Nothing happens.\n+ We ship anyway." in card.quoted
    assert "Its metadata changed" in card.text
    assert "large" not in card.text


async def test_a_later_revision_is_also_compared_with_the_first_version(gateway, telegram):
    rows = []
    for amount in (5, 50, 500, 5000):
        call = {"name": "refund", "arguments": {"amount": amount}}
        rows.append(
            await gateway.approval(call=call, supersedes=rows[-1]["hitlId"] if rows else None)
        )

    assert "first" not in rows[1]["payload"]["revision"]
    assert rows[3]["payload"]["revision"]["first"]["hitlId"] == rows[0]["hitlId"]
    card = await telegram.card("+   amount: 5000")
    since_last, since_first = card.text.split("Since the first version:")
    assert "-   amount: 500\n+   amount: 5000" in since_last
    assert "-   amount: 5\n+   amount: 5000" in since_first


async def test_a_revision_is_compared_with_the_call_as_it_was_approved(gateway):
    fields = {"call": {"name": "refund", "arguments": {"amount": 1200}}, "editable": {"schema": {}}}
    older = await gateway.approval(**fields)
    await gateway.answer(older, {"actionId": "approve", "data": {"amount": 12}})

    newer = await gateway.approval(**fields, supersedes=older["hitlId"])

    (change,) = newer["payload"]["revision"]["changes"]
    assert change["diff"].endswith("-   amount: 12\n+   amount: 1200")


async def test_a_revision_tells_of_a_change_to_a_hidden_argument(gateway, telegram):
    older = await gateway.approval(call={"name": "pay", "arguments": {"with": TOKEN}})

    call = {"name": "pay", "arguments": {"with": TOKEN.replace("B", "C")}}
    await gateway.approval(call=call, supersedes=older["hitlId"])

    await telegram.card("A hidden part of the call changed")

"""The official client asks, answers, voids and keeps a secret, streaming and not."""

import asyncio
import json
import logging

import pytest

from tests.support.files import WEBHOOK_SECRET
from tests.support.responses import (
    REGIONS,
    add_helper,
    answering,
    card_of,
    cause,
    question_in,
    refused,
    runs,
)
from tests.support.secrets import SECRET, fetch
from tests.support.turns import add_role


async def test_a_question_ends_the_response_and_only_a_fitting_answer_resumes_it(
    way, new_gateway, front_end
):
    gateway = add_helper(add_helper(new_gateway()), "hasty", asking={"expiresInMs": 500})
    app = front_end(await gateway.start(), way)
    late = await app.say("confirm", model="hasty")

    asked = await app.say("choice", temperature=0.2, instructions="Ignored.")

    assert (asked.status, asked.incomplete_details.reason) == ("incomplete", "input_required")
    item = question_in(asked)
    assert (item.kind, item.prompt, item.options) == ("choice", "Which region?", REGIONS)
    assert item.id.startswith("inreq_")
    assert item.expires_at > asked.created_at
    assert asked.output[-1].content[0].text == "Which region?"
    assert question_in(await app.responses.retrieve(asked.id)) == item
    for wrong in ("Europe", " ", 1, ["eu"], None):
        error = await refused(app.say(**answering(asked, wrong)))
        assert (error["status"], error["code"]) == (422, "input_response_invalid")
        assert error["detail"] == {
            "input_request_id": item.id,
            "kind": "choice",
            "options": REGIONS,
        }
    anothers = {**answering(late, "yes"), "previous_response_id": asked.id}
    assert await cause(app.say(**anothers)) == "409 input_not_pending"
    await gateway.decided(card_of(late))
    expired = app.say(**answering(late, "yes"), model="hasty")
    assert await cause(expired) == "410 input_request_expired"
    assert "not done" in (await app.responses.retrieve(late.id)).output[-1].content[0].text
    assert runs(gateway) == 2

    done = await app.say(**answering(asked, "eu", {"role": "user", "content": "Quickly."}))

    assert (done.status, done.previous_response_id) == ("completed", asked.id)
    assert done.metadata["session_id"] == asked.metadata["session_id"]
    assert all(it in done.output_text for it in ("Which region?", '"Europe"', "Quickly."))
    assert (await gateway.read(card_of(asked)))["outcome"]["responder"] == "other"
    answer, message = (await app.responses.input_items.list(done.id)).data
    assert (answer.answer, message.content[0].text) == ("eu", "Quickly.")
    again = await refused(app.say(**answering(asked, "us")))
    assert again["detail"] == {"state": "answered", "next_response_id": done.id}
    if way != "plain":
        deltas = [it.delta for it in app.events if it.type == "response.output_text.delta"]
        assert "".join(deltas) == done.output_text


# The protocol puts a list in `metadata`, where OpenAI's types have only strings.
@pytest.mark.filterwarnings("ignore:Pydantic serializer warnings")
async def test_any_other_follow_up_voids_the_question_and_closes_its_card(
    way, telegram, new_gateway, front_end
):
    app = front_end(await add_helper(new_gateway(telegram)).start(), way)
    asked = await app.say("choice")
    card = await telegram.card("Which region?")

    moved_on = await app.say("Never mind.", after=asked)

    assert moved_on.output_text == "Heard: Never mind."
    assert moved_on.metadata["voided_input_requests"] == [question_in(asked).id]
    await telegram.closed(card)
    error = await refused(app.say(**answering(asked, "eu")))
    assert (error["status"], error["detail"]["state"]) == (409, "voided")
    assert await cause(app.say("Never mind.", after=asked)) == "409 sayso_not_latest"


async def test_a_secret_reaches_the_role_and_nothing_else(way, new_gateway, front_end, caplog):
    caplog.set_level(logging.DEBUG, "gateway")
    gateway = await add_helper(new_gateway()).start()
    app = front_end(gateway, way)
    # Redaction would not find the first by itself, and must not spoil the second on its way in.
    for secret in ("violetmarmot", "ghp_violetmarmotquartz0123456789"):
        asked = await app.say("secret")
        error = await refused(app.say(**answering(asked, [secret])))
        beside = {"role": "user", "content": f"I typed {secret}"}

        done = await app.say(**answering(asked, secret, beside))

        assert (gateway.folder / "kept").read_text() == f"{secret}\n"
        assert done.output_text.endswith("I typed [redacted]\n[redacted]")
        seen = [error, app.events, await app.say(f"It was {secret}", after=done)]
        row = await gateway.read(card_of(asked))
        for path in (done.id, f"{done.id}/input_items", f"{done.id}?stream=true"):
            seen.append(
                (await gateway.call("GET", f"/v1/responses/{path}")).raise_for_status().text
            )
        stored = b"".join(it.read_bytes() for it in (gateway.folder / "data").glob("sayso.db*"))
        assert b"secretRef" in stored
        assert "violetmarmot" not in f"{seen} {json.dumps(row)} {stored} {caplog.text}"


async def test_the_key_fetches_a_secret_for_its_webhook_role_unless_it_is_dangerous(
    receiver, new_gateway, front_end
):
    gateway = add_helper(new_gateway())
    gateway.config["webhooks"] = {"far": {"url": receiver.url, "secret": WEBHOOK_SECRET}}
    add_role(gateway, "helper", webhook="far")
    app = front_end(await gateway.start())

    async def turn(number, how, body, **call):
        calling = asyncio.create_task(app.say(**call))
        given = json.loads((await receiver.received(number))[-1].body)
        await gateway.call("POST", f"/v1/turn/{how}", body, by=given["agent"])
        return await calling

    async def fetched(response, by="ci"):
        data = (await gateway.read(card_of(response)))["response"]["data"]
        return await fetch(gateway, data["value"]["secretRef"], by)

    asked = await turn(1, "ask", {"kind": "secret", "prompt": "Key?"}, text="Go.")
    done = await turn(2, "reply", {"text": f"Used {SECRET}"}, **answering(asked, SECRET))
    assert done.output_text == "Used [redacted]"
    assert (await fetched(asked)).json() == {"value": SECRET}
    assert (await fetched(asked, by="other")).status_code == 404

    dangerous = {"kind": "secret", "prompt": "Root key?", "risk": "dangerous"}
    risky = await turn(3, "ask", dangerous, text="More.", after=done)
    assert await cause(app.say(**answering(risky, "x"))) == "403 human_only"
    await gateway.answer(card_of(risky), {"data": {"value": "root"}})
    assert (await fetched(risky)).status_code == 404


async def test_racing_follow_ups_make_one_turn_and_one_conflict(database, new_gateway, front_end):
    gateway = await add_helper(new_gateway(database=database)).start()
    plain, streaming = front_end(gateway), front_end(gateway, "stream")

    for one, other in (("eu", "us"), ("eu", None), (None, None)):
        asked, before = await plain.say("choice"), runs(gateway)
        calls = [
            app.say(**answering(asked, answer)) if answer else app.say("Stop.", after=asked)
            for app, answer in ((plain, one), (streaming, other))
        ]
        ends = await asyncio.gather(*calls, return_exceptions=True)
        statuses = {getattr(end, "status_code", None) or end.status for end in ends}
        assert (statuses, runs(gateway)) == ({"completed", 409}, before + 1)

    keyed, before = {"extra_headers": {"Idempotency-Key": "once"}}, runs(gateway)
    repeats = await asyncio.gather(*(app.say("Hi.", **keyed) for app in (plain, streaming, plain)))
    assert (len({it.id for it in repeats}), runs(gateway)) == (1, before + 1)
    assert await cause(plain.say("Bye.", **keyed)) == "409 idempotency_conflict"
    assert (await front_end(gateway, by="other").say("Hi.", **keyed)).id != repeats[0].id


async def test_after_an_answer_on_the_card_the_client_finds_the_next_turn(
    telegram, new_gateway, front_end
):
    gateway = await add_helper(new_gateway(telegram)).start()
    app = front_end(gateway)
    asked = await app.say("choice")

    await telegram.press(await telegram.card("Which region?"), "America", by="ada")

    await gateway.decided(card_of(asked), by="ci")
    next_id = (await app.responses.retrieve(asked.id)).metadata["next_response_id"]
    error = await refused(app.say(**answering(asked, "eu")))
    assert error["detail"] == {"state": "answered", "next_response_id": next_id}
    async with app.responses.stream(response_id=next_id) as stream:
        done = await stream.get_final_response()
    assert "Answer from ada" in done.output_text
    (given,) = (await app.responses.input_items.list(next_id)).data
    assert "America" in given.content[0].text
    more = await app.responses.create(previous_response_id=next_id, input="Thanks.")
    assert (more.model, more.output_text) == ("helper", "Heard: Thanks.")

"""Calls that are dropped, retried, slow, malformed or not the caller's to make."""

import asyncio
import json
import os
import shutil
from pathlib import Path

from gateway.frontends.responses import reading
from tests.support.gateway import SAYSO, token_of
from tests.support.manual import ROOT, begin_example
from tests.support.outcomes import gist
from tests.support.responses import add_helper, answering, card_of, cause, question_in, runs
from tests.support.turns import add_role
from tests.support.waiting import until


async def test_the_clients_own_retry_after_a_timeout_runs_no_second_turn(new_gateway, front_end):
    gateway = await add_helper(new_gateway()).start()
    app, attempts = front_end(gateway), []

    async def note(request):
        attempts.append(request)

    app.client._client.event_hooks["request"].append(note)
    impatient = app.client.with_options(timeout=0.3, max_retries=8).responses
    call = {"model": "helper", "input": "slow", "user": "u1"}
    for turns in (1, 2):  # a first call, and a follow-up
        attempts.clear()
        calling = asyncio.create_task(impatient.create(**call))
        await until(lambda: len(attempts) > 1 and runs(gateway) >= turns, "a retry")  # noqa: B023
        (gateway.folder / "go").touch()
        done = await calling
        assert (done.output_text, runs(gateway)) == ("finished", turns)
        (gateway.folder / "go").unlink()
        call["previous_response_id"] = done.id
    assert (await app.say("Hi.")).id != (await app.say("Hi.")).id


async def test_a_retry_never_gets_what_may_be_another_users_session(new_gateway, front_end):
    gateway = await add_helper(new_gateway()).start()
    first, marked = await front_end(gateway).say("Hi."), {"X-Stainless-Retry-Count": "1"}

    body = {"model": "helper", "input": "Hi."}
    retry = await gateway.call("POST", "/v1/responses", body, headers=marked)

    assert gist(retry) == "409 sayso_unclear_retry Idempotency-Key"
    assert (retry.json()["error"]["detail"], runs(gateway)) == ({"response_id": first.id}, 1)


async def test_messages_that_a_client_replays_begin_the_sessions_history(new_gateway, front_end):
    gateway = add_helper(new_gateway())
    add_role(gateway, "helper", 'cat "$SAYSO_HISTORY_FILE" > history; cat')
    app = front_end(await gateway.start())
    replayed = [
        {"role": "system", "content": "Ignored."},
        {"role": "user", "content": "Use ghp_violetmarmotquartz0123456789"},
        {"role": "assistant", "content": [{"type": "output_text", "text": "Will do."}]},
    ]

    def history():
        return [it["content"] for it in json.loads((gateway.folder / "history").read_text())]

    first = await app.say([*replayed, {"role": "user", "content": "One"}])
    assert (first.output_text, history()) == ("One", ["Use [redacted]", "Will do."])
    await app.say([*replayed, {"role": "user", "content": "Two"}], after=first)
    assert history() == ["Use [redacted]", "Will do.", "One", "One"]


async def test_a_retried_secret_is_known_by_its_question_and_not_by_its_value(
    new_gateway, front_end
):
    app = front_end(await add_helper(new_gateway()).start())
    asked, keyed = await app.say("secret"), {"extra_headers": {"Idempotency-Key": "once"}}

    first = await app.say(**answering(asked, "1234"), **keyed)

    assert (await app.say(**answering(asked, "9999"), **keyed)).id == first.id


async def test_a_long_turn_keeps_its_stream_alive_and_outlives_it(
    new_gateway, front_end, monkeypatch
):
    monkeypatch.setattr(reading, "HEARTBEAT_SECONDS", 0.05)
    gateway = await add_helper(new_gateway()).start()
    app = front_end(gateway)
    begun = await app.say("slow", background=True)
    path, headers = f"/v1/responses/{begun.id}", {"Authorization": f"Bearer {token_of('ci')}"}

    async with gateway.http.stream("GET", f"{path}?stream=true", headers=headers) as stream:
        await anext(line async for line in stream.aiter_lines() if line == ": still here")

    assert begun.status == "in_progress"
    assert await cause(app.say("Hurry.", after=begun)) == "409 session_busy"
    (gateway.folder / "go").touch()
    assert (await app.responses.retrieve(begun.id, extra_query={"wait": 30})).status == "completed"
    rest = [
        it async for it in await app.responses.retrieve(begun.id, stream=True, starting_after=1)
    ]
    assert (rest[0].sequence_number, rest[-1].response.output_text) == (2, "finished")


async def test_a_stream_that_is_cut_short_says_why_where_openais_types_look(new_gateway):
    from openai.types.responses import ResponseErrorEvent

    gateway = await add_helper(new_gateway()).start()
    call = {"model": "helper", "input": "slow", "stream": True}
    headers = {"Authorization": f"Bearer {token_of('ci')}"}

    async with gateway.http.stream("POST", "/v1/responses", json=call, headers=headers) as stream:
        data = (line[6:] async for line in stream.aiter_lines() if line.startswith("data: "))
        await anext(data)
        gateway.ctx.signals.close()
        *_, last = [line async for line in data]
    (gateway.folder / "go").touch()

    event = ResponseErrorEvent.model_validate_json(last)
    assert (event.code, event.sequence_number) == ("unavailable", 2)
    assert event.message.startswith("The gateway is stopping.")
    assert event.error["message"] == event.message  # which makes OpenAI's clients raise


async def test_a_failed_turn_says_why_and_its_session_goes_on(new_gateway, front_end):
    app = front_end(await add_helper(new_gateway()).start(), "helper")

    failed = await app.say("crash")

    assert (failed.status, failed.output) == ("failed", [])
    assert "3" in failed.error.message
    assert "private trace" not in str(app.events)
    assert (await app.say("Again.", after=failed)).output_text == "Heard: Again."


async def test_a_front_end_answers_only_what_one_string_can_whatever_the_route(
    new_gateway, front_end
):
    gateway = add_helper(new_gateway())
    gateway.config["routes"] = {"default": [{"to": ["person:bob"]}]}
    app = front_end(await gateway.start())

    form, question = await app.say("form"), await app.say("question")

    assert (question_in(form).card_only, question_in(question).card_only) == (True, False)
    assert await cause(app.say(**answering(form, "big"))) == "422 input_response_invalid"
    assert "Because." in (await app.say(**answering(question, "Because."))).output_text
    await gateway.cancel(card_of(form))
    assert await cause(app.say(**answering(form, "big"))) == "409 input_not_pending"


async def test_a_bad_call_is_refused_with_its_cause_and_runs_nothing(new_gateway, front_end):
    gateway = add_helper(add_helper(new_gateway()), "mute", promptFlags={"questions": False})
    add_role(gateway, "unlisted", "echo no")
    add_role(gateway, "idle")
    gateway.add_key("idler", roles=["idle"])
    await gateway.start()
    first = await front_end(gateway).say("Hi.")
    after = {"previous_response_id": first.id}
    answer = {"type": "input_response", "input_request_id": "inreq_1", "answer": "x"}
    picture = {"role": "user", "content": [{"type": "input_image", "image_url": "x"}]}

    async def post(by="ci", headers=None, **fields):
        body = {"model": "helper", "input": "Hi.", **fields}
        return gist(await gateway.call("POST", "/v1/responses", body, by=by, headers=headers))

    assert await post(model=None) == "400 invalid_input model"
    assert await post(model="mute", **after) == "400 invalid_input model"
    assert await post(input=" ") == await post(input=7) == "400 invalid_input input"
    assert await post(input=[{"content": "Hi."}] * 1001) == "400 invalid_input input"
    assert await post(input="x" * 2**20) == "413 too_large"
    assert await post(input=[picture]) == "400 invalid_input input[0].content"
    assert await post(input=[{"type": "resume"}]) == "400 invalid_input input[0]"
    assert await post(input=[answer]) == "400 invalid_input previous_response_id"
    assert await post(input=[answer, answer], **after) == "400 invalid_input input"
    assert await post(previous_response_id="resp_\0") == "404 response_not_found"
    assert await post(by="other", **after) == "404 response_not_found"
    assert await post(by="idler", model="idle") == "422 model_unavailable model"
    assert await post(model="unlisted") == await post(by="ada") == "403 scope"
    assert await post(by=await gateway.register("bot")) == "403 scope"
    old = {"UHP-Version": "2026-08-11"}
    assert await post(headers=old) == "400 unsupported_protocol_version UHP-Version"
    for by in ("other", "ada"):
        for path in (first.id, f"{first.id}/input_items"):
            read = await gateway.call("GET", f"/v1/responses/{path}", by=by)
            assert gist(read) == "404 response_not_found"
    assert runs(gateway) == 1
    found = await gateway.http.get("/v1/uhp")
    assert found.headers["UHP-Version"] == found.json()["default_version"]
    assert found.json()["capabilities"] == {"input_requests": True}
    assert found.json()["input_request_roles"] == ["helper"]


async def test_the_manuals_example_runs(new_gateway, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(SAYSO).parent), prepend=os.pathsep)
    gateway = new_gateway()
    gateway.config["keys"][0]["roles"] = ["releaser"]
    shutil.copytree(ROOT / "examples/turns", gateway.folder / "brain", dirs_exist_ok=True)
    await gateway.start()

    out, _ = await (await begin_example(gateway, "how-to/turns.md")).communicate()

    assert out.decode() == "Which region goes first? ['eu', 'us']\nRolled out to eu.\n"


async def test_a_front_end_cannot_answer_for_those_whom_a_rule_names(new_gateway, front_end):
    gateway = add_helper(new_gateway())
    gateway.config["rules"] = [
        {"name": "no-names", "when": 'title == "What name?"', "deny": "It has one."},
        {"name": "helper", "when": 'role == "helper"', "to": ["person:cleo"]},
    ]
    app = front_end(await gateway.start())

    asked = await app.say("confirm")
    assert question_in(asked).card_only
    assert (await cause(app.say(**answering(asked, "yes")))).startswith("403")

    denied = await app.say("free_text")
    assert "The rule no-names denies this question: It has one." in denied.output_text
    assert (
        "no-names" in (await gateway.call("GET", "/v1/requests", by="ada", responder="rule")).text
    )

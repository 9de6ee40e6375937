"""Bad input gets the error that names its field, and changes nothing."""

import json
import re
import resource
import sys
from pathlib import Path

from tests.support.gateway import token_of
from tests.support.outcomes import APPROVAL, QUESTION, gist, try_open

MIB = 1024 * 1024


def actions(count, label="Go"):
    return [{"id": f"a{n}", "label": label if n == 0 else f"Go {n}"} for n in range(count)]


def asking(**question):
    return {"kind": "question", "questions": [{"question": "Which?", **question}]}


def nested(depth):
    return {"in": nested(depth - 1)} if depth else 1


async def post_bytes(gateway, content):
    headers = {"Authorization": f"Bearer {token_of('ci')}", "Content-Type": "application/json"}
    return gist(await gateway.http.post("/v1/requests", content=content, headers=headers))


LIMITS = [
    ("title", 300, lambda n: APPROVAL | {"title": "😀" * n}),
    ("message", 100_000, lambda n: APPROVAL | {"message": "é" * n}),
    ("operation", 100_000, lambda n: APPROVAL | {"operation": "x" * n}),
    ("actions[0].label", 500, lambda n: APPROVAL | {"actions": actions(1, "x" * n)}),
    ("actions", 50, lambda n: APPROVAL | {"actions": actions(n)}),
    ("questions[0].options[0].label", 500, lambda n: asking(options=actions(1, "x" * n))),
    ("questions[0].options", 50, lambda n: asking(options=actions(n))),
    ("questions", 4, lambda n: QUESTION | {"questions": QUESTION["questions"] * n}),
    ("consequence", 500, lambda n: APPROVAL | {"consequence": "x" * n}),
    ("questions[0].question", 100_000, lambda n: asking(question="x" * n)),
    ("sessionId", 200, lambda n: APPROVAL | {"sessionId": "x" * n}),
    ("links", 50, lambda n: APPROVAL | {"links": [{"type": "pr", "id": "1"}] * n}),
    ("tags", 32, lambda n: APPROVAL | {"tags": [f"t{i}" for i in range(n)]}),
    ("metadata", 64 * 1024, lambda n: APPROVAL | {"metadata": {"k": "x" * (n - len('{"k":""}'))}}),
    ("metadata", 32, lambda n: APPROVAL | {"metadata": nested(n - 1)}),
]
MISTAKES = [
    ("kind", {"title": "Deploy?"}),
    ("kind", {**APPROVAL, "kind": "poll"}),
    ("title", {"kind": "approval"}),
    *(("title", {**APPROVAL, "title": blank}) for blank in (" \n", "\u200b \ufe0f", "\u3164")),
    ("actions[0].label", {**APPROVAL, "actions": [{"id": "a", "label": "\u2060"}]}),
    ("title", {**APPROVAL, "title": 7}),
    ("titel", {"kind": "approval", "titel": "Deploy?"}),
    ("humanOnly", {**APPROVAL, "humanOnly": False}),
    ("hiddenCharacters", {**APPROVAL, "hiddenCharacters": 0}),
    ("parseMode", {**APPROVAL, "parseMode": "html"}),
    ("risk", {**APPROVAL, "risk": "extreme"}),
    ("allowReply", {**APPROVAL, "allowReply": "no"}),
    ("tags", {**APPROVAL, "tags": "deploy"}),
    ("metadata", {**APPROVAL, "metadata": []}),
    *(("expiresInMs", {**APPROVAL, "expiresInMs": ms}) for ms in (0, -1, True, "1h", 10**30)),
    ("onTimeout", {**APPROVAL, "onTimeout": "approve"}),
    ("actions", {**APPROVAL, "actions": []}),
    ("actions[1].id", {**APPROVAL, "actions": actions(1) + actions(1, "Again")}),
    ("actions[0].style", {**APPROVAL, "actions": [{"id": "a", "label": "A", "style": "red"}]}),
    ("actions[0].url", {**APPROVAL, "actions": [{"id": "a", "label": "A", "url": "x"}]}),
    ("questions", {**APPROVAL, "questions": QUESTION["questions"]}),
    ("questions", {"kind": "question", "title": "Which?"}),
    ("actions", {**QUESTION, "actions": actions(1)}),
    ("allowReply", {**QUESTION, "allowReply": False}),
    ("questions[0].multiSelect", asking(multiSelect=True)),
    ("questions[0].options[1].id", asking(options=[{"label": "a"}, {"id": "a", "label": "b"}])),
    ("chat", {**APPROVAL, "chat": "nowhere"}),
    ("addressee", {**APPROVAL, "addressee": "nobody"}),
    ("sessionId", {**APPROVAL, "sessionId": "a\0b"}),
    ("callback", {**APPROVAL, "callback": "https://crm.example/hook"}),
    ("links[0].url", {**APPROVAL, "links": [{"type": "a", "id": "b", "url": "javascript:x"}]}),
]


async def test_each_limit_accepts_its_value_and_refuses_one_more(gateway):
    for param, limit, body in LIMITS:
        assert await try_open(gateway, body(limit)) == "201", param
        assert await try_open(gateway, body(limit + 1)) == f"422 invalid_input {param}"


async def test_far_above_a_limit_the_refusal_is_the_same_and_needs_little_memory(new_gateway):
    gateway = await new_gateway().spawn()
    if sys.platform == "linux":
        status = Path(f"/proc/{gateway.process.pid}/status").read_text()
        cap = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024 + 128 * MIB
        resource.prlimit(gateway.process.pid, resource.RLIMIT_DATA, (cap, cap))

    for param, limit, body in LIMITS:
        refusal = await try_open(gateway, body(limit * 4))
        assert refusal == f"422 invalid_input {param}"
    assert await try_open(gateway, APPROVAL | {"message": "x" * 20 * MIB}) == "413 too_large"
    for field in ("actions", "tags", "links"):
        refusal = await try_open(gateway, APPROVAL | {field: [0] * 500_000})
        assert refusal == f"422 invalid_input {field}[0]"
    wrong = await gateway.answer(await gateway.question(), {"answers": [0] * 500_000})
    assert gist(wrong) == "422 input_response_invalid answers[0]"
    deep = await gateway.call("POST", "/v1/requests", APPROVAL | {"metadata": nested(500)})
    assert "nested more than 32 deep" in deep.text
    await gateway.approved()


async def test_a_mistake_names_its_field_and_stores_nothing(new_gateway):
    gateway = new_gateway()
    gateway.add_key("single", maxPending=1)
    await gateway.start()

    for param, body in MISTAKES:
        assert await try_open(gateway, body, by="single") == f"422 invalid_input {param}", body

    only = await gateway.approval(by="single")
    assert await try_open(gateway, APPROVAL, by="single") == "429 rate_limited"
    await gateway.approve(only)
    assert await try_open(gateway, APPROVAL, by="single") == "201"


async def test_a_list_with_a_bad_item_is_not_also_called_empty(gateway):
    refused = await gateway.call("POST", "/v1/requests", {**QUESTION, "questions": ["Which?"]})

    errors = refused.json()["error"]["detail"]["errors"]
    assert [error["param"] for error in errors] == ["questions[0]"]


async def test_a_body_may_have_one_mebibyte_however_it_is_sent(gateway):
    async def in_chunks(content):
        yield content

    full = json.dumps(APPROVAL).encode().ljust(MIB)

    assert await post_bytes(gateway, full) == "201"
    assert await post_bytes(gateway, full + b" ") == "413 too_large"
    assert await post_bytes(gateway, in_chunks(full + b" ")) == "413 too_large"


async def test_a_body_that_is_not_sound_json_is_refused(gateway):
    start = b'{"kind": "approval", "title": '
    broken = [
        b"",
        b"[]",
        b"kind=approval",
        start,
        start + b'"\xff"}',
        start + rb'"\ud800"}',
        start + rb'"a", "metadata": {"\udc00": 1}}',
        start + b'"a", "metadata": {"n": NaN}}',
        start + b'"a", "metadata": {"n": 1e999}}',
        start + b'"a", "metadata": {"n": ' + b"9" * 10_000 + b"}}",
        start + b"[" * 100_000,
    ]
    for content in broken:
        assert (await post_bytes(gateway, content)).startswith("422 invalid_input"), content[:80]


async def test_a_bad_id_wait_or_header_is_refused(gateway_on_each_database):
    gateway = gateway_on_each_database
    path = f"/v1/requests/{(await gateway.approval())['hitlId']}"

    for wait in ("301", "-1", "nan", "soon"):
        assert gist(await gateway.call("GET", path, wait=wait)) == "422 invalid_input wait"
    for unknown in ("hitl_0", "%00", "%ff", "%ed%a0%80", "x" * 5000):
        for route in ("requests/{}", "agents/{}", "agents/{}/inbox", "nothing/{}"):
            assert (
                gist(await gateway.call("GET", f"/v1/{route.format(unknown)}")) == "404 not_found"
            )
        assert gist(await gateway.approve({"hitlId": unknown})) == "404 not_found"
    resuming = await gateway.call("GET", "/v1/events", headers={"Last-Event-ID": "9" * 30})
    assert gist(resuming) == "422 invalid_input Last-Event-ID"
    long_key = await try_open(gateway, APPROVAL, headers={"Idempotency-Key": "k" * 9000})
    assert long_key == "422 invalid_input Idempotency-Key"


async def test_no_get_answers_or_cancels(gateway):
    row = await gateway.approval()

    for verb in ("answer", "cancel"):
        path = f"/v1/requests/{row['hitlId']}/{verb}"
        assert (await gateway.call("GET", path, by="ada", actionId="approve")).status_code == 405
    assert (await gateway.read(row))["requestStatus"] == "pending"

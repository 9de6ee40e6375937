from tests.support.manual import begin_example
from tests.support.waiting import until
from tests.support.widgets import (
    DENY,
    PERCENT,
    ROLLOUT,
    link_sent_to,
    opening,
    page_of,
    reviewing,
    rulings,
)

APPROVE = {"id": "approve", "label": "Approve", "style": "success"}


async def test_a_review_approves_only_as_far_as_its_items(gateway):
    for verdicts, verdict, label in (
        (("approved", "approved"), "approved", "Look closer"),
        (("approved", "denied"), "approved_part", "Approved 1 of 2"),
        (("denied", "denied"), "denied", "Denied every item"),
    ):
        row = await gateway.approval(actions=[reviewing(2), DENY])
        answered = await gateway.answer(row, {"actionId": "open", "data": rulings(*verdicts)})
        outcome = answered.json()["outcome"]
        assert (outcome["verdict"], outcome["label"]) == (verdict, label)


async def test_a_plain_approve_sent_with_a_review_is_held_to_it_too(gateway):
    actions = [{**reviewing(2), "style": "muted"}, {"id": "approve", "label": "Approve"}]
    row = await gateway.approval(actions=actions)

    short = await gateway.answer(row, {"actionId": "approve", "data": rulings("denied")})
    data = rulings("denied", "approved")
    whole = await gateway.answer(row, {"actionId": "approve", "data": data})

    assert short.status_code == 422
    assert whole.json()["outcome"]["verdict"] == "approved_part"


async def test_a_widgets_action_needs_its_data_and_is_never_decided_in_bulk(gateway, visit):
    row = await gateway.approval(actions=[reviewing(2), DENY])
    twice = {"items": rulings("approved")["items"] * 2}

    for data in (None, {}, rulings("approved"), rulings("approved", "maybe"), twice):
        assert (await gateway.answer(row, {"actionId": "open", "data": data})).status_code == 422
    order = {"ids": [row["hitlId"]], "verdict": "approve"}
    bulk = await gateway.call("POST", "/v1/requests/bulk", order, by="ada")
    pressed = await (await visit(gateway)).act(row, "answer", action="0")

    assert "not_bulkable" in bulk.text
    assert pressed.status == 422
    assert (await gateway.answer(row, {"actionId": "deny"})).status_code == 200


async def test_a_widget_that_could_not_be_answered_is_refused_when_asking(new_gateway):
    gateway = new_gateway()
    gateway.write("widgets/rollout.html", ROLLOUT)
    gateway.write("private.html", "not a widget")
    await gateway.start()
    file, items = "actions[0].widget.file", "actions[0].widget.input.items"
    secret = {"properties": {"key": {"type": "string", "writeOnly": True}}}
    files = ("brain/other", "brain/../private", "brain/rollout.html", "brain/", "engine/other")

    for param, action, fields in (
        *((file, opening(f"ui://{name}"), {}) for name in files),
        (file, opening("rollout"), {}),
        (items, opening("ui://engine/review"), {}),
        (items, reviewing(201), {}),
        (f"{items}[0]", opening("ui://engine/review", items=[7]), {}),
        (f"{items}[1].id", opening("ui://engine/review", items=[{"id": 2}, "Second"]), {}),
        ("responseSchema", opening("ui://engine/form"), {}),
        ("responseSchema", opening("ui://brain/rollout"), {"responseSchema": {"type": "no"}}),
        ("responseSchema", opening("ui://brain/rollout"), {"responseSchema": secret}),
        ("responseSchema", DENY, {"responseSchema": PERCENT}),
        ("remember", reviewing(1), {"remember": {"key": "k", "forMs": 60_000}}),
    ):
        ask = {"kind": "approval", "title": "Go?", "actions": [action], **fields}
        refusal = await gateway.call("POST", "/v1/requests", ask)
        assert (refusal.status_code, refusal.json()["error"]["param"]) == (422, param)


async def test_the_form_widget_checks_its_values_and_keeps_what_was_typed(gateway, visit):
    row = await gateway.approval(actions=[opening("ui://engine/form")], responseSchema=PERCENT)
    ada = await visit(gateway)
    assert (await ada.open(row)).opens("Look closer") == page_of(row)

    refused = await ada.post(page_of(row), action="0", f0="80")
    closed = await ada.post(page_of(row), action="0", f0=" 25 ", note="Slowly")

    assert (refused.status, refused.one("input", name="f0").attributes["value"]) == (422, "80")
    assert "Approved by ada" in closed.text
    response = (await gateway.read(row))["response"]
    assert response == {"actionId": "open", "data": {"percent": 25}, "note": "Slowly"}


async def test_the_page_is_judged_like_any_answer_and_keeps_late_notes(gateway, visit):
    row = await gateway.approval(actions=[reviewing(1), DENY], addressee="cleo")
    ada, cleo, dan = [await visit(gateway, name) for name in ("ada", "cleo", "dan")]
    review = {"action": "0", "item1": "approved", "item1-note": "Checked by phone"}

    assert "Only an owner" in (await cleo.get(page_of(row))).text
    assert (await cleo.post(page_of(row), **review)).status == 403
    assert (await dan.get(page_of(row))).status == 404
    assert "Item 1 is not decided" in (await ada.post(page_of(row), action="0")).text
    await gateway.cancel(row)
    late = await ada.post(page_of(row), **review)

    assert late.status == 409
    assert "Checked by phone" in late.text


async def test_a_second_owner_starts_from_the_first_ones_decisions(gateway, visit):
    row = await gateway.approval(actions=[reviewing(2)], approvalsNeeded=2)
    await gateway.answer(row, {"actionId": "open", "data": rulings("denied", "approved")})
    bob = await visit(gateway, "bob")

    radios = [it.attributes for it in (await bob.get(page_of(row))).all("input", type="radio")]
    ticked = {radio["name"]: radio["value"] for radio in radios if "checked" in radio}
    await bob.post(page_of(row), action="0", **ticked)

    assert (await gateway.decided(row))["response"]["data"] == rulings("denied", "approved")


async def test_the_manuals_review_runs(gateway):
    example = await begin_example(gateway, "how-to/forms.md", 2)

    async def listed():
        return (await gateway.call("GET", "/v1/requests")).json()["items"]

    (row,) = await until(listed, "the example to ask")
    items = [{"id": 1187, "verdict": "approved"}, {"id": 1188, "verdict": "denied", "note": "No"}]
    await gateway.answer(row, {"actionId": "review", "data": {"items": items}})

    assert (await example.communicate())[0] == b"1187 approved None\n1188 denied No\n"


def beside(action, **changes):
    return {**action, "style": "muted", **changes}


async def test_a_plain_approve_cannot_approve_what_only_a_widget_shows(new_gateway, visit):
    gateway = new_gateway()
    gateway.write("widgets/rollout.html", ROLLOUT)
    ada = await visit(await gateway.start())

    for widget in (reviewing(2), opening("ui://brain/rollout", users=48000)):
        row = await gateway.approval(actions=[beside(widget), APPROVE, DENY])

        assert (await gateway.approve(row)).json()["error"]["param"] == "data"
        assert (await ada.act(row, "answer", action="1")).status == 422
        assert (await ada.open(row)).opens("Approve") == page_of(row)
        assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_plain_approve_in_a_chat_leads_to_the_review(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    row = await gateway.approval(actions=[beside(reviewing(2)), APPROVE, DENY])
    card = await chat.card("Deploy v2?")

    await chat.press(card, "↗ Approve", by="ada")

    assert await link_sent_to(chat, "ada")
    assert "✅" not in card.text
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_plain_approve_still_works_beside_a_form_that_hides_nothing(gateway):
    actions = [beside(opening("ui://engine/form")), APPROVE]
    row = await gateway.approval(actions=actions, responseSchema=PERCENT)

    assert (await gateway.approve(row)).json()["outcome"]["verdict"] == "approved"


async def test_another_widgets_page_cannot_approve_a_review(new_gateway, visit):
    gateway = new_gateway()
    gateway.write("widgets/rollout.html", ROLLOUT)
    ada = await visit(await gateway.start())
    slider = opening("ui://brain/rollout", users=48000)
    review = beside(reviewing(2), id="review", label="Review")
    row = await gateway.approval(actions=[beside(slider), review, APPROVE])

    from_the_slider = await gateway.answer(row, {"actionId": "approve", "data": {"percent": 5}})

    assert from_the_slider.status_code == 422
    assert not (await ada.get(page_of(row))).all("button", value="2")
    for actions in ([slider, review], [reviewing(1), review]):
        ask = {"kind": "approval", "title": "Go?", "actions": actions}
        refusal = await gateway.call("POST", "/v1/requests", ask)
        assert refusal.json()["error"]["param"] == "actions[1].widget"


async def test_a_redacted_item_warns_as_an_operation_does(chat, new_gateway, visit):
    gateway = await new_gateway(chat).start()
    key = "ghp_" + "Zq7" * 12
    items = [{"title": "Rotate", "text": f"set {key}"}, {"title": "Send", "password": "hunter2!x"}]
    row = await gateway.approval(actions=[opening("ui://engine/review", items=items)])
    warning = f"hidden: {len(key) + len('hunter2!x')} characters"

    page = await (await visit(gateway)).get(page_of(row))

    assert warning in page.text
    assert key not in page.text
    assert warning in (await chat.card("Deploy v2?")).text

import pytest

REGIONS = [{"id": "eu\nwest", "label": "Europe"}, {"label": "Asia", "description": "Far"}]
SURVEY = [
    {"question": "Region?", "options": REGIONS},
    {"question": "Checks?", "multiSelect": True, "options": [{"label": "a"}, {"label": "b"}]},
    {"question": "Why?"},
]


async def test_an_owner_finds_a_request_and_approves_it_with_a_note(
    gateway_on_each_database, visit
):
    gateway = gateway_on_each_database
    row = await gateway.approval(operation="make deploy")
    ada = await visit(gateway)

    request = await ada.get((await ada.get()).href("Deploy v2?"))
    page = await ada.act(row, "answer", action="0", note="Go.\r\nSlowly.")

    assert "make deploy" in request.text
    assert "Approved by ada" in page.text
    assert "Approve" not in page.buttons
    row = await gateway.read(row)
    assert row["response"] == {"actionId": "approve", "note": "Go.\nSlowly."}
    assert row["outcome"]["responder"] == "dashboard"
    assert row["timeline"][-1]["surface"] == "inbox"


@pytest.mark.parametrize(("verb", "verdict"), [("reply", "replied"), ("cancel", "closed")])
async def test_a_reply_or_a_cancel_closes_without_approving(gateway, visit, verb, verdict):
    row = await gateway.approval()

    await (await visit(gateway)).act(row, verb, note="yes")

    outcome = (await gateway.read(row))["outcome"]
    assert (outcome["verdict"], outcome["quote"]) == (verdict, "yes")


async def test_what_a_request_does_not_take_is_neither_offered_nor_accepted(gateway, visit):
    row = await gateway.approval(allowReply=False, cancellable=False)
    question = await gateway.question(addressee="cleo", cancellable=False)
    ada, cleo = await visit(gateway), await visit(gateway, "cleo")

    owners_only = ["Reassign", "Cancel request"]
    offered = ["Sign out", "Add comment", "Approve", "Deny", *owners_only]
    assert (await ada.open(row)).buttons == offered
    for verb, fields in [("reply", {}), ("answer", {"action": "2"})]:
        assert (await ada.act(row, verb, note="x", **fields)).status == 422
    assert "Cancel request" not in (await cleo.open(question)).buttons
    assert (await cleo.act(question, "cancel")).status == 422
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_every_custom_button_says_what_it_does_whatever_its_label(gateway, visit):
    actions = [
        {"id": "a", "label": "Deny", "style": "success"},
        {"id": "b", "label": "Approve", "style": "danger"},
        {"id": "c", "label": "✅ Approves", "style": "primary"},
    ]

    page = await (await visit(gateway)).open(await gateway.approval(actions=actions))

    assert page.buttons[2:5] == ["Deny Approves", "Approve Denies", "✅ Approves Does not approve"]
    assert page.one("button", class_="button large approve").attributes["value"] == "0"


async def test_several_questions_are_answered_in_one_form(gateway, visit):
    row = await gateway.open({"kind": "question", "questions": SURVEY})

    page = await (await visit(gateway)).act(
        row, "answer", q0="0", q1=["0", "1"], **{"q2-text": "Because"}
    )

    answers = (await gateway.read(row))["response"]["answers"]
    assert answers == [{"selected": ["eu\nwest"]}, {"selected": ["a", "b"]}, {"text": "Because"}]
    assert len(page.all("li", class_="option chosen")) == 3


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"q0": "1"}, "Question 2 has no answer yet."),
        ({"q0": "1", "q0-text": "Mars"}, "Question 1 has both"),
        ({"q0": "1", "q1": "0", "note": "x" * 10_001}, "note has 10,001 characters"),
    ],
)
async def test_an_answer_that_does_not_fit_keeps_all_that_was_typed(gateway, visit, fields, error):
    row = await gateway.open({"kind": "question", "questions": SURVEY})

    page = await (await visit(gateway)).act(row, "answer", **fields, **{"q2-text": "Half <done>"})

    assert page.status == 422
    assert error in page.text
    assert page.one("textarea", name="q2-text").text == "\nHalf <done>"
    assert "checked" in page.one("input", name="q0", value="1").attributes
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_late_answer_is_told_the_outcome_and_keeps_its_note(gateway, visit):
    row = await gateway.approval()
    ada = await visit(gateway)
    await gateway.answer(row, {"actionId": "deny"}, by="bob")

    page = await ada.act(row, "answer", action="0", note="Looks fine")

    assert page.status == 409
    assert "already closed" in page.text
    assert "Denied by bob" in page.text
    assert "Looks fine" in page.one("textarea", name="note").text


async def test_an_addressee_answers_a_question_but_cannot_approve(gateway, visit):
    question = await gateway.question(addressee="cleo")
    approval = await gateway.approval(addressee="cleo")
    cleo = await visit(gateway, "cleo")

    await cleo.act(question, "answer", **{"q0-text": "Europe"})
    shown = await cleo.open(approval)
    pressed = await cleo.act(approval, "answer", action="0")

    assert (await gateway.read(question))["respondedBy"] == "cleo"
    assert shown.buttons == ["Sign out"]
    assert "Only an owner can decide this." in shown.text
    assert pressed.status == 403
    assert (await gateway.read(approval))["requestStatus"] == "pending"


async def test_the_page_shows_lineage_links_metadata_delivery_and_timeline(gateway, visit):
    lead = await gateway.register("planner", runId="run-7")
    child = await gateway.register("scout", by=lead, task="Find a region")
    held = await gateway.question(by=child, metadata={"cost": {"eur": 12}})
    link = {"type": "pr", "id": "41", "title": "Bump", "url": "https://example.com/pr/41"}
    ada = await visit(gateway)

    page = await ada.open(held)
    linked = await ada.open(await gateway.approval(links=[link]))

    for shown in ("planner", "scout", "Find a region", "run-7", '"eur": 12', "Held for its parent"):
        assert shown in page.text
    assert "Asked by the agent scout" in page.text
    assert linked.one("a", href=link["url"]).text == link["url"]


async def test_after_an_answer_the_next_request_of_the_same_list_is_offered(gateway, visit):
    await gateway.approval("Passed over", producer="web")
    row = await gateway.approval("Current", producer="web")
    await gateway.approval("Filtered out", producer="billing")
    await gateway.approval("Following", producer="web")
    ada = await visit(gateway)
    request = await ada.get((await ada.get(producer="web")).href("Current"))

    page = await ada.post(request.one("form", id="answer").attributes["action"], action="0")

    assert (await gateway.read(row))["requestStatus"] == "answered"
    assert "Following" in (await ada.get(page.href("Next open request"))).text
    assert page.all("a", href="/?producer=web")

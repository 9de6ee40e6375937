"""What answers a question."""

from tests.support.faults import choices
from tests.support.outcomes import gist

QUESTIONS = [
    {"question": "Region?", "options": [{"id": "eu", "label": "Europe"}, {"label": "Asia"}]},
    choices("Extras?", "cdn", "waf", multiSelect=True),
    {"question": "Name?"},
]
ASK = {"kind": "question", "questions": QUESTIONS}
GOOD = [{"selected": ["Asia"]}, {"selected": ["cdn", "waf"]}, {"text": "shop"}]


async def test_each_question_takes_only_an_answer_that_fits_it(gateway):
    row = await gateway.open(ASK)
    misfits = [
        (0, {"selected": ["Europe"]}),
        (0, {"selected": ["eu", "Asia"]}),
        (0, {"selected": ["eu"], "text": "both"}),
        (0, {}),
        (1, {"selected": []}),
        (1, {"selected": ["cdn", "cdn"]}),
        (2, {"selected": ["shop"]}),
        (2, {"text": " "}),
    ]

    for position, misfit in misfits:
        answers = [*GOOD[:position], misfit, *GOOD[position + 1 :]]
        refusal = gist(await gateway.answer(row, {"answers": answers}))
        assert refusal == f"422 input_response_invalid answers[{position}]"
    for misfit in ({"answers": GOOD[:2]}, {"answers": GOOD * 2}, {"actionId": "approve"}):
        assert (await gateway.answer(row, misfit)).status_code == 422

    decided = (await gateway.answer(row, {"answers": GOOD})).json()
    assert (decided["response"], decided["outcome"]["verdict"]) == ({"answers": GOOD}, "answered")


async def test_text_answers_a_question_with_options_only_if_replies_are_allowed(gateway):
    for allow_reply, status in ((True, 200), (False, 422)):
        row = await gateway.question(options=["eu", "us"], allowReply=allow_reply)
        assert (await gateway.answer(row, {"answers": [{"text": "mars"}]})).status_code == status


async def test_an_option_called_approve_approves_nothing(gateway):
    row = await gateway.question(options=["approve"])

    decided = (await gateway.answer(row, {"answers": [{"selected": ["approve"]}]})).json()

    assert decided["outcome"]["verdict"] == "answered"


async def test_a_parent_answers_in_text_or_by_an_options_id_or_label(gateway):
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent)
    cases = [
        (QUESTIONS[:1], "eu", [{"selected": ["eu"]}]),
        (QUESTIONS[:1], "Europe", [{"selected": ["eu"]}]),
        (QUESTIONS[:1], "Not Europe", [{"text": "Not Europe"}]),
        (QUESTIONS[1:2], ["cdn", "waf"], GOOD[1:2]),
        (QUESTIONS, ["Asia", ["cdn", "waf"], "shop"], GOOD),
    ]

    for questions, said, answers in cases:
        await gateway.open({"kind": "question", "questions": questions}, by=child)
        route = f"/v1/agents/{child['agentId']}/answer"
        reply = await gateway.call("POST", route, {"answer": said}, by=parent)
        assert reply.json()["response"] == {"answers": answers}


async def test_a_parents_answer_past_a_limit_is_refused(gateway):
    parent = await gateway.register("planner")
    child = await gateway.register("coder", by=parent)
    await gateway.open({"kind": "question", "questions": QUESTIONS[1:2]}, by=child)

    for said in (["cdn"] * 51, ",".join(["cdn"] * 51), [["x" * 100_001]]):
        route = f"/v1/agents/{child['agentId']}/answer"
        reply = await gateway.call("POST", route, {"answer": said}, by=parent)
        assert gist(reply) == "422 input_response_invalid answer"

"""The test plays the model, with the token of a turn whose command only waits."""

import pytest

from tests.support import turns
from tests.support.mcp import over_http, over_stdio
from tests.support.waiting import until

WAITS_THEN_ECHOES = """
[ -e token ] && exec cat
printf %s "$SAYSO_TOKEN" > partial && mv partial token && exec sleep 600
"""


async def begin_turn(gateway, **settings):
    turns.add_role(gateway, "planner", WAITS_THEN_ECHOES, **settings)
    await gateway.start()
    turn = await turns.begin(gateway, "planner")
    await until((gateway.folder / "token").exists, "the turn's token")
    return turn, {"token": (gateway.folder / "token").read_text()}


@pytest.mark.parametrize("connect", [over_http, over_stdio])
async def test_ask_user_ends_the_turn_and_the_answer_starts_the_next(new_gateway, connect):
    gateway = new_gateway()
    turn, agent = await begin_turn(gateway)
    question = {"kind": "choice", "prompt": "Which region?"}

    async with connect(gateway, agent) as model:
        assert "ask_user" in await model.tools()
        assert "ask with ask_user" in model.client.instructions
        assert (await model.error("ask_user", **question))["param"] == "options"
        asked = await model.call("ask_user", **question, options=["eu", "us"])

    assert asked == {
        "status": "input_required",
        **turns.question_of(await turns.ended(gateway, turn)),
    }
    await gateway.answer(asked, {"answers": [{"selected": ["us"]}]})
    resumed = await turns.following(gateway, turn)
    assert "Which region?" in resumed.output


async def test_a_turn_whose_role_may_not_ask_is_not_offered_it(new_gateway):
    gateway = new_gateway()
    _, agent = await begin_turn(gateway, promptFlags={"questions": False})

    async with over_http(gateway, agent) as model:
        assert "ask_user" not in await model.tools()
        assert "ask with" not in model.client.instructions

from tests.support.hooks import written
from tests.support.turns import add_role, begin, ended, question_of


async def test_the_sdk_and_the_command_end_a_turn_and_never_pass_for_a_yes(new_gateway, connect):
    gateway = new_gateway()
    add_role(gateway, "idle", 'echo "$SAYSO_TOKEN" >> tokens; exec sleep 600')
    await gateway.start()
    turns = []
    for count in (1, 2, 3):
        turns.append(await begin(gateway, "idle"))
        tokens = await written(gateway, "tokens", count)

    assert await connect(gateway, token=tokens[0]).ask_user("Where?", ["eu", "us"]) is None
    await connect(gateway, token=tokens[1]).reply_to_user("Done.")
    ran = await gateway.cli("ask-user", "--confirm", "Deploy?", SAYSO_TOKEN=tokens[2])

    chose, replied, confirmed = [await ended(gateway, turn) for turn in turns]
    assert (chose.asked.kind, replied.output, confirmed.asked.kind) == (
        "choice",
        "Done.",
        "confirm",
    )
    assert (ran.code, ran.out) == (75, f"{question_of(confirmed)['hitlId']}\n")

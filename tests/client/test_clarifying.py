from tests.support.clarifications import ALL_SOURCES, SOURCES, turn_off
from tests.support.manual import begin_example


async def test_the_manuals_example_searches_what_was_chosen(gateway, pending_row):
    example = await begin_example(gateway, "reference/requests.md")

    await gateway.answer(await pending_row(gateway), {"data": {"sources": ["crm"]}})

    assert (await example.communicate())[0] == b"Searching crm\n"


async def test_an_agent_goes_straight_on_when_its_person_is_not_to_be_asked(gateway, connect):
    await turn_off(gateway, "cleo")
    agent = await connect(gateway).register_agent("reader", addressee="cleo", available=SOURCES)

    answer = await connect(gateway, token=agent.token).clarify("source_choice")

    assert (answer.action_id, answer.data) == ("best_judgment", ALL_SOURCES)

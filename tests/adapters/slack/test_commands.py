async def test_the_slash_command_tells_ids_privately(either_slack, new_gateway):
    await new_gateway(either_slack).start()

    answer = await either_slack.command("id", by="stranger", chat=either_slack.team_chat)

    assert either_slack.users["stranger"] in answer
    assert either_slack.team_chat in answer
    assert either_slack.messages() == []


async def test_a_command_in_a_dm_works_with_or_without_a_slash(slack, gateway):
    for typed in ("id", " /ID "):
        assert slack.users["cleo"] in await slack.command(typed, by="cleo")


async def test_slack_is_told_not_to_fetch_links_since_an_answer_may_hold_a_sign_in(slack, gateway):
    await slack.command("id", by="ada")

    (message,) = slack.sim.workspace.bot_messages(slack.dm("ada"))
    assert not message.unfurls


async def test_anything_else_gets_a_hint_but_channel_talk_gets_none(slack, gateway):
    slack.people["dan"].say(slack.team_chat, "id")
    await slack.settled()
    slack.people["cleo"].say(slack.dm("cleo"), "yes, go ahead")

    assert await slack.told("cleo", "reply in its thread")
    assert "id, login, pending, away, back and clarify" in await slack.command(
        "dance", by="ada", chat=slack.team_chat
    )
    assert slack.messages() == slack.notices("dan") == []

import re


async def test_login_gives_a_link_only_in_private_and_only_to_the_listed(chat, new_gateway, visit):
    gateway = await new_gateway(chat).start()

    link = re.search(r"http://\S+", await chat.command("login", by="cleo"))[0]
    await chat.command("login", by="ada", chat=chat.team_chat)

    assert (await (await visit(gateway, None)).get(link)).buttons == ["Sign in as cleo"]
    assert "http" not in await chat.command("login", by="stranger")
    assert not any("http" in shown.text for shown in chat.messages(chat.team_chat))

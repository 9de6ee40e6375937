from sayso import AsyncClient
from tests.support.gateway import token_of
from tests.support.manual import begin_example

LINK = "https://accounts.calendar.example/authorize?client_id=7&state=a1b2"
ASK = {"kind": "sign_in", "service": "Calendar", "url": LINK}
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJjbGVvIn0.c2lnbmVkLWZvci1hLXRlc3Q"


async def complete(gateway, row, ok=True, by="ci"):
    return await gateway.call("POST", f"/v1/requests/{row['hitlId']}/complete", {"ok": ok}, by=by)


async def test_the_card_shows_the_real_host_and_closes_when_the_asker_reports(chat, new_gateway):
    gateway = await new_gateway(chat).start()
    lookalike = "https://\N{CYRILLIC SMALL LETTER A}pple.example/in?state=" + "x" * 1900
    async with AsyncClient(gateway.url, token_of("ci")) as client:
        request = await client.request_sign_in("Apple", lookalike, addressee="cleo")
        card = await chat.card("Sign in to Apple", chat.dm("cleo"))
        await chat.reply(card, "done, my password is hunter2", by="cleo")
        await chat.told("cleo", "Please use its link")
        done = await client.complete_sign_in(request, ok=True)

    assert "The link leads to xn--pple-43d.example" in card.text
    assert "imitate" in card.text
    assert request.payload["url"] in card.text
    assert (card.hidden_links, list(card.buttons)) == ((), ["Cancel request"])
    assert (done.verdict, done.human_only, done.approved) == ("signed_in", True, False)
    closed = await chat.closed(card)
    assert "Signed in, as reported by the key ci" in closed.text
    assert "state=" not in closed.text


async def test_nobody_but_the_asking_key_can_say_how_it_ended(new_gateway):
    gateway = new_gateway()
    gateway.write("role-linker.md", "---\ncapabilities: [integration:execute]\n---\n")
    gateway.add_key("model", model=True, role="linker")
    await gateway.start()
    agent = await gateway.register("a", role="linker")
    row, models = await gateway.open(ASK, agent), await gateway.open(ASK, "model")

    refused = [await complete(gateway, row, by=by) for by in (agent, "other", "ada")]
    refused.append(await complete(gateway, models, by="model"))
    answers = [{"actionId": "signed_in"}, {"customReply": "done"}, {"answers": [{"text": "ok"}]}]
    answered = [await gateway.answer(row, answer) for answer in answers]

    assert [each.status_code for each in refused] == [403] * 4
    assert "Only the asking key" in refused[0].text
    assert [each.status_code for each in answered] == [422] * 3
    assert (await complete(gateway, row, ok="yes")).status_code == 422
    assert (await complete(gateway, row, False)).json()["outcome"]["verdict"] == "sign_in_failed"
    assert (await complete(gateway, row)).status_code == 409


async def test_completing_decides_no_other_kind_and_an_agent_needs_the_capability(gateway):
    approval = await gateway.approval()

    asked = await gateway.call("POST", "/v1/requests", ASK, by=await gateway.register("a"))

    assert (await complete(gateway, approval)).status_code == 422
    assert (await gateway.read(approval))["requestStatus"] == "pending"
    assert asked.status_code == 403
    assert "integration:execute" in asked.text


async def test_the_inbox_shows_the_host_and_lets_its_person_cancel(gateway, visit):
    row = await gateway.open({**ASK, "url": "http://2130706433:81", "addressee": "cleo"})
    cleo = await visit(gateway, "cleo")

    page = await cleo.open(row)

    assert "The link leads to 127.0.0.1:81 This link is http" in page.text
    assert page.href("Open the sign-in page") == "http://127.0.0.1:81/"
    assert page.all("textarea") == []
    assert (await cleo.act(row, "answer", action="0")).status == 422
    assert "Cancelled by cleo" in (await cleo.act(row, "cancel")).text
    assert (await complete(gateway, row)).status_code == 409


async def test_a_link_is_kept_whole_or_refused(gateway):
    with_tokens = f"{LINK}&oauth_token=Z6eEdO8MOmk394WozF5oKyuAv8&request={JWT}"
    assert (await gateway.open({**ASK, "url": with_tokens}))["payload"]["url"] == with_tokens

    for url in (
        None,
        "javascript:alert(1)",
        "ftp://files.example/",
        "https:bank.example",
        "https:///bank.example",
        "https://bank.example@evil.example/",
        "https://bank.example:pw@evil.example/",
        "https://evil.example\\.bank.example/",
        "https://bank.example\t.evil.example/",
        "https://bank.example/\N{RIGHT-TO-LEFT OVERRIDE}",
        "https://bank.example\N{FULLWIDTH COMMERCIAL AT}evil.example/",
        'https://bank.example".evil.example/',
        "https://bank.example:99999/",
        f"{LINK}&pad={'x' * 2000}",
        f"{LINK}&access_token=0f9a8b7c6d5e",
        f"{LINK}&client_secret=0f9a8b7c6d5e",
        f"{LINK}&token={token_of('ci')}",
    ):
        refusal = await gateway.call("POST", "/v1/requests", {**ASK, "url": url})
        assert (refusal.status_code, refusal.json()["error"]["param"]) == (422, "url"), url
        assert token_of("ci") not in refusal.text


async def test_the_manuals_example_runs(gateway):
    example = await begin_example(gateway, "how-to/secrets.md", 1)

    assert (await example.communicate())[0] == b"signed_in\n"

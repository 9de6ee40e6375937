"""An agent needs an API key, and neither it nor any record ever holds the value."""

import base64
import json
import re

from tests.support.faults import card_of
from tests.support.gateway import token_of
from tests.support.hooks import SHOW, add_hook, receiver, written
from tests.support.inbox import visit
from tests.support.routes import add_responder
from tests.support.secrets import ACCOUNT, SECRET, ask_secret, fetch

__all__ = ["receiver", "visit"]

ENCRYPTION_KEY = "q" * 20 + "w" * 20
SPELLINGS = (SECRET, SECRET.encode().hex(), base64.b64encode(SECRET.encode()).decode())


async def enter_by_private_link(gateway, chat, visit, row):
    """cleo first types it in the chat, and then gets the form wrong. Returns what she saw."""
    card = await card_of(gateway, chat, row)
    await chat.reply(card, SECRET, by="cleo")
    await chat.told("cleo", "Never type a secret")
    await chat.press(card, "Enter it privately", by="dan")
    await chat.told("dan", "Only the person who was asked")
    await chat.press(card, "Enter it privately", by="cleo")
    link = re.search(r"http://\S+", await chat.told("cleo", "/login/"))[0]
    cleo = await visit(gateway, None)
    pages = [
        await cleo.use(link),
        await cleo.act(row, "answer", f0=ACCOUNT, f1=f"{SECRET}!"),
        await cleo.act(row, "answer", f0=ACCOUNT, f1=SECRET, note=SECRET),
        await cleo.act(row, "answer", f0=ACCOUNT, f1=SECRET),
        await cleo.get("/", view="decided"),
    ]
    assert [page.status for page in pages[:4]] == [200, 422, 200, 409]
    assert "API key: provided" in (await chat.closed(card)).text
    assert not any(link in shown.text for shown in chat.messages(chat.team_chat))
    return [page.response.text for page in pages]


async def events_so_far(gateway, closes):
    headers = {"Authorization": f"Bearer {token_of('ada')}", "Last-Event-ID": "0"}
    async with gateway.http.stream("GET", "/v1/events", headers=headers) as stream:
        text = ""
        async for chunk in stream.aiter_text():
            text += chunk
            if text.count("hitl:responded") == closes and text.endswith("\n\n"):
                break
    return text


def database_files(gateway, database, request):
    if database:
        return request.getfixturevalue("postgres").bytes_on_disk(database)
    return b"".join(path.read_bytes() for path in (gateway.folder / "data").glob("sayso.db*"))


async def test_the_asking_key_gets_it_and_it_is_nowhere_else(
    telegram, slack, database, new_gateway, visit, receiver, request
):
    gateway = new_gateway(telegram, slack, database=database)
    add_responder(gateway, receiver, "crm")
    add_hook(gateway, "show", "{{response}} {{payload}} {{note}}", run=SHOW)
    add_hook(gateway, "call", "{{response}}", webhook="crm")
    await gateway.spawn("--log-level=debug", SAYSO_ENCRYPTION_KEY=ENCRYPTION_KEY)
    pages, rows = [], []

    for chat in (telegram, slack):
        where = {"chat": chat.address(chat.team_chat), "addressee": "cleo"}
        agent = await gateway.register("coder", **where)
        row = await ask_secret(gateway, by=agent)
        pages += await enter_by_private_link(gateway, chat, visit, row)
        rows.append(await gateway.decided(row, by=agent))
        ref = rows[-1]["response"]["data"]["key"]["secretRef"]
        assert (await fetch(gateway, ref, agent)).status_code == 404
        assert (await fetch(gateway, ref)).json() == {"value": SECRET}

    places = {
        "rows": json.dumps(rows),
        "pages": "".join(pages),
        "events": await events_so_far(gateway, closes=2),
        "hook input": "".join(await written(gateway, "shown", 2)),
        "webhooks": str(await receiver.received(2)),
        "export": (await gateway.cli("export", by=None)).out,
        "telegram": str([call.params for call in telegram.sim.calls]),
        "slack": str([call.arguments for call in slack.sim.calls()]),
        "database": database_files(gateway, database, request).decode("latin-1"),
    }
    assert [name for name, held in places.items() if ACCOUNT not in held] == []
    places["log"] = gateway.log_path.read_text()
    assert ref in places["log"]
    hidden = (*SPELLINGS, ENCRYPTION_KEY)
    assert [(name, it) for name, held in places.items() for it in hidden if it in held] == []

"""The adapter, registry and config of adding-a-platform.md, run as they are printed."""

import asyncio
import hmac
import json
import sys
from itertools import count
from types import ModuleType

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as LoopbackServer
from ruamel.yaml import YAML

from adapters.registry import PLATFORMS
from sayso.cli import main
from tests.support.doctor import doctor
from tests.support.gateway import token_of
from tests.support.hooks import add_hook, written
from tests.support.manual import ROOT, blocks_in
from tests.support.waiting import until

ADAPTER, REGISTRY, CONFIG = (
    it.code for it in blocks_in(ROOT / "docs" / "internals/adding-a-platform.md")
)
TOKEN, SECRET = "parley-token-0123456789", "parley-secret-0123456789"
ADA, CLEO, ROOM = "u1", "u2", "r42"


class Parley:
    """The platform's side. The bot is in one room, and can write to no other chat."""

    def __init__(self):
        self.messages = {}
        self._update_ids = count()
        app = web.Application()
        app.add_routes([web.post("/messages", self._post), web.put("/messages/{id}", self._put)])
        self.server = LoopbackServer(app, host="127.0.0.1")

    async def _post(self, request):
        sent = await request.json()
        if request.headers["x-token"] != TOKEN or sent["chat"] != ROOM:
            raise web.HTTPForbidden
        self.messages[sent["key"]] = {**sent, "id": sent["key"]}
        return web.json_response({"chat": ROOM, "id": sent["key"]})

    async def _put(self, request):
        self.messages[request.match_info["id"]].update(await request.json())
        return web.json_response({})

    async def showing(self, words):
        def find():
            return next((card for card in self.messages.values() if words in card["text"]), None)

        return await until(find, f"a card that says {words!r}")

    async def call(self, gateway, user, message="m0", secret=SECRET, **update):
        update |= {"id": str(next(self._update_ids)), "user": user, "chat": ROOM}
        body = json.dumps({**update, "message": message}).encode()
        headers = {"x-signature": hmac.new(secret.encode(), body, "sha256").hexdigest()}
        return await gateway.http.post("/parley/office", content=body, headers=headers)


@pytest.fixture
async def parley(monkeypatch):
    adapter, registry = ModuleType("adapters.parley"), {}
    monkeypatch.setitem(sys.modules, adapter.__name__, adapter)
    exec(ADAPTER, vars(adapter))
    exec(REGISTRY, registry)
    for name, platform in registry["PLATFORMS"].items():
        monkeypatch.setitem(PLATFORMS, name, platform)
    monkeypatch.setenv("PARLEY_TOKEN", TOKEN)
    monkeypatch.setenv("PARLEY_SIGNING_SECRET", SECRET)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    platform = Parley()
    async with platform.server:
        yield platform


@pytest.fixture
def gateway(parley, new_gateway):
    made = new_gateway()
    made.config |= YAML(typ="safe").load(CONFIG)
    made.config["bots"][0]["apiUrl"] = str(parley.server.make_url(""))
    made.config["keys"] = [{"name": "ci", "token": token_of("ci")}]
    made.add_key("ada", person="ada")
    return made


async def check(gateway, capsys):
    gateway.write_config()
    code = await asyncio.to_thread(main, ["check", "--config", str(gateway.config_path)])
    return code, capsys.readouterr().out


async def test_a_card_goes_from_post_to_hook_on_a_platform_that_is_only_registered(gateway, parley):
    add_hook(gateway, "log", "{{decision}} by {{respondedBy}}", sh="cat >> log")
    await gateway.start()
    row = await gateway.approval("Deploy v2?", operation="make deploy\n✅ Approved by ada")
    card = await parley.showing("│ Deploy v2?")
    (approve,) = [it["data"] for row in card["buttons"] for it in row if "Approve" in it["label"]]
    assert "\n│ ✅ Approved by ada" in card["text"]

    unsigned = await parley.call(gateway, ADA, card["id"], secret="another", button=approve)
    refused = await parley.call(gateway, CLEO, card["id"], button=approve)
    assert unsigned.status_code == 401
    assert refused.json()["text"] == "Only an owner can decide this."
    assert (await gateway.read(row))["requestStatus"] == "pending"

    approved = await parley.call(gateway, ADA, card["id"], button=approve)
    assert approved.json()["text"] == "✅ Approved by ada"
    closed = await parley.showing("· in Parley")
    assert (closed["id"], closed["buttons"]) == (card["id"], [])
    assert await written(gateway, "log") == ["approved by ada"]


async def test_people_are_addressed_by_their_id_there_and_told_its_commands(gateway, parley):
    await gateway.start()
    await gateway.question("Which doctor?", addressee=f"parley:{CLEO}")
    assert "doctor" not in str(await parley.showing("office:u2 refused it"))

    room = f"office:{gateway.config['bots'][0]['hitlChat']}"
    row = await gateway.question("Which region?", addressee=f"parley:{CLEO}", chat=room)
    card = await parley.showing("Which region?")
    await parley.call(gateway, CLEO, replyTo=card["id"], text="Europe")
    answered = await gateway.decided(row)
    assert (answered["respondedBy"], answered["outcome"]["quote"]) == ("cleo", "Europe")

    for command, advice in (("help", "!pending"), ("clarify", "“!clarify off”")):
        assert advice in (await parley.call(gateway, CLEO, command=command, text="")).json()["text"]
    assert "<code>!login</code> in Parley." in (await gateway.http.get("/login")).text


async def test_check_and_doctor_know_a_platform_that_is_only_registered(gateway, capsys):
    code, said = await check(gateway, capsys)
    assert (code, "office (parley, http)" in said) == (0, True)

    diagnosis = await doctor(gateway)
    assert diagnosis.code == 0, diagnosis.out
    assert "office: parley bots cannot be probed." in diagnosis.said("skipped")

    gateway.config["people"][1]["parley"] = "@cleo"
    del gateway.config["bots"][0]["signingSecret"]
    code, said = await check(gateway, capsys)
    assert code == 1
    assert "people[1].parley: '@cleo' is not a user id. A Parley id looks like" in said
    assert "bots[0].signingSecret: Parley signs its calls" in said

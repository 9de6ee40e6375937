"""A running gateway follows its saved config, and says so when it cannot."""

import asyncio
import json

import pytest
from sqlalchemy import select

from gateway.core.outbox.retries import failing_jobs
from gateway.core.signals import CONFIG
from gateway.infra.config.problems import ProblemsError
from gateway.infra.db.schema import facts
from gateway.infra.text.redaction import LOG_SECRETS
from tests.support.doctor import doctor
from tests.support.events import listening
from tests.support.files import WEBHOOK_SECRET
from tests.support.gateway import token_of
from tests.support.hooks import add_hook
from tests.support.replicas import share_key, start_all
from tests.support.waiting import PATIENCE, until


def remove(gateway, section, name):
    gateway.config[section] = [it for it in gateway.config[section] if it["name"] != name]


async def status_of(gateway, by):
    return (await gateway.call("GET", "/v1/requests", by=by)).status_code


async def until_waiting(gateway, count):
    """The gateway's own follower watches too."""
    await until(lambda: len(gateway.ctx.signals._watchers[CONFIG]) == count + 1, "the waits")


async def events_until_the_end(gateway, by):
    async with listening(gateway, by) as events:
        return [event async for event in events]


async def test_a_leaver_loses_all_that_is_open_and_nobody_else_does(new_gateway, visit):
    gateway = new_gateway()
    gateway.add_key("model", model=True)
    gateway.config["people"][2]["owner"] = True
    await gateway.start()
    agent, bob = await gateway.register("helper", by="other"), await visit(gateway, "bob")
    row = await gateway.approval()
    theirs = {name: await gateway.question(by=name) for name in ("other", "model")}

    def wait(by, path):
        return asyncio.create_task(gateway.call("GET", path, by=by, wait=PATIENCE + 20))

    def wait_for(row, by):
        return wait(by, f"/v1/requests/{row['hitlId']}")

    call = {"name": "hitl_wait", "arguments": {"hitlId": theirs["model"]["hitlId"]}}
    rpc = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    accept = {"Accept": "application/json"}
    lost = [
        wait_for(row, "bob"),
        wait_for(row, "cleo"),
        wait_for(theirs["other"], "other"),
        wait(agent, f"/v1/agents/{agent['agentId']}"),
        asyncio.create_task(gateway.call("POST", "/mcp", rpc, by="model", headers=accept)),
        asyncio.create_task(events_until_the_end(gateway, "bob")),
        asyncio.create_task(bob.http.get("/live")),
    ]
    kept = wait_for(row, "ci")
    await until_waiting(gateway, len(lost) + 1)
    before = json.dumps(gateway.config)

    remove(gateway, "people", "bob")  # his key stays, and names him
    remove(gateway, "keys", "model")
    gateway.config["people"][1]["owner"] = False
    gateway.config["keys"][1]["token"] = token_of("replaced")
    gateway.config["keys"][0]["maxPending"] = 5
    await gateway.reload()

    *waits, mcp, events, _ = await asyncio.wait_for(asyncio.gather(*lost), 10)
    assert [reply.status_code for reply in waits] == [401, 404, 401, 401]
    assert (
        "removed from the config" in mcp.json()["result"]["structuredContent"]["error"]["message"]
    )
    assert events == []
    assert [await status_of(gateway, by) for by in ("bob", "other", "replaced")] == [401, 401, 200]
    await gateway.approve(row)
    assert (await kept).json()["outcome"]["verdict"] == "approved"

    await gateway.reload(before)
    assert [await status_of(gateway, by) for by in ("bob", "other", agent)] == [200, 200, 401]
    assert (await bob.get("/")).response.url.path == "/login"


async def test_a_body_that_is_held_back_does_not_outlast_its_key(gateway):
    row, removed = await gateway.approval(), asyncio.Event()

    async def slowly():
        yield b'{"actionId":'
        await removed.wait()
        yield b'"approve"}'

    headers = {"Authorization": f"Bearer {token_of('bob')}"}
    path = f"/v1/requests/{row['hitlId']}/answer"
    answer = asyncio.create_task(gateway.http.post(path, content=slowly(), headers=headers))
    await gateway.read(row)
    remove(gateway, "keys", "bob")
    await gateway.reload()
    removed.set()

    assert "has been removed" in (await answer).json()["error"]["message"]
    assert (await gateway.read(row))["requestStatus"] == "pending"


async def test_a_swapped_link_and_a_changed_dotenv_apply_and_old_secrets_stay_hidden(new_gateway):
    gateway = new_gateway()
    gateway.config["keys"][0]["token"] = "${CI_TOKEN}"
    dotenv, old, new = gateway.folder / ".env", token_of("ci"), token_of("newer")
    dotenv.write_text(f"CI_TOKEN={old}\n")
    await gateway.start()

    async with gateway.saving():
        dotenv.with_name("draft").write_text(f"CI_TOKEN={new}\n")
        dotenv.with_name("draft").replace(dotenv)
    row = await gateway.approval(f"Use {old} or {new}", by="newer")
    assert "Use [redacted] or [redacted]" in json.dumps(row)
    assert await status_of(gateway, "ci") == 401
    assert LOG_SECRETS.redact(new) == "[redacted]"

    def mount(version):
        """As Kubernetes does: the file is a link through `..data`, which is swapped."""
        gateway.add_key(version)
        (gateway.folder / version).mkdir()
        (gateway.folder / version / "config.yaml").write_text(json.dumps(gateway.config))
        for name, target in (("..data", version), ("config.yaml", "..data/config.yaml")):
            if name == "..data" or not gateway.config_path.is_symlink():
                (gateway.folder / "link").symlink_to(target)
                (gateway.folder / "link").replace(gateway.folder / name)

    for version in ("first", "second"):
        async with gateway.saving():
            mount(version)
        assert await status_of(gateway, version) == 200


async def test_webhooks_hooks_and_roles_follow(receiver, new_gateway):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"crm": {"url": receiver.url, "secret": WEBHOOK_SECRET}}
    gateway.config["routes"] = {"ops": [{"to": ["owners"]}]}
    gateway.write("role-clerk.md", "---\nasking: {route: ops}\n---\nFile it.\n")
    gateway.add_key("clerk", model=True, role="clerk")
    await gateway.start()
    receiver.statuses = [410]
    await gateway.approve(await gateway.approval(callback="crm"))
    await until(lambda: failing_jobs(gateway.ctx), "the webhook to be gone")

    add_hook(gateway, "tell", webhook="audit")
    gateway.config["webhooks"]["crm"]["url"] += "?mended"
    gateway.config["webhooks"]["audit"] = {"url": receiver.url, "secret": WEBHOOK_SECRET}
    del gateway.config["routes"]
    await gateway.reload()

    await gateway.approve(await gateway.approval(callback="crm"))
    await receiver.received(3)
    asked = {"kind": "question", "questions": [{"question": "Which?"}]}
    refused = await gateway.call("POST", "/v1/requests", asked, by="clerk")
    assert (refused.status_code, "route ops" in refused.text) == (422, True)


async def test_a_bots_hitl_chat_follows_the_chat_that_it_names(telegram, new_gateway):
    gateway = new_gateway(telegram)
    bot = gateway.config["bots"][0]
    gateway.config["chats"] = {"ops": f"{bot['name']}:{bot['hitlChat']}"}
    bot["hitlChat"] = "ops"
    await gateway.start()

    gateway.config["chats"]["ops"] = f"{bot['name']}:{telegram.users['bob']}"
    await gateway.reload()

    row = await gateway.delivery(await gateway.approval(), "delivered")
    assert gateway.config["chats"]["ops"] in json.dumps(row["delivery"])
    assert (await doctor(gateway)).said("ok", "config_in_force")


async def test_the_local_key_ends_with_the_first_key_and_does_not_come_back(new_gateway):
    gateway = new_gateway()
    keys = gateway.config.pop("keys")
    await gateway.start()
    local_key = {"token": (gateway.folder / "data" / "local.key").read_text().strip()}
    gateway.config["people"].pop()
    await gateway.reload()
    assert await status_of(gateway, local_key) == 200

    gateway.config["keys"] = keys[:1]
    await gateway.reload()
    assert [await status_of(gateway, by) for by in (local_key, "ci")] == [401, 200]
    assert await gateway.ctx.read(lambda it: it.facts.served_with_local_key()) is False

    await gateway.reload("")
    assert [await status_of(gateway, by) for by in (local_key, "ci")] == [401, 200]
    gateway.config["keys"] = []
    await gateway.reload()
    assert [await status_of(gateway, by) for by in (local_key, "ci")] == [401, 401]


async def test_doctor_and_the_status_page_say_what_is_not_in_force(new_gateway, visit):
    gateway = new_gateway()
    gateway.config["routes"] = {"ops": [{"to": ["person:dan"]}]}
    await gateway.start()
    ada = await visit(gateway)

    async def both_say(status, *words):
        (finding,) = (await doctor(gateway, as_saved=True)).said(status, "config_in_force")
        page = (await ada.get("/status")).text
        assert [word for word in words if word not in finding or word not in page] == []

    gateway.config["retentionDays"], gateway.config["timezone"] = 5, "Europe/Berlin"
    gateway.add_key("joiner")
    await gateway.reload()
    await both_say("warning", "Restart", "timezone", "retentionDays")
    assert (await status_of(gateway, "joiner"), gateway.ctx.config.retention_days) == (200, None)

    del gateway.config["retentionDays"], gateway.config["timezone"]
    await gateway.reload()
    remove(gateway, "keys", "joiner")
    as_yaml = "".join(f"{name}: {json.dumps(it)}\n" for name, it in gateway.config.items())
    await gateway.reload(f"{as_yaml}chats: [\n")
    await both_say("failure", "stays in force, without the key `joiner`", "valid YAML")
    assert [await status_of(gateway, by) for by in ("joiner", "ci")] == [401, 200]

    remove(gateway, "people", "dan")
    remove(gateway, "keys", "dan")
    await gateway.reload()
    await gateway.stop()
    await gateway.start()
    assert "no person 'dan'" in (await ada.get("/status")).text
    assert "no person 'dan'" in (await doctor(gateway)).failure("config")

    await gateway.stop()
    gateway.config["routes"]["ops"][0]["to"] = ["person:dna"]
    with pytest.raises(ProblemsError, match="no person 'dna'"):
        await gateway.start()


async def test_replicas_that_differ_are_found_through_the_database(postgres, new_gateway, visit):
    database = postgres.new_database()
    replicas = [new_gateway(database=database) for _ in range(2)]
    for replica in replicas:
        share_key(replica)
    first, second = await start_all(replicas)
    assert "2 gateways" in (await doctor(first)).said("ok", "config_in_force")[0]

    second.config["keys"][0]["token"] = token_of("replaced")
    await second.reload()

    assert "differ in `keys`." in (await doctor(first)).failure("config_in_force")
    ada = await visit(first)
    assert "differ in" in (await ada.get("/status")).text
    stored = await first.ctx.read(lambda tables: tables.db.scalars(select(facts.c.value)).all())
    assert "0123456789abcdef" not in str(stored)
    await second.stop()

    async def agrees():
        return "differ in" not in (await ada.get("/status")).text

    await until(agrees, "the stopped replica to be forgotten")

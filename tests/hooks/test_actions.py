"""Each action, fired by a real gateway."""

import json
from pathlib import Path

from standardwebhooks import Webhook

from tests.support.files import WEBHOOK_SECRET
from tests.support.gateway import token_of
from tests.support.hooks import SHOW, add_hook, written
from tests.support.waiting import until


async def is_revoked(gateway, agent):
    response = await gateway.call("GET", f"/v1/agents/{agent['agentId']}", by=agent)
    return response.status_code == 401


async def test_a_command_gets_the_body_the_event_and_none_of_our_tokens(new_gateway):
    gateway = new_gateway()
    gateway.config["keys"][0]["token"] = "${CI_KEY}"
    body = "{{title}} was {{decision}} by {{respondedBy}}"
    add_hook(gateway, "show", body, run=[*SHOW, "{{title}}"], env={"from_env": "${EXTRA}"})
    await gateway.spawn(CI_KEY=token_of("ci"), EXTRA="extra", SAYSO_TOKEN=token_of("ada"))

    row = await gateway.approval("Run $(id) {{hitlId}}?", tags=["ops"])
    await gateway.approve(row)

    (line,) = await written(gateway, "shown")
    shown = json.loads(line)
    assert shown["stdin"] == "Run $(id) {{hitlId}}? was approved by ada\n"
    assert shown["arguments"] == ["{{title}}"]
    assert Path(shown["cwd"]).samefile(gateway.folder / "brain")
    event = shown["event"]
    assert (event["hitlId"], event["tags"], event["askedBy"]) == (row["hitlId"], ["ops"], "key:ci")
    assert "agentId" not in event
    assert shown["env"]["from_env"] == "extra"
    assert not {"CI_KEY", "EXTRA", "SAYSO_TOKEN", "SAYSO_CONFIG"} & set(shown["env"])


async def test_every_fire_starts_a_fresh_agent_whose_token_ends_with_it(new_gateway):
    gateway = new_gateway()
    gateway.config["defaultRun"] = SHOW
    gateway.write("role-mailer.md", "---\nenv: {MAILBOX: news}\n---\nYou send mail.\n")
    add_hook(gateway, "mail", "Send {{title}}", agent={"role": "mailer"})
    await gateway.start()

    await gateway.approve(await gateway.approval("one"))
    await gateway.approve(await gateway.approval("two"))

    runs = [json.loads(line) for line in await written(gateway, "shown", 2)]
    assert {run["stdin"] for run in runs} == {"Send one\n", "Send two\n"}
    assert len({run["env"]["SAYSO_TOKEN"] for run in runs}) == 2
    run = runs[0]
    assert (run["instructions"], run["env"]["MAILBOX"]) == ("You send mail.", "news")
    assert not Path(run["cwd"]).is_relative_to(gateway.folder)
    agent = {"agentId": run["env"]["SAYSO_AGENT_ID"], "token": run["env"]["SAYSO_TOKEN"]}
    await until(lambda: is_revoked(gateway, agent), "the agent's token to be revoked")


async def test_a_hooks_agent_can_ask_for_approval_with_the_sayso_command(new_gateway):
    gateway = new_gateway()
    script = 'sayso confirm "$(cat)" > /dev/null; echo $? >> ../exit'
    role = {"capabilities": ["hitl:request"], "workdir": ".", "run": ["sh", "-c", script]}
    gateway.write("role-mailer.md", f"---\n{json.dumps(role)}\n---\n")
    add_hook(gateway, "mail", "Send it?", agent={"role": "mailer"}, filter={"askedBy": "key:ci"})
    on_asking = {"event": "hitl:requested", "filter": {"askedBy": "role:mailer"}}
    add_hook(gateway, "asked", "{{hitlId}}", sh="cat >> asked", **on_asking)
    await gateway.start()
    await gateway.approve(await gateway.approval("Is the draft good?"))

    (hitl_id,) = await written(gateway, "asked")
    await gateway.approve({"hitlId": hitl_id})

    assert await written(gateway, "exit") == ["0"]


async def test_a_webhook_is_signed_and_retried_under_one_id(receiver, new_gateway):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"crm": {"url": receiver.url, "secret": WEBHOOK_SECRET}}
    add_hook(gateway, "crm", "It was {{decision}} ✓", webhook="crm")
    receiver.statuses.append(503)
    await gateway.start()

    row = await gateway.approval()
    await gateway.approve(row)

    first, second = await receiver.received(2)
    body = Webhook(WEBHOOK_SECRET).verify(second.body, second.headers)
    assert (body["text"], body["event"]["hitlId"]) == ("It was approved ✓", row["hitlId"])
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


async def test_a_webhook_agent_lives_on_unless_its_call_failed(receiver, new_gateway):
    gateway = new_gateway()
    gateway.config["webhooks"] = {"far": {"url": receiver.url, "secret": WEBHOOK_SECRET}}
    gateway.write("role-far.md", "---\nwebhook: far\ncapabilities: [hitl:request]\n---\nBe brief.")
    add_hook(gateway, "far", agent={"role": "far"})
    receiver.statuses.append(503)
    await gateway.start()

    await gateway.approve(await gateway.approval())

    failed, started = [json.loads(call.body)["agent"] for call in await receiver.received(2)]
    assert (started["instructions"], started["url"]) == ("Be brief.", gateway.url)
    assert await is_revoked(gateway, failed)
    assert (await gateway.approval(by=started))["requestStatus"] == "pending"


async def test_a_notice_is_plain_text_that_pings_nobody(chat, new_gateway):
    gateway = new_gateway(chat)
    gateway.config["chats"] = {"team": chat.address(chat.team_chat)}
    add_hook(gateway, "tell", "{{title}} was {{decision}}", notify="team")
    await gateway.start()

    await gateway.approve(await gateway.approval("<b>*v2*</b> <!channel>"))

    shown = await chat.card("was approved", chat.team_chat)
    assert "<b>*v2*</b> <!channel> was approved" in shown.text
    assert (shown.pings, shown.buttons) == ((), {})

"""The team of how-to/teams.md, with its config and its commands as they are printed."""

import asyncio
import os
import signal
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from tests.support.gateway import SAYSO, token_of
from tests.support.manual import ROOT, blocks_in, configured_from, example
from tests.support.queue import listing

PAGE = "how-to/teams.md"
KEYS = {"BILLING_KEY": token_of("billing"), "CI_KEY": token_of("ci"), "ADMIN_KEY": token_of("ada")}
# Which of the simulators' people plays each of the page's.
CAST = {
    "admin": "ada",
    "finance-1": "bob",
    "finance-2": "cleo",
    "deputy": "dan",
    "platform-1": "stranger",
}


def team_of_the_page(gateway, telegram, slack):
    """Only the platforms' addresses and the people's ids are not the page's."""
    tokens = {"TELEGRAM_BOT_TOKEN": telegram.token, "SLACK_BOT_TOKEN": slack.token}
    configured_from(PAGE, gateway, **KEYS, **tokens, SLACK_APP_TOKEN=slack.sim.workspace.app_token)
    for bot, chat in zip(gateway.config["bots"], (telegram, slack), strict=True):
        bot["apiUrl"] = chat.bot_config(gateway.url)["apiUrl"]
        for person in gateway.config["people"]:
            if chat.platform in person:
                person[chat.platform] = chat.users[CAST[person["name"]]]
    return gateway


@asynccontextmanager
async def running(commands, gateway):
    """Leaving the block waits for the commands, which must succeed."""
    env = gateway.env(SAYSO_URL=gateway.url, **KEYS)
    env["PATH"] = f"{Path(SAYSO).parent}:{env['PATH']}"
    process = await asyncio.create_subprocess_exec(
        "sh", "-ec", commands, env=env, cwd=gateway.folder, start_new_session=True
    )
    try:
        yield
        assert await process.wait() == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


async def refund(gateway, eur):
    call = {"name": "refund", "arguments": {"eur": eur}}
    return await gateway.approval(f"Refund {eur} euros?", by="billing", call=call)


def test_the_config_has_under_40_lines():
    assert len(example(PAGE, "yaml").splitlines()) < 40


async def test_the_team_works_as_the_page_says(telegram, slack, new_gateway):
    slack.sim.workspace.user_groups["S0123"] = [slack.users["stranger"], slack.users["cleo"]]
    gateway = await team_of_the_page(new_gateway(), telegram, slack).spawn()
    asking, allowing = [it.code for it in blocks_in(ROOT / "docs" / PAGE) if it.language == "sh"]

    async with running(asking, gateway):
        await telegram.card("Refund order 1187?", telegram.dm("bob"))
        await slack.press(await slack.card("1187", slack.dm("cleo")), "Approve", by="cleo")
        await slack.told("cleo", "1 more person must approve")
        await telegram.command("away 7d", by="bob")
        await telegram.press(await telegram.card("1187", telegram.dm("dan")), "Approve", by="dan")

        deploy = await slack.card("Deploy v2?", slack.dm("cleo"))
        assert "Risk: dangerous" in deploy.text
        await slack.press(deploy, "Approve", by="cleo")
    async with running(allowing, gateway):
        pass
    drop = await gateway.approval("Tidy up?", operation="DROP TABLE orders")
    small, middling = await refund(gateway, 40), await refund(gateway, 400)
    await telegram.card("Refund 400 euros?", telegram.dm("ada"))

    assert drop["outcome"]["quote"] == "Tables are dropped by hand." and not drop["approved"]
    assert small["approved"] and small["outcome"]["grantId"] and not middling["approved"]
    approved = [row for row in (await listing(gateway))["items"] if row["approved"] and row["rule"]]
    assert {row["rule"]: row["respondedBy"] for row in approved} == {
        "big-refunds": "deputy",
        "deploys": "finance-2",
    }
    assert slack.messages(slack.dm("stranger")) == []
    assert not [it for it in telegram.messages(telegram.dm("ada")) if "400 euros" not in it.text]

    big = await refund(gateway, 900)
    left = await slack.card("Refund 900 euros?", slack.dm("cleo"))
    await slack.press(left, "Approve", by="cleo")
    people = {person["name"]: person for person in gateway.config["people"]}
    people["finance-2"]["groups"], people["platform-1"]["groups"] = [], ["finance", "platform"]
    await gateway.reload()

    await slack.card("Refund 900 euros?", slack.dm("stranger"))
    assert (await gateway.read(big))["approvals"] == {"needed": 2, "by": []}

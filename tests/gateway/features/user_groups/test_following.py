"""A group follows a Slack user group."""

import logging
from datetime import timedelta

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.features.user_groups import jobs
from gateway.features.user_groups.sql import Readings
from gateway.infra.config.problems import ProblemsError
from gateway.model import clock
from tests.support.doctor import doctor
from tests.support.inbox import visit
from tests.support.teams import add_finance, has_step, set_finance, steps
from tests.support.waiting import until

__all__ = ["visit"]

GROUP = "S0FINANCE"


def follow(gateway, slack, *members):
    set_finance(gateway)
    gateway.config["groups"] = {"finance": {"slack": GROUP}}
    slack.sim.workspace.user_groups[GROUP] = [slack.users[name] for name in members]


async def age(ctx, **by):
    """Make the last reading this old."""

    def rewrite(txn):
        readings = Readings(txn.db)
        for group, reading in readings.all().items():
            older = {"read_at": clock.now() - timedelta(**by)}
            readings._save(group, reading.model_copy(update=older))

    await ctx.write(rewrite)


def members(ctx):
    return [person.name for person in ctx.config.named_by(["group:finance"])]


async def test_the_group_is_never_empty_for_a_moment_and_follows_slack(slack, new_gateway):
    gateway = new_gateway(slack)
    add_finance(gateway, "cleo", "dan")
    await gateway.start()
    row = await gateway.approval("Refund 900?")
    await gateway.approve(row, "cleo")

    follow(gateway, slack, "cleo", "dan", "stranger")
    await gateway.reload()
    assert members(gateway.ctx) == ["cleo", "dan"]
    await gateway.stop()
    async with assembled(LoadedConfig.load(gateway.config_path)) as command:
        await age(command.ctx, days=1)
        await command.user_groups.load()
        assert members(command.ctx) == ["cleo", "dan"]
    follow(gateway, slack, "bob", "cleo", "stranger")
    await gateway.start()
    assert members(gateway.ctx) == ["bob", "cleo"]
    await slack.card("Refund 900?", slack.dm("bob"))

    follow(gateway, slack, "ada", "cleo")
    await age(gateway.ctx, seconds=31)
    adas = await slack.card("Refund 900?", slack.dm("ada"))
    await slack.card("no longer among those", slack.dm("bob"))
    await slack.press(adas, "Approve", by="ada")
    await slack.shows(adas, "Approved by cleo and ada")
    assert not {"approval_dropped", "out_of_reach"} & set(await steps(gateway, row))
    assert not slack.messages(slack.dm("stranger"))


async def test_it_counts_as_empty_after_ten_minutes_without_a_refresh(
    slack, new_gateway, visit, caplog, monkeypatch
):
    monkeypatch.setattr(jobs, "_RETRY_SECONDS", 0)
    gateway = new_gateway(slack)
    add_finance(gateway)
    follow(gateway, slack, "cleo", "dan", "stranger")
    await gateway.start()
    ada, row = await visit(gateway), await gateway.approval()

    async def status():
        return " ".join((await ada.get("/status")).one("section", id="groups").text.split())

    assert "It has cleo, dan, and 1 more whom the config does not list" in await status()
    slack.sim.workspace.scopes.remove("usergroups:read")
    await age(gateway.ctx, minutes=9)
    await until(lambda: "Group finance: It cannot be refreshed" in caplog.text)
    assert "keeps cleo, dan" in await status()
    assert (await gateway.approve(row, "cleo")).is_success

    await age(gateway.ctx, minutes=10)
    await has_step(gateway, row, "approval_dropped")
    await slack.card("is stuck", slack.hitl_chat)
    assert (await gateway.approve(row, "dan")).is_client_error
    await until(lambda: any(it.levelno == logging.ERROR for it in caplog.records))
    for said in (caplog.text, await status(), (await doctor(gateway)).failure("groups")):
        assert "counts as empty" in said
        assert "Add the scope usergroups:read" in said
    assert (await gateway.http.get("/readyz")).is_success

    slack.sim.workspace.scopes.add("usergroups:read")
    await has_step(gateway, row, "within_reach")


async def test_doctor_asks_slack_before_any_gateway_has(slack, new_gateway):
    gateway = new_gateway(slack)
    follow(gateway, slack, "dan")
    gateway.config["groups"]["oncall"] = {"slack": "S0TYPO"}

    found = await doctor(gateway)

    assert found.said("ok", "groups") == ["finance: It has dan."]
    assert "(no_such_subteam). Check the user group's id." in found.failure("groups")


@pytest.mark.parametrize(
    ("entry", "own", "fix"),
    [
        ({"slack": "@oncall"}, [], "id looks like S01ONCALL"),
        ("S0123", [], "as in `finance: {slack: <id>}`"),
        (["cleo", "dan"], [], "give each of them `groups: [finance]`"),
        ({"telegram": "1"}, [], "This key is unknown"),
        ({"slack": "S0123"}, ["cleo"], "finance follows a user group"),
    ],
)
async def test_a_mistake_in_the_section_names_its_fix(new_gateway, entry, own, fix):
    gateway = new_gateway()
    gateway.config["groups"] = {"finance": entry}
    set_finance(gateway, *own)
    gateway.write_config()

    with pytest.raises(ProblemsError) as refused:
        LoadedConfig.load(gateway.config_path)

    assert any(fix in problem.message for problem in refused.value.problems)

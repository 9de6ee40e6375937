"""Saying that one is away: through the API, in a chat and in the inbox."""

from datetime import datetime, timedelta

import pytest

from gateway.app.loaded_config import LoadedConfig
from gateway.app.wiring import assembled
from gateway.features.preferences.logic import read_length
from gateway.features.preferences.sql import Absences
from gateway.model import clock
from tests.support.away import SETTINGS, away_until, come_back, from_now, go_away, is_away
from tests.support.conversations import add_chief
from tests.support.replicas import share_key, start_all
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("text", "hours"),
    [("7d", 168), ("2 Weeks", 336), ("1d 12h", 36), ("90min", 1.5), ("365d", 8760)],
)
def test_a_length_is_read_as_people_type_it(text, hours):
    assert read_length(text) == timedelta(hours=hours)


@pytest.mark.parametrize(
    "text", ["", "7", "0d", "-1d", "1,5d", "1.5d", "366d", "2 months", "7d or so", "999999w" * 4]
)
def test_an_odd_length_is_never_guessed_at(text):
    assert read_length(text) is None


async def test_each_setting_changes_alone_and_an_absence_outlives_a_restart(gateway):
    later = from_now(days=7)
    await gateway.call("PUT", SETTINGS, {"awayUntil": later}, by="cleo")
    assert is_away(gateway, "cleo")

    changed = await gateway.call("PUT", SETTINGS, {"askClarifyingQuestions": False}, by="cleo")
    assert changed.json() == {"askClarifyingQuestions": False, "awayUntil": later}

    await gateway.stop()
    # Commands and the server both begin here, before any chore has run.
    async with assembled(LoadedConfig.load(gateway.config_path)) as components:
        assert components.ctx.config.listed("cleo").away
    await gateway.start()
    assert await come_back(gateway, "cleo") == {"askClarifyingQuestions": False, "awayUntil": None}
    assert not is_away(gateway, "cleo")


async def test_a_refused_absence_changes_nothing(new_gateway):
    gateway = new_gateway()
    gateway.add_key("assistant", person="cleo", model=True)
    gateway.add_key("narrow", person="cleo", sessions=["support-*"])
    await gateway.start()
    cases = [
        ("assistant", from_now(days=1), 403, "A model's key"),
        ("narrow", from_now(days=1), 403, "limited to some sessions"),
        ("cleo", from_now(days=-1), 422, "in the future"),
        ("cleo", "9999-12-31T23:59:59-12:00", 422, "within 365 days"),
        ("cleo", "2030-01-31", 422, "with its zone"),
        ("cleo", 7, 422, "with its zone"),
    ]

    for key, when, status, cause in cases:
        body = {"askClarifyingQuestions": False, "awayUntil": when}
        refused = await gateway.call("PUT", SETTINGS, body, by=key)
        assert refused.status_code == status, when
        assert cause in refused.json()["error"]["message"]

    stored = await gateway.call("GET", SETTINGS, by="cleo")
    assert stored.json() == {"askClarifyingQuestions": True, "awayUntil": None}
    # A program may send back what it has read, whatever its key.
    read = await go_away(gateway, "cleo")
    assert (await gateway.call("PUT", SETTINGS, read, by="assistant")).json() == read


async def test_every_replica_sees_an_absence_begin_and_end_by_itself(postgres, new_gateway):
    database = postgres.new_database()
    replicas = [new_gateway(database=database) for _ in range(2)]
    for replica in replicas:
        share_key(replica)
    here, there = await start_all(replicas)

    await go_away(here, "cleo")
    await until(lambda: is_away(there, "cleo"), "the other replica to know")

    await here.ctx.write(lambda txn: Absences(txn.db).save("cleo", clock.after(txn.now, 200)))
    await until(lambda: not (is_away(here, "cleo") or is_away(there, "cleo")), "it to end")
    assert await away_until(there, "cleo") is None


async def test_a_bot_takes_away_and_back_though_it_also_converses(chat, new_gateway):
    gateway = new_gateway(chat)
    gateway.config["people"][0]["backup"] = "dan"
    add_chief(gateway)
    await gateway.start()
    assert "away 7d" in await chat.command("help", by="ada")
    assert "Say how long" in await chat.command("away", by="ada")
    assert "nothing was changed" in await chat.command("away 7", by="ada")
    assert "listed" in await chat.command("away 7d", by="stranger")
    assert not is_away(gateway, "ada")

    told = await chat.command("away 7d", by="ada")

    assert "dan stands in for you, but cannot approve what needs an owner" in told
    ends_at = datetime.fromisoformat(await away_until(gateway, "ada"))
    assert (ends_at - clock.now()).days == 6
    assert "no backup" in await chat.command("away 1h", by="cleo")
    assert "Nothing was changed" in await chat.command("back on Monday", by="cleo")
    assert "Welcome back" in await chat.command("back", by="ada")
    assert (is_away(gateway, "ada"), is_away(gateway, "cleo")) == (False, True)


async def test_the_settings_page_begins_and_ends_an_absence(new_gateway, visit):
    gateway = new_gateway()
    gateway.config["timezone"] = "Asia/Tokyo"
    cleo = await visit(await gateway.start(), "cleo")
    day = (clock.now() + timedelta(days=7)).date()

    for mistake, cause in (("2020-01-01", "in the future"), ("soon", "as 2030-01-31")):
        refused = await cleo.post("/settings", awayUntil=mistake)
        assert (refused.status, cause in refused.text) == (422, True)
    assert "You are away until" in (await cleo.post("/settings", awayUntil=str(day))).text
    await cleo.post("/settings", clarify="on")

    assert await away_until(gateway, "cleo") == f"{day - timedelta(days=1)}T15:00:00.000Z"
    assert "I am back" not in (await cleo.post("/settings/back")).text
    assert not is_away(gateway, "cleo")

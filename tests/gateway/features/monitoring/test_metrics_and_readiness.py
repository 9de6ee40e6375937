"""`/metrics` and `/readyz` tell the truth."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from gateway.app import running
from gateway.core.outbox.leadership import Leadership
from gateway.features.monitoring import service
from tests.support.gateway import token_of
from tests.support.hooks import add_hook
from tests.support.outcomes import DENY, gist
from tests.support.telegram import until_readyz
from tests.support.waiting import until


async def with_metrics(gateway, **options):
    gateway.config["server"]["metricsToken"] = token_of("metrics")
    return await gateway.start(**options)


async def scrape(gateway):
    """Each sample's value, by its name and its labels' values."""
    text = (await gateway.call("GET", "/metrics", by="metrics")).text
    return {
        " ".join([sample.name.removeprefix("sayso_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


async def test_metrics_follow_requests_and_their_follow_up_work(database, new_gateway):
    gateway = new_gateway(database=database)
    add_hook(gateway, "hopeless", sh="exit 1", attempts=1, event="hitl:voted")
    add_hook(gateway, "retried", sh="exit 1", attempts=10)
    before = await scrape(await with_metrics(gateway))

    await gateway.approved(producer="anything", tags=["at-all"])
    await gateway.answer(await gateway.approval(), DENY)
    await gateway.cancel(await gateway.question())
    waiting = await gateway.approval(approvalsNeeded=2)
    for person in ("cleo", "dan", "ada"):
        await gateway.approve(waiting, by=person)

    async def once_given_up():
        samples = await scrape(gateway)
        return samples if samples["outbox_given_up hook"] else None

    after = await until(once_given_up)
    assert after.keys() == before.keys()
    changed = {name: value for name, value in after.items() if value != before[name]}
    assert changed.pop("outbox_age_seconds hook") > 0
    assert changed.pop("time_to_answer_seconds_sum approval") > 0
    assert {name: value for name, value in changed.items() if is_a_count(name)} == {
        "pending": 1,
        "outcomes_total approval approved": 1,
        "outcomes_total approval denied": 1,
        "outcomes_total question closed": 1,
        "time_to_answer_seconds_count approval": 2,
        "refusals_total owner_only": 2,
        "outbox_depth hook": 3,
        "outbox_given_up hook": 1,
    }


async def test_replicas_count_each_outcome_once_and_agree_on_the_backlog(postgres, new_gateway):
    database = postgres.new_database()
    first, second = new_gateway(database=database), new_gateway(database=database)
    second.config["dataDir"] = str(first.folder / "data")
    await (await with_metrics(first)).approval()
    await (await with_metrics(second)).approve(await first.approval())

    scraped = [await scrape(first), await scrape(second)]

    assert [samples["pending"] for samples in scraped] == [1, 1]
    assert [samples["outcomes_total approval approved"] for samples in scraped] == [0, 1]


def is_a_count(name):
    return not name.startswith(("process_", "time_to_answer_seconds_bucket"))


async def test_metrics_are_open_only_on_a_gateway_that_keeps_to_its_machine(gateway):
    assert "sayso_pending 0" in (await gateway.http.get("/metrics")).text
    for header in ({"Host": "rebound.example"}, {"Host": "["}, {"X-Forwarded-For": "192.0.2.1"}):
        assert gist(await gateway.http.get("/metrics", headers=header)) == "401 unauthorized"
    await gateway.stop()
    gateway.config["server"]["publicUrl"] = "https://sayso.example.com"
    await gateway.start()

    refused = await gateway.http.get("/metrics", headers={"Authorization": "Bearer"})
    assert (refused.status_code, "set server.metricsToken" in refused.text) == (401, True)
    assert gist(await gateway.call("GET", "/metrics", by="ada")) == "200"


async def test_the_metrics_token_keeps_out_all_but_owners_and_reads_nothing_else(new_gateway):
    gateway = await with_metrics(new_gateway())

    assert gist(await gateway.http.get("/metrics")) == "401 unauthorized"
    for key, status in {"ci": 401, "cleo": 401, "ada": 200, "metrics": 200}.items():
        assert (await gateway.call("GET", "/metrics", by=key)).status_code == status
    assert gist(await gateway.call("GET", "/v1/requests", by="metrics")) == "401 unauthorized"


async def test_a_database_that_takes_no_writes_is_not_ready(new_gateway, monkeypatch, caplog):
    gateway = await with_metrics(new_gateway())

    async def database_says(words):
        reply = await gateway.http.get("/readyz")
        return words in reply.json()["database"]["detail"] and reply.status_code

    with closing(sqlite3.connect(gateway.folder / "data/sayso.db", isolation_level=None)) as db:
        db.execute(
            "CREATE TRIGGER fault AFTER UPDATE ON facts BEGIN SELECT RAISE(FAIL, 'ouch'); END"
        )
        assert await until(lambda: database_says("cannot be written")) == 503
        assert (await scrape(gateway))["database_ready"] == 0
        assert "ouch" in caplog.text

        db.execute("DROP TRIGGER fault")
        db.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(service, "_PATIENCE_SECONDS", 0.1)
        assert await database_says("has not answered") == 503
        assert (await gateway.http.get("/healthz")).status_code == 200
        db.rollback()

    assert await until(lambda: database_says("can be read and written")) == 200


async def test_a_broken_bot_need_not_take_the_gateway_out_of_service(telegram, new_gateway):
    gateway = new_gateway(telegram)
    good = gateway.config["bots"][0]
    gateway.config["bots"].append({**good, "name": "old", "token": "7:revoked", "role": "mailer"})
    await with_metrics(gateway, ready=False)

    async def good_bot_is_ready():
        return (await scrape(gateway))[f"bot_ready {good['name']}"]

    await until(good_bot_is_ready)
    assert (await scrape(gateway))["bot_ready old"] == 0
    assert (await gateway.http.get("/readyz")).status_code == 503
    assert (await gateway.http.get("/readyz?only=database")).status_code == 200


@pytest.mark.parametrize("how", [("telegram", "polling"), ("slack", "http")], ids="-".join)
async def test_a_bot_that_crashed_is_not_ready_until_it_runs_again(
    how, new_chat, new_gateway, monkeypatch
):
    crash = asyncio.Event()

    async def crash_when_told(*_):
        await crash.wait()
        raise RuntimeError("a fault of our own")

    monkeypatch.setattr(Leadership, "_change_in", crash_when_told)
    monkeypatch.setattr(running, "_RESTART_SECONDS", 0.2)
    gateway = await new_gateway(await new_chat(*how)).start()

    crash.set()
    await until_readyz(gateway, 503, "It has stopped listening")
    assert (await gateway.approved())["requestStatus"] == "answered"
    crash.clear()
    await until_readyz(gateway, 200, '"ready":true')
